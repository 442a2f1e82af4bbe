"""Pools in TorchRL, Tianshou and `gymnasium.make_vec`, with nothing in between."""

import pickle

import gymnasium
import jax
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from support import assert_same

import envpool2
from envpool2 import compat


@pytest.mark.parametrize("mode", ["Disabled", "SameStep"])
@pytest.mark.parametrize("task_id", ["CartPole-v1", "Hopper-v5", "WalkerWalk-v1"])
@pytest.mark.torch
def test_torchrl_gets_what_it_gets_from_gymnasium(task_id, mode):
    import torch
    from torchrl.envs import GymWrapper

    def rollout(vector_env):
        env = GymWrapper(vector_env, categorical_action_encoding=True)
        env.set_seed(3)
        torch.manual_seed(0)
        return env.rollout(25, break_when_any_done=False)

    options = {"num_envs": 3, "max_episode_steps": 11}
    ours = rollout(envpool2.make(task_id, autoreset_mode=mode, **options))
    assert ours.batch_size == (3, 25) and ours["next", "done"].sum() >= 6
    if task_id == "WalkerWalk-v1":  # Gymnasium does not have it.
        assert ours["next", "height"].isfinite().all()
        return
    theirs = rollout(
        gymnasium.make_vec(
            task_id, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **options
        )
    )
    for key in ("observation", "action", ("next", "observation"), ("next", "reward")):
        torch.testing.assert_close(ours[key], theirs[key])
    assert torch.equal(ours["next", "done"], theirs["next", "done"])


def collect(env, action_space, *, random=False):
    from tianshou.algorithm.algorithm_base import Policy
    from tianshou.data import Batch, Collector, VectorReplayBuffer

    class Constant(Policy):
        def forward(self, batch, state=None):
            return Batch(act=np.zeros((len(batch.obs), *action_space.shape), action_space.dtype))

    buffer = VectorReplayBuffer(300, len(env))
    collector = Collector(Constant(action_space=action_space), env, buffer)
    collector.reset()
    by_steps = collector.collect(n_step=60, random=random)
    by_episodes = collector.collect(n_episode=4, random=random)
    assert (by_steps.n_collected_steps, by_episodes.n_collected_episodes) == (60, 4)
    return buffer[:]


@pytest.mark.parametrize("task_id", ["CartPole-v1", "Hopper-v5"])
@pytest.mark.torch
def test_tianshou_collects_what_it_collects_from_its_own_envs(task_id):
    from tianshou.env import DummyVectorEnv

    env = envpool2.make(task_id, num_envs=3, seed=0, max_episode_steps=9)
    own = DummyVectorEnv([lambda: gymnasium.make(task_id, max_episode_steps=9)] * 3)
    own.reset = seeded_at_first(own)
    ours, theirs = (collect(each, env.single_action_space) for each in (env, own))
    for key in ("obs", "obs_next", "rew", "terminated", "truncated"):
        np.testing.assert_allclose(ours[key], theirs[key], atol=1e-6)


def seeded_at_first(vector_env):
    reset = vector_env.reset

    def first(**_):
        vector_env.reset = reset
        each = [reset(env_id=[i], seed=i) for i in range(len(vector_env))]
        return tuple(np.concatenate(part) for part in zip(*each, strict=True))

    return first


@pytest.mark.parametrize("library", [envpool2, compat])
@pytest.mark.parametrize("task_id", ["CartPole-v1", "Hopper-v5", "FrozenLake-v1"])
@pytest.mark.torch
def test_tianshou_draws_random_actions(library, task_id):
    env = library.make(task_id, num_envs=3, seed=0, max_episode_steps=9)
    env.action_space.seed(0)
    actions = collect(env, env.single_action_space, random=True).act
    assert actions.shape[1:] == env.single_action_space.shape
    assert len(np.unique(actions[:20], axis=0)) > 1


@pytest.mark.parametrize("task_id", ["CartPole-v1", "Hopper-v5"])
def test_the_action_space_is_still_gymnasiums(task_id):
    env = envpool2.make(task_id, num_envs=3)
    plain = gymnasium.vector.utils.batch_space(env.single_action_space, 3)
    assert env.action_space == plain and repr(env.action_space) == repr(plain)
    assert type(pickle.loads(pickle.dumps(env.action_space))) is type(plain)
    assert list(env.action_space) == [env.single_action_space] * 3


def test_every_task_has_a_gymnasium_id():
    ids = {
        spec.kwargs["task_id"]
        for spec in gymnasium.registry.values()
        if spec.namespace == "envpool2"
    }
    assert ids == set(envpool2.list_all_envs())
    assert type(gymnasium.make_vec("envpool2/CartPole-v1", 8)) is type(envpool2.make("CartPole-v1"))


@pytest.mark.parametrize(
    ("task_id", "options"),
    [
        ("CartPole-v1", {"sutton_barto_reward": True, "max_episode_steps": -1}),
        ("ALE/Pong-v5", {"autoreset_mode": "SameStep", "on_error": "truncate"}),
        ("WalkerWalk-v1", {"frame_skip": 2, "batch_size": 1}),
    ],
)
def test_make_vec_makes_another_such_pool_from_the_spec(task_id, options):
    env = envpool2.make(task_id, num_envs=2, **options)
    again = gymnasium.make_vec(EnvSpec.from_json(env.spec.to_json()))
    assert (again.batch_size, again.autoreset_mode) == (env.batch_size, env.autoreset_mode)
    assert_same(again.reset(seed=1), env.reset(seed=1))
    assert_same(again.get_state(), env.get_state())
    assert gymnasium.make_vec(again.spec).num_envs == 2
    assert gymnasium.make_vec(env.spec, num_envs=3).num_envs == 3


@pytest.mark.parametrize("task_id", ["WalkerWalk-v1", "MiniGrid-DoorKey-8x8-v0"])
def test_a_dict_has_one_order_in_its_space_on_the_host_and_out_of_jit(task_id):
    env = envpool2.make(task_id)
    x = env.xla()
    order = list(env.single_observation_space)
    assert list(env.reset()[0]) == list(jax.jit(x.reset)(x.handle)[1][0]) == order


def test_a_time_step_keeps_dm_controls_order():
    observation = envpool2.make_dm("WalkerWalk-v1").reset().observation
    assert observation._fields[:3] == ("orientations", "height", "velocity")
    assert [each.shape for each in observation[:3]] == [(1, 14), (1,), (1, 9)]
