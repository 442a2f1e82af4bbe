"""The toy text tasks of envpool2.compat, side by side with EnvPool's."""

import envpool
import numpy as np
import pytest

from envpool2 import compat
from families.beside_envpool import (
    actions_for,
    assert_close,
    assert_runs_agree,
    run,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*precision lowered")


def test_the_cliff_gives_envpools_run():
    assert_runs_agree("CliffWalking-v0", 100, assert_close)


@pytest.mark.parametrize(
    ("task_id", "options"),
    [("Taxi-v3", {}), ("FrozenLake-v1", {"size": 8, "max_episode_steps": 999})],
)
def test_the_grid_games_have_envpools_moves(task_id, options):
    actions = actions_for(compat.make_spec(task_id), 150, 256)

    def moves(module):
        _, (obs, reward, terminated, _, info) = run(module, task_id, "gym", actions, **options)
        rows = np.stack([obs[:-1], actions[1:], obs[1:], reward[1:], terminated[1:]], axis=-1)
        return set(map(tuple, rows[info["elapsed_step"][1:] > 0].tolist()))

    ours, theirs = moves(compat), moves(envpool)
    assert len(ours & theirs) > 0.7 * len(ours | theirs)
    outcomes = {(move[0], move[1], move[2]): move[3:] for move in theirs}
    assert all(outcomes.get(move[:3], move[3:]) == move[3:] for move in ours)
    if task_id == "Taxi-v3":  # Each move has one result.
        assert len({move[:2] for move in ours | theirs}) == len(ours | theirs)
