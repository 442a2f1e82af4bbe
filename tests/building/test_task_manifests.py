"""Each family's tasks.json, which the build writes and the registry reads."""

import importlib
import json
import shutil
from pathlib import Path

import pytest
from support import run_script

import envpool2
from envpool2 import _core
from envpool2._registry.families import family_of

PACKAGE = Path(envpool2.__file__).parent
NAMES = sorted(marker.parent.name for marker in PACKAGE.glob("envs/*/__init__.py"))


def test_the_import_and_the_list_of_ids_open_no_family_library():
    run_script(
        """
        def folders_of_mapped_libraries():
            package = os.path.realpath(envpool2.__path__[0]) + "/"
            paths = {line.split(maxsplit=5)[-1].strip() for line in open("/proc/self/maps")}
            inside = {path.removeprefix(package) for path in paths if path.startswith(package)}
            return {os.path.dirname(path) for path in inside if not path.startswith("_core")}

        assert {"CartPole-v1", "ALE/Pong-v5", "Ant-v5"} <= set(envpool2.list_all_envs())
        assert folders_of_mapped_libraries() == set()
        envpool2.make("Taxi-v4")
        assert folders_of_mapped_libraries() == {"envs/toy_text"}
        """
    )


@pytest.mark.parametrize("name", NAMES)
def test_the_manifest_lists_what_the_library_registers(name):
    family = importlib.import_module(f"envpool2.envs.{name}").FAMILY
    family.entry(next(iter(family.all_ids())))  # Loads what the library links to.
    entries = _core.load_family(str(family.folder / "libbaseline.so"))
    assert all(family.has_task(entry.id) for entry in entries)
    # An id that starts with an underscore is for the package's own use.
    assert list(family.all_ids()) == [entry.id for entry in entries if entry.id[0] != "_"]
    for entry in entries:  # JSON gives a tuple back as a list.
        assert family.attributes(entry.id) == json.loads(json.dumps(entry.attributes()))


def test_a_plugin_has_attributes_without_a_manifest(probe):
    assert family_of(probe).attributes(probe) == {}


def test_a_task_of_a_family_that_was_left_out_says_so(tmp_path):
    def left_out(folder, names):
        is_built = Path(folder).name in ("box2d", "mujoco") and Path(folder).parent.name == "envs"
        return ["tasks.json", "libbaseline.so"] if is_built else []

    shutil.copytree(PACKAGE, tmp_path / "envpool2", ignore=left_out)
    run_script(
        r"""
        import pytest
        assert "Ant-v5" not in envpool2.list_all_envs()
        for kind in (ImportError, ValueError):
            with pytest.raises(kind, match=r"'Ant-v5'.*not built \(box2d, mujoco\).*_FAMILIES"):
                envpool2.make("Ant-v5")
        envpool2.make("CartPole-v1").reset()
        """,
        PYTHONPATH=tmp_path,
    )
