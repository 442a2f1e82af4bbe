"""The adapter, beside Stable-Baselines3's own DummyVecEnv of Gymnasium's envs."""

import functools
import importlib
import sys

import gymnasium
import jax
import numpy as np
import pytest
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor, VecNormalize

import envpool2
from envpool2.sb3 import PoolVecEnv

POOL_KEYS = {"env_id", "elapsed_step", "episode_return"}


def adapted(task_id="CartPole-v1", num_envs=3, **options):
    return PoolVecEnv(
        envpool2.make(task_id, num_envs=num_envs, autoreset_mode="SameStep", **options)
    )


def reference(task_id="CartPole-v1", num_envs=3, **options):
    return DummyVecEnv([functools.partial(gymnasium.make, task_id, **options)] * num_envs)


def assert_same_infos(got, expected):
    np.testing.assert_equal([{k: row[k] for k in row.keys() - POOL_KEYS} for row in got], expected)


@pytest.mark.parametrize(
    ("task_id", "limit"),
    [
        ("CartPole-v1", 15),
        ("Pendulum-v1", 9),
        ("Taxi-v4", 9),
        ("Blackjack-v1", 2),
        ("Hopper-v5", 20),
    ],
)
def test_it_gives_what_dummy_vec_env_gives(task_id, limit):
    ours, theirs = (make(task_id, max_episode_steps=limit) for make in (adapted, reference))
    assert ours.observation_space == theirs.observation_space
    assert ours.action_space == theirs.action_space
    assert ours.seed(5) == theirs.seed(5)
    assert_equal = functools.partial(np.testing.assert_array_equal, strict=True)
    jax.tree.map(assert_equal, ours.reset(), theirs.reset())
    ours.action_space.seed(0)
    endings = set()
    for _ in range(60):
        actions = np.stack([ours.action_space.sample() for _ in range(3)])
        *got, infos = ours.step(actions)
        *expected, their_infos = theirs.step(actions)
        jax.tree.map(assert_equal, got, expected)
        assert_same_infos(infos, their_infos)
        assert_same_infos(ours.reset_infos, theirs.reset_infos)
        endings |= {row["TimeLimit.truncated"] for row in infos if "terminal_observation" in row}
    assert endings == ({True} if task_id in ("Pendulum-v1", "Taxi-v4") else {True, False})
    jax.tree.map(assert_equal, ours.reset(), theirs.reset())


def test_each_env_has_its_own_reset_options():
    ours, theirs = adapted(), reference()
    for env in (ours, theirs):
        env.seed(1)
        env.set_options([{"low": 0.1, "high": 0.15}, {}, {"low": -0.15, "high": -0.1}])
    for _ in range(2):  # They last for one reset.
        np.testing.assert_array_equal(ours.reset(), theirs.reset())


def test_the_terminal_observation_of_a_dict_is_a_dict():
    env = adapted("MiniGrid-Empty-5x5-v0", max_steps=1)
    first = env.reset()
    obs, _, done, infos = env.step(np.array([0, 1, 1]))
    assert done.all() and (obs["direction"] == first["direction"]).all()
    assert [row["terminal_observation"]["direction"] for row in infos] == [3, 1, 1]
    assert infos[0]["terminal_observation"] in env.observation_space


@pytest.mark.parametrize("task_id", ["CartPole-v1", "Pendulum-v1"])
def test_ppo_with_vec_normalize_learns_the_same_weights_as_on_dummy_vec_env(task_id):
    """PPO bootstraps from the terminal observation, so a wrong one would change its weights."""
    torch.set_num_threads(1)

    def train(make):
        env = VecNormalize(VecMonitor(make(task_id, max_episode_steps=15)))
        model = PPO("MlpPolicy", env, n_steps=32, batch_size=48, n_epochs=2, seed=3, device="cpu")
        before = model.policy.parameters_to_vector()
        model.learn(192)
        assert (model.policy.parameters_to_vector() != before).any()
        lengths = [episode["l"] for episode in model.ep_info_buffer]
        assert 15 in lengths
        scores = evaluate_policy(model, env, n_eval_episodes=3, return_episode_rewards=True)
        return model.policy.parameters_to_vector(), env.obs_rms.mean, lengths, scores

    np.testing.assert_equal(train(adapted), train(reference))


def test_attributes_are_the_pools_parameters_and_options():
    env = adapted("Pendulum-v1", max_episode_steps=7)
    env.set_attr("g", 1.5, indices=[0, -1])
    assert env.get_attr("g") == [1.5, 10, 1.5]
    assert env.get_attr("spec", 1)[0].max_episode_steps == 7
    assert adapted().get_attr("sutton_barto_reward", [1, 2]) == [False, False]
    assert env.env_is_wrapped(gymnasium.Wrapper) == [False] * 3
    assert not env.has_attr("action_masks")
    with pytest.raises(AttributeError, match="unknown parameter 'gravity'"):
        env.set_attr("gravity", 1)
    with pytest.raises(AttributeError, match="unknown method"):
        env.env_method("action_masks")


def test_render_tiles_the_frames():
    ours, theirs = (make(render_mode="rgb_array") for make in (adapted, reference))
    for env in (ours, theirs):
        env.seed(0)
        env.reset()
    np.testing.assert_array_equal(ours.render(), theirs.render())
    np.testing.assert_array_equal(ours.env_method("render", indices=2), theirs.get_images()[2:])
    assert ours.metadata["render_fps"] == theirs.metadata["render_fps"]


def test_wrong_use_is_a_clear_error(monkeypatch):
    with pytest.raises(ValueError, match='autoreset_mode="SameStep"'):
        PoolVecEnv(envpool2.make("CartPole-v1"))
    with pytest.raises(ValueError, match="without batch_size"):
        adapted(batch_size=2)
    with pytest.raises(TypeError, match="expected a pool"):
        PoolVecEnv("CartPole-v1")
    env = adapted()
    with pytest.raises(RuntimeError, match="step_async"):
        env.step_wait()
    env.close()
    with pytest.raises(RuntimeError, match="closed"):
        env.reset()
    monkeypatch.delitem(sys.modules, "envpool2.sb3")
    monkeypatch.delitem(sys.modules, "envpool2.adapters.sb3")
    monkeypatch.setitem(sys.modules, "stable_baselines3.common.vec_env", None)
    with pytest.raises(ImportError, match="pip install 'stable-baselines3"):
        importlib.import_module("envpool2.sb3")
