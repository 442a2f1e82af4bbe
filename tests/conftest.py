import os
import sys
from pathlib import Path

import pytest

# Before JAX starts: the tests of shard_map and pmap need several devices.
os.environ.setdefault("JAX_NUM_CPU_DEVICES", "4")
os.environ.setdefault("MUJOCO_GL", "osmesa")
os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
# Tianshou would compile for seconds. Numba fails if this changes after its import.
os.environ.setdefault("NUMBA_DISABLE_JIT", "1")

# `make` installs Meta-World's reference apart. Where it is found, no process fetches its models.
_METAWORLD = str(Path(__file__).parents[1] / "build/metaworld")
sys.path.append(_METAWORLD)
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), _METAWORLD]))

pytest.register_assert_rewrite(
    "agent_parity", "families.beside_envpool", "parity", "recordings", "support"
)


def pytest_addoption(parser):
    parser.addoption("--without-torch", action="store_true", help="leave out what needs PyTorch")


def pytest_configure(config):
    if config.option.without_torch:
        config.option.markexpr = f"not torch and ({config.option.markexpr or 'not torch'})"


def pytest_ignore_collect(collection_path, config):
    """The tests of Stable-Baselines3 need PyTorch even to be listed."""
    return (config.option.without_torch and collection_path.name.endswith("_sb3.py")) or None


@pytest.fixture(scope="session", autouse=True)
def kernel_cache(tmp_path_factory):
    """Keeps the SIMD engine's kernels out of the user's own cache."""
    os.environ.setdefault("ENVPOOL2_KERNEL_CACHE", str(tmp_path_factory.mktemp("kernels")))


@pytest.fixture(scope="session")
def probe(tmp_path_factory):
    """The id of the probe task, which scripts of `run_script` have too."""
    import support

    library, (task_id,) = support.load_test_plugin("probe/probe.cc", tmp_path_factory)
    os.environ["PROBE_LIBRARY"] = str(library)
    return task_id


@pytest.fixture(scope="session")
def garden(tmp_path_factory):
    """The library of a plugin that uses all that the extension offers. It is loaded."""
    import support

    library, _ = support.load_test_plugin("abi/garden.cc", tmp_path_factory)
    return library


@pytest.fixture(scope="session")
def party(tmp_path_factory):
    """The id of a plugin's task whose agents differ, and end one by one."""
    import support

    _, (task_id,) = support.load_test_plugin("agents/party.cc", tmp_path_factory)
    return task_id
