"""The Brax adapter, with the real Brax."""

import jax
import numpy as np
import pytest
from brax import envs
from support import assert_same

import envpool2
from envpool2.adapters import brax

KEYS = jax.random.split(jax.random.PRNGKey(0), 2)


def rollout(env, actions):
    def advance(state, action):
        state = env.step(state, action)
        return state, (state.obs, state.reward, state.done, state.info["truncation"])

    return jax.jit(lambda: jax.lax.scan(advance, env.reset(KEYS), actions)[1])()


def test_braxs_wrappers_tell_truncation_from_termination():
    env = brax.make("Hopper-v5")
    assert isinstance(env, envs.Env)
    assert (env.observation_size, env.action_size) == (11, 3)
    # The first hopper stands still, and the second throws itself over.
    actions = np.broadcast_to(np.float32([[0], [-1]]), (24, 2, 3))
    obs, reward, done, truncation = rollout(envs.training.wrap(env, episode_length=20), actions)
    assert np.argwhere(truncation).tolist() == [[19, 0]]
    assert done[19, 0]
    fall = np.flatnonzero(done[:, 1])[0]
    assert_same(reward[fall + 1, 1], reward[0, 1])

    pure = envpool2.make_pure("Hopper-v5")
    expected = jax.lax.scan(pure.step, pure.reset(KEYS)[0], actions[:fall])[1]
    assert_same((obs[:fall], reward[:fall]), expected[:2])


def test_a_time_limit_of_its_own():
    env = envs.training.VmapWrapper(brax.make("Pendulum-v1", max_episode_steps=2))
    *_, done, truncation = rollout(env, np.zeros((2, 2, 1)))
    assert done.tolist() == truncation.tolist() == [[0, 0], [1, 1]]


def test_several_agents_are_refused(party):
    with pytest.raises(ValueError, match="has several agents"):
        brax.make(party, continuous=True)


def test_discrete_actions_are_refused():
    with pytest.raises(ValueError, match="use the gymnax adapter"):
        brax.make("CartPole-v1")
