"""What users and developers are told to install."""

import os
import re
import subprocess
import sys

import pytest
from support import ROOT

from envpool2._spec.extras import PACKAGES, install_command
from tools import check_opengl
from tools.requirements import EXTRAS, PYPROJECT, expanded, requirements

NEEDS_TORCH = r"(torch|torchrl|stable.baselines3|sb3.contrib|tianshou)\b"


@pytest.mark.parametrize("extra", PACKAGES)
def test_an_error_names_the_packages_of_its_extra(extra):
    assert PACKAGES[extra] == [line.partition(";")[0] for line in expanded(EXTRAS[extra])]


def test_dm_control_is_advised_without_its_dependencies_where_they_have_no_wheel(monkeypatch):
    monkeypatch.setattr(sys, "version_info", (3, 12))
    assert "--no-deps" not in install_command("dmc")
    monkeypatch.setattr(sys, "version_info", (3, 13))
    assert re.search("mujoco==.* && pip install --no-deps dm-control==", install_command("dmc"))


def test_the_notice_names_each_licence_text_that_is_packed():
    patterns = PYPROJECT["project"]["license-files"]
    packed = {str(path.relative_to(ROOT)) for each in patterns for path in ROOT.glob(each)}
    named = set(re.findall(r"[\w/]*LICENSE[\w-]*", (ROOT / "NOTICE").read_text()))
    assert named == {name for name in packed if "LICENSE" in name}


def test_no_error_gives_advice_that_needs_a_clone():
    sources = (ROOT / "envpool2").rglob("*.py")
    assert [path for path in sources if re.search(r"install \W*\.\[", path.read_text())] == []


def test_no_extra_holds_a_tool_for_development():
    packages = [line for extra in EXTRAS.values() for line in extra]
    assert [line for line in packages if re.match(r"pytest|ruff|mypy|envpool\b", line)] == []


def test_only_its_own_group_installs_pytorch():
    assert [line for line in requirements("dev") if re.match(NEEDS_TORCH, line)] == []
    assert set(requirements("dev")) < set(requirements("torch"))


def test_the_tests_can_be_listed_without_pytorch():
    at_the_top = re.compile(rf"^(from|import) {NEEDS_TORCH}", re.MULTILINE)
    files = [
        path for path in (ROOT / "tests").rglob("test_*.py") if at_the_top.search(path.read_text())
    ]
    assert files
    assert [path for path in files if not path.name.endswith("_sb3.py")] == []


@pytest.mark.parametrize(("backend", "advice"), [("osmesa", check_opengl.ADVICE), ("egl", "")])
def test_a_missing_osmesa_is_explained_where_it_is_needed(backend, advice):
    code = (
        "import ctypes.util, runpy; ctypes.util.find_library = lambda name: None;"
        f"runpy.run_path({check_opengl.__file__!r}, run_name='__main__')"
    )
    variables = os.environ | {"MUJOCO_GL": backend}
    ended = subprocess.run(
        [sys.executable, "-c", code], env=variables, capture_output=True, text=True
    )
    assert (ended.stderr.strip(), ended.returncode) == (advice, bool(advice))
