"""Every task gives the same bits on any threads, async, restored, and under XLA."""

import pytest

import envpool2
from envpool2.testing import check_task


@pytest.mark.parametrize("task_id", envpool2.list_all_envs())
def test_task_conforms(task_id):
    check_task(task_id, steps=12)
