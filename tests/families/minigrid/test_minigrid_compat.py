"""The MiniGrid tasks of envpool2.compat, side by side with EnvPool's."""

import envpool
import numpy as np
import pytest

from envpool2 import compat
from families.beside_envpool import (
    assert_close,
    assert_runs_agree,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*precision lowered")


def test_an_end_on_the_last_step_is_only_a_truncation():
    for module in (compat, envpool):
        env = module.make_gymnasium("MiniGrid-Empty-5x5-v0", max_episode_steps=5)
        env.reset()
        for action in (2, 2, 1, 2, 2):
            _, reward, terminated, truncated, _ = env.step(np.array([action]))
        assert (reward[0], terminated[0], truncated[0]) == (pytest.approx(0.1), False, True)


@pytest.mark.parametrize(
    ("task_id", "options"),
    [
        ("MiniGrid-Empty-5x5-v0", {"max_episode_steps": 30}),
        ("MiniGrid-Empty-8x8-v0", {"size": 4, "agent_start_dir": 1, "agent_view_size": 5}),
        ("MiniGrid-DistShift1-v0", {"strip2_row": 3, "agent_start_pos": (2, 2)}),
    ],
)
def test_tasks_without_chance_give_envpools_run(task_id, options):
    assert_runs_agree(task_id, 100, assert_close, **options)
