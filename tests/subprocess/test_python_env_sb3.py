"""Stable-Baselines3 on Python envs, beside its own DummyVecEnv."""

import functools

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import spaces
from sample_envs import Echo, Masked, Reach
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO, HerReplayBuffer
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv

import envpool2
from envpool2.sb3 import PoolVecEnv


def pooled(functions, **options):
    pool = envpool2.from_gymnasium(functions, autoreset_mode="SameStep", num_threads=1, **options)
    return PoolVecEnv(pool)


def her(env):
    options = {"learning_starts": 16, "batch_size": 8, "buffer_size": 200}
    return DQN("MultiInputPolicy", env, replay_buffer_class=HerReplayBuffer, seed=0, **options)


def maskable_ppo(env):
    return MaskablePPO("MlpPolicy", env, n_steps=16, batch_size=16, n_epochs=1, seed=0)


@pytest.mark.parametrize(("make_env", "make_model"), [(Reach, her), (Masked, maskable_ppo)])
def test_it_learns_the_same_weights_as_on_dummy_vec_env(make_env, make_model):
    torch.set_num_threads(1)

    def train(env):
        model = make_model(env)
        before = model.policy.parameters_to_vector()
        after = model.learn(64).policy.parameters_to_vector()
        env.close()
        assert (after != before).any()
        return after

    np.testing.assert_array_equal(train(pooled([make_env] * 2)), train(DummyVecEnv([make_env] * 2)))


@pytest.mark.parametrize("space", [spaces.MultiBinary(3), spaces.Box(-2, 2, (2,), np.int16)])
def test_the_float_actions_of_a_policy_reach_an_integer_space(space):
    env = pooled([functools.partial(Echo, space)] * 2)
    PPO("MlpPolicy", env, n_steps=4, batch_size=8, n_epochs=1, device="cpu").learn(8)
    assert (env.step(np.full((2, *space.shape), 0.9, np.float32))[0] == 1).all()
    env.close()


def test_attributes_wrappers_and_nested_info_are_forwarded():
    def make_env():
        return Monitor(gymnasium.make("CartPole-v1", max_episode_steps=3))

    env = pooled([make_env] * 2, info_keys=["episode"])
    env.set_attr("gravity", 1.5, indices=1)
    assert env.get_attr("gravity") == [9.8, 1.5]
    assert env.has_attr("get_episode_lengths") and not env.has_attr("action_masks")
    assert env.env_is_wrapped(Monitor) == [True] * 2
    assert env.env_is_wrapped(gymnasium.wrappers.ClipAction, 0) == [False]
    env.reset()
    infos = [env.step(np.zeros(2, int))[3] for _ in range(3)]
    assert "episode" not in infos[1][0] and infos[2][1]["episode"]["l"] == 3
    assert env.env_method("get_episode_lengths", indices=[1, 1]) == [[3], [3]]
    env.close()

    env = pooled([make_env])
    model = PPO("MlpPolicy", env, device="cpu")
    assert evaluate_policy(model, env, n_eval_episodes=1, warn=False) == (3, 0)
    env.close()


def test_a_pool_without_a_render_mode_has_no_images_and_an_id_has_its_options():
    env = pooled([Masked])
    assert env.get_images() == [None]
    env.close()
    env = pooled("FrozenLake-v1")
    assert env.get_attr("map_name") == ["4x4"]
    with pytest.raises(AttributeError, match="map_nmae"):
        env.get_attr("map_nmae")
    env.close()
