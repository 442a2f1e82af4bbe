"""One or more tasks of each family, for the tests that are too slow to run on all."""

import families
import pytest

_CHOSEN = [families.module_of(family, "samples").TASKS for family in families.BUILT]

TASKS = [task_id for tasks in _CHOSEN for task_id in tasks]
FIRST_OF_EACH_FAMILY = [tasks[0] for tasks in _CHOSEN if tasks]
MULTI_AGENT_TASKS = [
    task_id
    for family in families.BUILT
    for task_id in getattr(families.module_of(family, "samples"), "MULTI_AGENT_TASKS", ())
]
each_task = pytest.mark.parametrize("task_id", TASKS)
each_task_of_either_kind = pytest.mark.parametrize("task_id", [*TASKS, *MULTI_AGENT_TASKS])
each_family = pytest.mark.parametrize("task_id", FIRST_OF_EACH_FAMILY)
