"""Every task gives the same bits on any threads, async, restored, and under XLA."""

import pytest

import envpool2
import families
from envpool2.testing import check_task

LONG = {
    task_id
    for name, family in families.BUILT.items()
    if (is_quick := getattr(families.module_of(name, "samples"), "conforms_quickly", None))
    for task_id in family.all_ids()
    if not is_quick(task_id)
}


@pytest.mark.parametrize(
    "task_id",
    [
        pytest.param(each, marks=pytest.mark.long if each in LONG else ())
        for each in [*envpool2.list_all_envs(), *envpool2.list_all_envs(multi_agent=True)]
    ],
)
def test_task_conforms(task_id):
    check_task(task_id, steps=12)
