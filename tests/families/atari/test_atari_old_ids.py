"""The ids that papers and their code name, such as BreakoutNoFrameskip-v4."""

import re

import gymnasium
import numpy as np
import pytest

import envpool2
from families.atari import cases  # noqa: F401 (It registers ale-py's ids.)

OLD_IDS = [task_id for task_id in gymnasium.registry if task_id.endswith("NoFrameskip-v4")]
QUICK = ["BreakoutNoFrameskip-v4", "AirRaidNoFrameskip-v4"]


def advised_pools(task_id):
    with pytest.raises(ValueError, match=f"envpool2 has no {task_id}") as error:
        envpool2.make(task_id)
    return [eval(call) for call in re.findall(r"envpool2\.make\(.*?\)", str(error.value))]


@pytest.mark.parametrize(
    "task_id",
    [pytest.param(each, marks=() if each in QUICK else pytest.mark.long) for each in OLD_IDS],
)
def test_an_old_id_is_an_error_that_gives_the_same_game(task_id):
    (wrapped, bare), theirs = advised_pools(task_id), gymnasium.make(task_id)
    assert wrapped.single_observation_space.shape == (4, 84, 84)
    assert wrapped.single_action_space == bare.single_action_space == theirs.action_space
    np.testing.assert_array_equal(bare.reset(seed=0)[0][0, 0], theirs.reset(seed=0)[0])
    for action in np.random.default_rng(0).integers(theirs.action_space.n, size=60):
        (obs, reward, *_), expected = bare.step([action]), theirs.step(action)
        np.testing.assert_array_equal(obs[0, 0], expected[0])
        assert reward == expected[1]


def test_the_older_ids_keep_their_sticky_actions_and_their_ram():
    (env,) = advised_pools("Pong-ramNoFrameskip-v0")
    assert env.spec.kwargs["repeat_action_probability"] == 0.25
    assert env.single_observation_space.shape == (128,)
    with pytest.raises((ValueError, ImportError), match="unknown task"):
        envpool2.make("PangNoFrameskip-v4")
