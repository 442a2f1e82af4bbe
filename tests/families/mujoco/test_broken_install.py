"""Each way in which MuJoCo's folder gets damaged is an ImportError with the cure."""

import os
import shutil

import pytest
from support import compile_library, run_script

from envpool2.envs.mujoco.models import assets_folder
from envpool2.sim.mujoco.library import VERSION, package_folder

LIBRARY = f"libmujoco.so.{VERSION}"
STEP = "envpool2.make('Hopper-v5').reset()"
USE_OWN_MODEL = "envpool2.make('Hopper-v5', xml_file=os.environ['MODEL']).reset()"
COMPILE = "envpool2.make('Hopper-v5', engine='simd')"
DRAW = "env = envpool2.make('{}', render_mode='rgb_array'); env.reset(); env.render()"


@pytest.fixture
def folder(tmp_path):
    """A stand-in for the installed folder. Its files are links, so unlink before writing."""
    return shutil.copytree(
        package_folder("mujoco", "mujoco"),
        tmp_path / "mujoco",
        copy_function=os.symlink,
        ignore=shutil.ignore_patterns("__pycache__"),
    )


def overwrite(path, content):
    path.unlink()
    path.write_bytes(content)


def run_on(folder, script):
    model = shutil.copy(assets_folder() / "hopper.xml", folder.parent)
    path = os.pathsep.join([str(folder.parent), os.environ.get("PYTHONPATH", "")])
    kernels = folder.parent / "kernels"
    return run_script(script, PYTHONPATH=path, MODEL=model, ENVPOOL2_KERNEL_CACHE=kernels).stdout


def error_of(folder, statement):
    output = run_on(folder, f"try: {statement}\nexcept ImportError as error: print(error)")
    assert "pip uninstall -y mujoco mujoco-core" in output
    assert f"pip install mujoco=={VERSION}" in output
    return output


def test_the_stand_in_works_until_it_is_damaged(folder):
    assert str(folder) in run_on(folder, f"{USE_OWN_MODEL}; print(sys.modules['mujoco'])")


@pytest.mark.parametrize("statement", [USE_OWN_MODEL, "envpool2.make('CheetahRun-v1')"])
def test_one_version_installed_over_another(folder, statement):
    (folder / "libmujoco.so.3.3.0").touch()
    assert f"holds 3.3.0 and {VERSION}" in error_of(folder, statement)


def test_a_plugin_that_needs_another_version(folder, tmp_path):
    (tmp_path / "empty.cc").touch()
    old = compile_library(tmp_path / "libmujoco.so.3.3.0", tmp_path / "empty.cc")
    plugin = folder / "plugin/libelasticity_3.so"
    compile_library(plugin, tmp_path / "empty.cc", "-Wl,--no-as-needed", old)
    old.unlink()
    assert f"{plugin} cannot be loaded" in error_of(folder, USE_OWN_MODEL)


@pytest.mark.parametrize("kept_bytes", [0, 100_000])
@pytest.mark.parametrize(
    ("name", "statement"), [(LIBRARY, STEP), ("plugin/libsensor.so", USE_OWN_MODEL)]
)
def test_a_library_that_is_cut_short(folder, name, statement, kept_bytes):
    overwrite(folder / name, (folder / name).read_bytes()[:kept_bytes])
    assert f"{folder / name} cannot be loaded" in error_of(folder, statement)


@pytest.mark.parametrize(
    "statement", [USE_OWN_MODEL, COMPILE, DRAW.format("Hopper-v5"), DRAW.format("CheetahRun-v1")]
)
def test_bindings_that_cannot_be_imported(folder, statement):
    for module in folder.glob("_specs.*"):
        overwrite(module, b"")
    assert "bindings cannot be imported" in error_of(folder, statement)


def test_bindings_of_another_version(folder):
    overwrite(folder / "__init__.py", b"__version__ = '3.3.0'")
    assert "bindings are of version 3.3.0" in error_of(folder, USE_OWN_MODEL)
