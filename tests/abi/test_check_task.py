"""check_task finds the faults that small batches on one thread hide."""

import pytest
from support import load_test_plugin

from envpool2.testing import check_task


@pytest.fixture(scope="module")
def uneven(tmp_path_factory):
    _, (task_id,) = load_test_plugin("abi/uneven.cc", tmp_path_factory, "-O2")
    return task_id


@pytest.mark.parametrize(
    "options",
    [{}, {"steps": 4, "num_envs": 2}, {"seed": [5, 2**100, 1], "params": {"gain": [1, 2, 3]}}],
    ids=["defaults", "least", "by env"],
)
def test_a_sound_task_passes(uneven, options):
    check_task(uneven, **options)


@pytest.mark.parametrize("fault", ["third register", "thread", "neighbour's reset"])
def test_a_fault_is_found(uneven, fault):
    with pytest.raises(AssertionError, match="differs in a pool of"):
        check_task(uneven, fault=fault)
