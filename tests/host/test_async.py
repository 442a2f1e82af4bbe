"""send and recv."""

import numpy as np
import pytest
from support import IDLE, SLEEP, assert_same, random_actions, replay, started, steps_taken

import envpool2


def test_a_slow_env_does_not_hold_up_a_batch(probe):
    env = started(probe, 4, batch_size=3, num_threads=4, sleep_ms=500)
    env.send([IDLE, SLEEP, IDLE, IDLE])
    assert env.recv()[4]["env_id"].tolist() == [0, 2, 3]
    env.send([IDLE, IDLE], env_id=[0, 3])
    assert env.recv()[4]["env_id"].tolist() == [0, 1, 3]


@pytest.mark.parametrize(("num_envs", "batch_size"), [(7, 3), (4, 4), (6000, 2500)])
def test_each_env_follows_its_sync_trajectory(num_envs, batch_size):
    options = {"num_envs": num_envs, "max_episode_steps": 8, "seed": 0}
    sync = started("Acrobot-v1", **options)
    actions = random_actions(sync, 100)
    expected = replay(sync, actions)
    env = envpool2.make("Acrobot-v1", batch_size=batch_size, num_threads=3, **options)
    env.async_reset()
    taken = np.zeros(num_envs, int)
    for _ in range(40):
        *results, info = env.recv()
        ids = info["env_id"]
        rows = taken[ids] > 0
        moments = taken[ids][rows] - 1, ids[rows]
        assert_same([each[rows] for each in results], [each[moments] for each in expected])
        env.send(actions[taken[ids], ids])
        taken[ids] += 1
    assert taken.min() > 1


def test_step_of_an_async_pool_is_send_and_recv():
    env = started(num_envs=4, batch_size=2)
    first = env.step([0, 0, 0, 0])[4]["env_id"]
    second = env.step([1, 1])[4]
    assert len(first) == len(second["env_id"]) == 2


def test_the_action_may_be_overwritten_after_send(probe):
    env = started(probe, 8, num_threads=1, sleep_ms=50)
    action = np.array([SLEEP, *[IDLE] * 7], np.int32)
    env.send(action)
    action[:] = 99
    assert env.recv()[4]["action"].tolist() == [SLEEP, *[IDLE] * 7]


@pytest.mark.parametrize("batch_size", [2, 4])
def test_reset_drains_steps_in_flight(probe, batch_size):
    env = started(probe, 4, batch_size=batch_size, sleep_ms=30)
    env.send([SLEEP] * 4)
    obs, info = env.reset()
    assert info["elapsed_step"].tolist() == [0] * 4
    assert obs["count"]["resets"].tolist() == [2] * 4
    with pytest.raises(RuntimeError, match="would wait forever"):
        env.recv()
    env.send([SLEEP] * 4)
    env.async_reset()
    assert not env.recv()[4]["elapsed_step"].any()


def test_resetting_some_envs_keeps_the_results_of_the_others(probe):
    env = started(probe, 4, batch_size=2)
    env.send([IDLE] * 4)
    env.reset(env_id=[0, 3])
    info = env.recv()[4]
    assert (info["env_id"].tolist(), info["elapsed_step"].tolist()) == ([1, 2], [1, 1])
    assert steps_taken(env) == [1] * 4
