"""The installed wheel, used from outside the checkout. `make test-installed` runs this."""

import importlib.metadata
import re
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from support import ROOT

import envpool2

pytestmark = pytest.mark.installed
BIN = Path(sys.executable).parent


def run(command, folder):
    path = f"PATH={BIN}:$PATH; set -e; {command}"
    return subprocess.run(path, shell=True, cwd=folder, check=True, stdout=subprocess.PIPE).stdout


def test_the_package_is_the_installed_one():
    assert "site-packages" in envpool2.__file__


def test_the_wheel_has_types_headers_and_licences_and_no_absolute_path():
    (path,) = (ROOT / "build/dist").glob("*.whl")
    with zipfile.ZipFile(path) as wheel:
        names = wheel.namelist()
        wanted = {"envpool2/py.typed", "envpool2/_core.pyi", "envpool2/include/envpool2/abi.h"}
        assert wanted <= set(names)
        licences = {name.partition(".dist-info/licenses/")[2] for name in names}
        texts = re.findall(r"[\w/]*LICENSE[\w-]*", (ROOT / "NOTICE").read_text())
        assert {"NOTICE", "third_party/ale/README.md", *texts} <= licences
        for name in names:
            found = re.search(rb"/(tmp|home|root)/\w+|" + bytes(ROOT), wheel.read(name))
            assert not found, f"{name} has {found[0]}"


def test_the_wheel_has_every_module_but_the_benchmarks_and_a_manifest_for_each_library():
    (path,) = (ROOT / "build/dist").glob("*.whl")
    with zipfile.ZipFile(path) as wheel:
        names = set(wheel.namelist())
    tracked = run("git ls-files 'envpool2/*.py'", ROOT).decode().split()
    modules = {name for name in tracked if "/benchmark" not in name}
    assert {name for name in names if name.endswith(".py")} == modules
    built = {Path(name).parent for name in names if re.fullmatch(r"envpool2/envs/.*\.so", name)}
    assert built
    assert {Path(name).parent for name in names if name.endswith("/tasks.json")} == built


def test_the_source_distribution_has_all_that_any_family_needs():
    (path,) = (ROOT / "build/dist").glob("*.tar.gz")
    with tarfile.open(path) as archive:
        packed = {name.partition("/")[2] for name in archive.getnames()}
    tracked = run("git ls-files envpool2 third_party tools", ROOT).decode().split()
    assert set(tracked) <= packed
    assert not [name for name in packed if name.endswith((".so", "/tasks.json"))]


def test_the_command_and_the_main_job_run(tmp_path):
    assert b"CartPole-v1" in run("envpool2 list cartpole", tmp_path)
    assert b"mean return: 2" in run(f"python {ROOT}/examples/scan_rollout.py", tmp_path)


def test_the_documented_command_builds_the_plugin(tmp_path):
    (tmp_path / "corridor.cc").write_text((ROOT / "examples/corridor.cc").read_text())
    (command,) = re.findall(
        r"```sh\n(c\+\+.*?)```", (ROOT / "docs/guide/custom-envs.md").read_text(), re.S
    )
    run(command, tmp_path)
    (task_id,) = envpool2.load_plugin(tmp_path / "corridor.so")
    envpool2.testing.check_task(task_id)


def test_the_distribution_has_the_version_of_the_package():
    assert importlib.metadata.version("envpool2") == envpool2.__version__
