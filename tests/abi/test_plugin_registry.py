"""How plugins come to be known: loading again, entry points, Gymnasium ids, and clashes."""

import os
import sys

import pytest
from support import ROOT, compile_library, run_script

import envpool2


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """The bytes of a plugin with two tasks. Its ids are text in it, so tests can swap them."""
    folder = tmp_path_factory.mktemp("plugin")
    source = (ROOT / "examples/corridor.cc").read_text()
    second = 'const ep2::Register<ep2::Objects<Corridor>> other({"Anteroom-v0"});'
    (folder / "two.cc").write_text(f"{source}\n{second}")
    return compile_library(folder / "two.so", folder / "two.cc").read_bytes()


def write_plugin(path, library, first, second):
    """As a linker does, it makes a new file and leaves a loaded one alone."""
    assert len(first) == len(second) == len("Corridor-v0")
    path.unlink(missing_ok=True)
    renamed = library.replace(b"Corridor-v0", first.encode())
    path.write_bytes(renamed.replace(b"Anteroom-v0", second.encode()))
    return path


def run_with_entry_points(folder, entry_points, script):
    """`entry_points` maps names to libraries."""
    paths = [f"PATH{i} = {str(path)!r}" for i, path in enumerate(entry_points.values())]
    (folder / "my_envs.py").write_text("\n".join(paths))
    lines = [f"{name} = my_envs:PATH{i}" for i, name in enumerate(entry_points)]
    return run_with_metadata(folder, "\n".join(["[envpool2.plugins]", *lines]), script)


def run_with_metadata(folder, entry_points_text, script):
    metadata = folder / "my_envs-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: my-envs\nVersion: 1.0")
    (metadata / "entry_points.txt").write_text(entry_points_text)
    path = os.pathsep.join([str(folder), os.environ.get("PYTHONPATH", "")])
    # Loading the probe would load the entry points too.
    return run_script(script, PYTHONPATH=path, PROBE_LIBRARY="")


def test_a_rebuilt_plugin_is_refused_and_the_loaded_one_goes_on(library, tmp_path):
    path = write_plugin(tmp_path / "plugin.so", library, "Rebuilt1-v0", "Rebuilt2-v0")
    ids = envpool2.load_plugin(path)
    write_plugin(path, library, "Rebuilt1-v0", "Rebuilt3-v0")
    with pytest.raises(ImportError, match=r"plugin\.so has changed.*restart Python"):
        envpool2.load_plugin(path)
    envpool2.make("Rebuilt2-v0").reset()
    write_plugin(path, library, "Rebuilt1-v0", "Rebuilt2-v0")
    assert envpool2.load_plugin(path) == ids


def test_mending_a_refused_plugin_does_not_repeat_the_old_error(library, tmp_path):
    path = write_plugin(tmp_path / "plugin.so", library, "CartPole-v1", "Refused2-v0")
    with pytest.raises(ValueError, match="taken by the classic_control family"):
        envpool2.load_plugin(path)
    write_plugin(path, library, "Refused1-v0", "Refused2-v0")
    with pytest.raises(ImportError, match="restart Python"):
        envpool2.load_plugin(path)


def test_a_file_that_could_not_be_opened_loads_once_it_is_mended(library, tmp_path):
    path = tmp_path / "plugin.so"
    path.write_text("not a library")
    with pytest.raises(ImportError, match="cannot load"):
        envpool2.load_plugin(path)
    write_plugin(path, library, "Repaired-v0", "Repaired-v1")
    assert envpool2.load_plugin(path) == ["Repaired-v0", "Repaired-v1"]


def test_entry_points_named_after_ids_reach_gymnasium_without_loading(library, tmp_path):
    path = write_plugin(tmp_path / "plugin.so", library, "Corridor-v0", "My/Lobby-v0")
    done = run_with_entry_points(
        tmp_path,
        {"Corridor-v0": path, "My/Lobby-v0": path},
        """
        import gymnasium
        assert "my_envs" not in sys.modules
        assert "plugin.so" not in open("/proc/self/maps").read()
        for name in ("envpool2/My-Lobby-v0", "envpool2/Corridor-v0"):
            assert gymnasium.make_vec(name, 3).reset()[0].shape == (3, 1)
        """,
    )
    assert "taken" not in done.stderr


def test_other_entry_points_reach_gymnasium_too(library, tmp_path):
    path = write_plugin(tmp_path / "plugin.so", library, "Corridor-v0", "Anteroom-v0")
    run_with_entry_points(
        tmp_path,
        {"corridor": path},
        """
        import gymnasium
        gymnasium.make_vec("envpool2/Corridor-v0").reset()
        assert "envpool2/corridor" not in gymnasium.registry
        """,
    )


def test_an_entry_point_registers_a_plugin_and_a_broken_one_only_warns(library, tmp_path):
    path = write_plugin(tmp_path / "déjà vu.so", library, "Corridor-v0", "Anteroom-v0")
    (tmp_path / "my_envs.py").write_text(f"LIBRARY = {str(path)!r}")
    done = run_with_metadata(
        tmp_path,
        "[envpool2.plugins]\nbroken = my_envs:MISSING\ncorridor = my_envs:LIBRARY",
        "envpool2.make('Corridor-v0').reset()",
    )
    assert "cannot load the plugin broken" in done.stderr


def test_a_plugins_module_may_be_what_imports_envpool2(library, tmp_path):
    path = write_plugin(tmp_path / "plugin.so", library, "Corridor-v0", "Anteroom-v0")
    (tmp_path / "my_envs.py").write_text(f"import envpool2\nLIBRARY = {str(path)!r}")
    script = "import my_envs, envpool2; envpool2.make('Corridor-v0')"
    command = [sys.executable, "-Werror::UserWarning", "-c", script]
    run_with_metadata(
        tmp_path,
        "[envpool2.plugins]\ncorridor = my_envs:LIBRARY",
        f"import subprocess; subprocess.run({command}, check=True)",
    )


def test_an_entry_point_with_a_taken_id_warns_and_keeps_its_other_tasks(library, tmp_path):
    one = write_plugin(tmp_path / "one.so", library, "CartPole-v1", "Corridor-v0")
    two = write_plugin(tmp_path / "two.so", library, "Corridor-v0", "Corridor-v1")
    done = run_with_entry_points(
        tmp_path,
        {"one": one, "two": two},
        """
        envpool2.make("Corridor-v1").reset()
        assert envpool2.make("CartPole-v1").reset()[0].shape == (1, 4)
        """,
    )
    assert "'CartPole-v1', which is taken by the classic_control family" in done.stderr
    assert f"{two} has the id 'Corridor-v0', which is taken by {one}" in done.stderr


def test_an_id_that_gymnasium_refuses_takes_no_other_task_down(library, tmp_path):
    path = write_plugin(tmp_path / "plugin.so", library, "Corridor-v0", "My Lobby-v0")
    done = run_with_entry_points(tmp_path, {"My Lobby-v0": path}, "envpool2.make('Corridor-v0')")
    assert "Gymnasium refuses an id" in done.stderr


def test_another_packages_damaged_entry_points_do_not_break_the_import(tmp_path):
    done = run_with_metadata(tmp_path, "[scripts]\nno equals sign", "envpool2.make('CartPole-v1')")
    assert "entry_points.txt is damaged" in done.stderr
