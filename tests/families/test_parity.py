"""Every task follows its reference, seed for seed."""

import agent_parity
import parity
import pytest

import families

each_family = pytest.mark.parametrize("family", families.BUILT)

RUNS = [
    pytest.param(
        case,
        mode,
        id=f"{task_id}-{case.name}-{mode.value}",
        marks=[pytest.mark.long] if case.long else [],
    )
    for family in families.BUILT
    for task_id in sorted(families.BUILT[family].all_ids())
    for case in families.module_of(family, "cases").parity_cases(task_id)
    for mode in case.modes
]


@pytest.mark.parametrize(("case", "mode"), RUNS)
def test_task_follows_its_reference(case, mode):
    harness = agent_parity if isinstance(case, agent_parity.AgentCase) else parity
    harness.run(case, mode)


def assert_each_has_a_case(family, task_ids):
    for task_id in task_ids:
        cases = families.module_of(family, "cases").parity_cases(task_id)
        runs = [case for case in cases if case.task_id == task_id and case.modes]
        assert runs, f"{task_id} has no parity case"


@each_family
def test_every_task_has_a_parity_case(family):
    assert_each_has_a_case(family, families.BUILT[family].all_ids())


@each_family
def test_a_task_without_a_parity_case_would_be_noticed(family):
    """A new id often looks like an old one, and must not get that one's cases."""
    for task_id in ["Unknown-v0", *(f"{each}0" for each in families.BUILT[family].all_ids())]:
        with pytest.raises(AssertionError, match="has no parity case"):
            assert_each_has_a_case(family, [task_id])


@each_family
def test_every_task_of_the_reference_is_there(family):
    expected = set(families.module_of(family, "cases").REFERENCE_IDS)
    assert expected
    assert expected <= set(families.BUILT[family].all_ids())
