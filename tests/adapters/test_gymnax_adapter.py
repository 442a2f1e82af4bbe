"""The gymnax adapter, with the real gymnax."""

import copy

import gymnasium
import jax
import numpy as np
import pytest
from flax import serialization
from gymnax import wrappers
from gymnax.environments import environment, spaces
from gymnax.wrappers import purerl
from support import assert_same, run_script

import envpool2
from envpool2.adapters import gymnax

KEY = jax.random.PRNGKey(0)


def push_right(env, params, steps):
    def advance(state, key):
        obs, state, *rest = env.step(key, state, 1, params)
        return state, (obs, *rest)

    return jax.lax.scan(advance, env.reset(KEY, params)[1], jax.random.split(KEY, steps))[1]


def test_steps_are_the_pure_envs_under_the_given_params():
    env, params = gymnax.make("CartPole-v1")
    assert isinstance(env, environment.Environment)
    assert isinstance(params, environment.EnvParams)
    assert (params.gravity, params.max_steps_in_episode, env.num_actions) == (9.8, 500, 2)
    assert copy.deepcopy(env) == env
    params = params.replace(length=0.25, max_steps_in_episode=7)
    obs, reward, done, info = push_right(env, params, 30)

    pure = envpool2.make_pure("CartPole-v1", params={"length": 0.25}, max_episode_steps=7)
    *expected, pure_info = jax.lax.scan(pure.step, pure.reset(KEY)[0], np.ones(30, int))[1]
    assert_same([obs, reward, info["terminated"], info["truncated"]], expected)
    assert_same(info["final_observation"], pure_info["final_obs"])
    assert_same(done, info["terminated"] | info["truncated"])
    assert info["truncated"].any()


def test_several_agents_are_refused(party):
    with pytest.raises(ValueError, match="has several agents"):
        gymnax.make(party)


def test_mistaken_params_are_named():
    env, params = gymnax.make("CartPole-v1")
    with pytest.raises(TypeError, match="gravity"):
        params.replace(gravty=1)
    with pytest.raises(TypeError, match="max_steps_in_episode is static"):
        jax.jit(lambda limit: params.replace(max_steps_in_episode=limit))(5)
    with pytest.raises(TypeError, match="the params that this adapter's make gave"):
        env.reset(KEY, environment.EnvParams())


def test_flax_stores_states_and_params():
    env, params = gymnax.make("CartPole-v1")
    saved = env.reset(KEY)[1], params.replace(gravity=3.0)
    blank = jax.tree.map(np.zeros_like, saved[0]), params
    state, loaded = serialization.from_bytes(blank, serialization.to_bytes(saved))
    assert loaded.gravity == 3
    assert_same(jax.tree.leaves(state), jax.tree.leaves(saved[0]))


def test_gymnaxs_wrappers():
    env, params = gymnax.make("CartPole-v1", separate_truncation=True, max_episode_steps=3)
    env = purerl.StickyActionWrapper(purerl.FlattenObservationWrapper(env), 0.5)
    _, _, terminated, truncated, info = push_right(purerl.LogWrapper(env), params, 4)
    assert not terminated.any()
    assert truncated.tolist() == [False, False, True, False]
    assert info["returned_episode_returns"].tolist() == [0, 0, 3, 3]


def test_gymnaxs_wrappers_for_other_interfaces():
    env, params = gymnax.make("CartPole-v1", separate_truncation=True, max_episode_steps=1)
    vector = wrappers.GymnaxToVectorGymWrapper(env, num_envs=3)
    vector.reset(seed=0)
    obs, _, terminated, truncated, _ = vector.step(np.ones(3, int))
    assert vector.observation_space.contains(np.asarray(obs))
    assert (terminated.tolist(), truncated.tolist()) == ([False] * 3, [True] * 3)
    dm = wrappers.GymnaxToDmEnvWrapper(env)
    step = dm.step(KEY, dm.reset(KEY, params), 1, params)
    assert (step.reward, step.discount) == (1, 1)


def test_step_env_does_not_reset():
    env, params = gymnax.make("CartPole-v1", separate_truncation=True, max_episode_steps=1)
    _, state = env.reset(KEY)
    obs, ended, _, terminated, _ = env.step_env(KEY, state, 1, params)
    assert env.is_truncated(ended, params)
    assert not terminated
    assert_same(obs, env.step(KEY, state, 1)[-1]["final_observation"])
    assert_same(obs, env.observe(KEY, ended, 1, params))


def test_a_random_map_is_drawn_once():
    env, params = gymnax.make("FrozenLake-v1", map_name=None)
    _, state = env.reset(KEY)
    expected = env.pure.step(state.pure, 1)[1][-1]["final_obs"]
    assert env.step(KEY, state, 1, params)[-1]["final_observation"] == expected
    assert env.step_env(KEY, state, 1, params.replace(max_steps_in_episode=5))[0] == expected


@pytest.mark.parametrize(("reseeds", "outcomes"), [(False, 1), (True, 3)])
def test_the_key_of_a_step(reseeds, outcomes):
    env, _ = gymnax.make("FrozenLake-v1", reseed_each_step=reseeds)
    state = env.reset(KEY)[1]
    obs = jax.vmap(lambda key: env.step(key, state, 1)[0])(jax.random.split(KEY, 64))
    assert len(np.unique(obs)) == outcomes


@pytest.mark.parametrize("task_id", ["Blackjack-v1", "MiniGrid-DoorKey-5x5-v0"])
def test_flattening_is_gymnasiums(task_id):
    (whole, _), (flat, _) = (gymnax.make(task_id, flatten_observation=on) for on in (False, True))
    obs = jax.device_get(whole.reset(KEY)[0])
    expected = gymnasium.spaces.flatten(whole.pure.observation_space, obs).astype(np.float32)
    assert_same(flat.reset(KEY)[0], expected)
    assert flat.observation_space().shape == expected.shape
    assert whole.observation_space().contains(whole.reset(KEY)[0])


def test_an_entry_is_picked_by_key():
    env, params = gymnax.make("MiniGrid-DoorKey-5x5-v0", observation_key="image")
    assert isinstance(env.action_space(params), spaces.Discrete)
    assert env.reset(KEY)[0].shape == env.observation_space(params).shape == (7, 7, 3)
    with pytest.raises(ValueError, match="image"):
        gymnax.make("MiniGrid-DoorKey-5x5-v0", observation_key="imag")


def test_only_an_adapter_needs_its_package():
    run_script(
        """
        import importlib, pytest
        sys.modules["gymnax"] = sys.modules["brax"] = None
        envpool2.make_pure("CartPole-v1")
        for name in ("gymnax", "brax"):
            with pytest.raises(ImportError, match=f"pip install .*{name}"):
                importlib.import_module(f"envpool2.adapters.{name}")
        """
    )
