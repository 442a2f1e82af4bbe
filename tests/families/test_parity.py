"""Every task follows its reference, seed for seed."""

import parity
import pytest

import envpool2

RUNS = [
    pytest.param(case, mode, id=f"{task_id}-{case.name}-{mode.value}")
    for task_id in envpool2.list_all_envs()
    for case in parity.cases_of(task_id)
    for mode in case.modes
]


@pytest.mark.parametrize(("case", "mode"), RUNS)
def test_task_follows_its_reference(case, mode):
    parity.run(case, mode)
