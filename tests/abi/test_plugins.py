"""Envs in libraries that were built outside the package."""

import pytest
from support import ROOT, compile_library

import envpool2
from envpool2.testing import check_task


@pytest.fixture(scope="session")
def corridor(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugin") / "déjà vu"
    folder.mkdir()
    return compile_library(folder / "corridor.so", ROOT / "examples/corridor.cc")


def test_a_plugin_gets_all_that_a_built_in_task_has(corridor):
    assert envpool2.load_plugin(corridor) == envpool2.load_plugin(str(corridor)) == ["Corridor-v0"]
    assert "Corridor-v0" in envpool2.list_all_envs()
    check_task("Corridor-v0", steps=40, length=2)
    env = envpool2.make("Corridor-v0", num_envs=2, length=1, params={"slip": [0, 1]})
    env.reset()
    assert env.step([1, 1])[2].tolist() == [True, False]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("int unrelated;", "is not an envpool2 plugin"),
        ('int v = 99; extern "C" int* envpool2_family() { return &v; }', "ABI version 99, not 1"),
        ('extern "C" int* envpool2_family() { return nullptr; }', "is not an envpool2 plugin"),
    ],
)
def test_other_libraries_are_refused(tmp_path, source, message):
    (tmp_path / "other.cc").write_text(source)
    with pytest.raises(ImportError, match=message):
        envpool2.load_plugin(compile_library(tmp_path / "other.so", tmp_path / "other.cc"))


def test_other_files_are_refused(corridor, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"missing\.so"):
        envpool2.load_plugin(tmp_path / "missing.so")
    with pytest.raises(ImportError, match=r"cannot load .*corridor\.cc"):
        envpool2.load_plugin(ROOT / "examples/corridor.cc")
    envpool2.load_plugin(corridor)
    (tmp_path / "copy.so").write_bytes(corridor.read_bytes())
    with pytest.raises(ValueError, match="'Corridor-v0', which is taken"):
        envpool2.load_plugin(tmp_path / "copy.so")


def test_the_conformance_suite_finds_a_snapshot_that_forgets(corridor, tmp_path):
    source = (ROOT / "examples/corridor.cc").read_text().replace("Corridor", "Forgetful")
    forgetful = source.replace('archive.Field("generator", generator_);', "")
    (tmp_path / "forgetful.cc").write_text(forgetful)
    envpool2.load_plugin(compile_library(tmp_path / "forgetful.so", tmp_path / "forgetful.cc"))
    with pytest.raises(AssertionError, match="differs after set_state"):
        check_task("Forgetful-v0")
