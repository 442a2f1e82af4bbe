"""What Stoix's wrapper does with a pool, and pickles."""

import gc
import pickle
import weakref

import envpool
import numpy as np
import pytest
from support import assert_same

from envpool2 import compat


def as_stoix_drives_it(library, task_id, **options):
    """It closes the pool before using it, and steps ended envs with a whole batch of actions."""
    env = library.make(task_id, env_type="gymnasium", num_envs=3, seed=1, **options)
    env.reset()
    env.step(np.zeros(3, int))
    env.close()
    seen = [env.reset()[0], np.array(env.spec.config.max_episode_steps)]
    for action in np.random.default_rng(0).integers(env.action_space.n, size=(30, 3)):
        obs, reward, terminated, truncated, info = env.step(action)
        ended = np.flatnonzero(terminated | truncated)
        if len(ended):
            obs[ended] = env.step(np.zeros_like(action), ended)[0]
        seen += [obs, reward, info["elapsed_step"]]
        if len(seen) == 8:  # So that the envs' episodes end at different steps.
            seen.append(env.step(np.array([1, 0, 0]), np.array([2]))[0])
    return seen


@pytest.mark.parametrize("task_id", ["FrozenLake-v1", "Breakout-v5"])
def test_stoixs_calls_work_as_in_envpool(task_id):
    ours, theirs = (
        as_stoix_drives_it(library, task_id, max_episode_steps=7) for library in (compat, envpool)
    )
    if task_id == "Breakout-v5":
        assert_same(ours, theirs)
    else:  # Its random numbers are Gymnasium's.
        assert [(each.shape, each.dtype) for each in ours] == [
            (each.shape, each.dtype) for each in theirs
        ]


def test_a_dropped_pool_ends_at_once():
    gc.disable()
    try:
        env = compat.make("CartPole-v1")
        env.close()
        inside = weakref.ref(env._env)
        del env
        assert inside() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("env_type", ["gymnasium", "dm"])
@pytest.mark.parametrize("task_id", ["CartPole-v1", "Pong-v5"])
def test_a_pickled_pool_goes_on(task_id, env_type):
    env = compat.make(task_id, env_type, num_envs=2, seed=3, max_episode_steps=4)
    assert_same(pickle.loads(pickle.dumps(env)).reset(), env.reset())
    env.note = "mine"
    env.send([1], [1])
    stored = pickle.dumps(env)
    twin = pickle.loads(stored)
    assert b"compat._" not in stored
    assert (type(twin), twin.config, twin.note) == (type(env), env.config, "mine")
    assert_same(twin.recv(), env.recv())
    for _ in range(6):
        assert_same(twin.step([0, 1]), env.step([0, 1]))


@pytest.mark.parametrize("seed", [5, [7, 8, None, 9]])
@pytest.mark.parametrize("task_id", ["CartPole-v1", "Hopper-v5"])
def test_a_seeded_reset_of_an_async_pool_gives_the_seeds_first_episode(task_id, seed):
    sync = compat.make(task_id, num_envs=4)
    env = compat.make(task_id, num_envs=4, batch_size=2)
    for _ in range(2):
        expected = sync.reset(seed=seed)[0]
        for obs, *_, info in (env.reset(seed=seed), env.recv()):
            assert_same(obs, expected[info["env_id"]])
