"""Fetching the models, from a folder of wheels."""

import hashlib
import os
import tomllib
import zipfile

import pytest
from support import ROOT

from envpool2.envs.metaworld import models

VERSION = models.VERSION


@pytest.fixture
def wheel(tmp_path, monkeypatch):
    """A small stand-in for the pinned wheel, which pip finds. No metaworld is installed."""
    path = tmp_path / "wheels" / f"metaworld-{VERSION}-py3-none-any.whl"
    path.parent.mkdir()
    metadata = f"Metadata-Version: 2.1\nName: metaworld\nVersion: {VERSION}\n"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("metaworld/__init__.py", "")
        archive.writestr("metaworld/assets/scene/table.xml", "<mujoco/>")
        info = f"metaworld-{VERSION}.dist-info"
        archive.writestr(f"{info}/METADATA", metadata + "Requires-Dist: mujoco==3.3.0\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
    for name in [name for name in os.environ if name.startswith(("PIP_", "ENVPOOL2_METAWORLD"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(path.parent))
    monkeypatch.setenv("ENVPOOL2_ARCHIVE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(models, "SHA256", hashlib.sha256(path.read_bytes()).hexdigest())
    monkeypatch.setattr(models.importlib.metadata, "distributions", lambda name: [])
    return path


find_models = models.models_folder.__wrapped__


def test_only_the_models_are_kept_and_they_are_fetched_once(wheel, tmp_path):
    folder = find_models()
    kept = [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    assert [path for path in kept if path.suffix != ".lock"] == [folder / "scene/table.xml"]
    wheel.unlink()
    assert find_models() == folder


def test_a_local_copy_needs_no_index_but_the_right_checksum(wheel, tmp_path, monkeypatch):
    copy = wheel.rename(tmp_path / "copy.whl")
    monkeypatch.setenv("ENVPOOL2_METAWORLD_ARCHIVE", str(copy))
    good = copy.read_bytes()
    copy.write_bytes(good + b"\0")
    with pytest.raises(ImportError, match=r"copy\.whl has the SHA-256"):
        find_models()
    copy.write_bytes(good)
    assert (find_models() / "scene/table.xml").is_file()


def test_without_the_wheel_the_error_says_what_to_do(wheel):
    wheel.unlink()
    with pytest.raises(ImportError, match=r"(?s)No matching.*ENVPOOL2_METAWORLD_ARCHIVE"):
        find_models()


def test_the_models_and_the_reference_are_of_one_version():
    groups = tomllib.loads((ROOT / "pyproject.toml").read_text())["dependency-groups"]
    assert groups["metaworld"] == [f"metaworld=={VERSION}"]
