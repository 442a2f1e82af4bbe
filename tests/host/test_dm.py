"""The dm_env facade."""

import inspect
import pickle

import dm_env
import jax
import numpy as np
import pytest
import samples
from absl.testing import absltest
from dm_env import StepType, test_utils
from support import END, IDLE, assert_same

import envpool2


class OneEnv(dm_env.Environment):
    """The only row of a pool, with dm_env's None for a first step's reward and discount."""

    def __init__(self, task_id):
        self.pool = envpool2.make_dm(task_id, seed=0, max_episode_steps=6)

    def observation_spec(self):
        return self.pool.observation_spec()

    def action_spec(self):
        return self.pool.action_spec()

    def reset(self):
        return self.unbatched(self.pool.reset())

    def step(self, action):
        return self.unbatched(self.pool.step(jax.tree.map(lambda leaf: leaf[None], action)))

    def unbatched(self, batch):
        step = jax.tree.map(lambda leaf: leaf[0], batch)
        if step.first():
            return dm_env.restart(step.observation)
        return step._replace(step_type=StepType(step.step_type))


for _task_id in samples.TASKS:
    _name = "Test" + "".join(filter(str.isalnum, _task_id))
    globals()[_name] = type(
        _name,
        (test_utils.EnvironmentTestMixin, absltest.TestCase),
        {"make_object_under_test": lambda self, task_id=_task_id: OneEnv(task_id)},
    )


@pytest.mark.parametrize("task_id", envpool2.list_all_envs())
def test_every_task_starts_within_its_specs(task_id):
    with envpool2.make_dm(task_id, seed=0) as env:
        step = jax.tree.map(lambda leaf: leaf[0], env.reset())
        assert step.first()
        jax.tree.map(
            lambda spec, value: spec.validate(value), env.observation_spec(), step.observation
        )


def test_step_types_and_discounts_on_the_host_and_under_xla(probe):
    env, twin = (envpool2.make(probe, "dm", num_envs=2, seed=0, max_episode_steps=2) for _ in "ab")
    actions = np.array([[IDLE, END], [IDLE, IDLE], [IDLE, IDLE]])
    first = env.reset()
    steps = jax.tree.map(lambda *leaves: np.stack(leaves), *map(env.step, actions))
    assert first.first().all()
    assert steps.step_type.tolist() == [[1, 2], [2, 0], [0, 1]]
    assert steps.discount.tolist() == [[1, 0], [1, 1], [1, 1]]
    assert steps.observation.count["steps"][-1].tolist() == [2, 2]
    assert steps.observation.env_id[0].tolist() == [0, 1]

    handle, _, _, step = x = twin.xla()
    handle, in_jit = jax.jit(x.reset)(handle)
    assert_same(in_jit, first)
    _, scanned = jax.lax.scan(step, handle, actions)
    moved = steps.observation.elapsed_step > 0
    assert_same(*(jax.tree.map(lambda leaf: leaf[moved], each) for each in (scanned, steps)))
    assert_same(scanned.step_type, steps.step_type)


def test_async_state_and_pickle():
    env = envpool2.make_dm("CartPole-v1", num_envs=4, batch_size=2, seed=0)
    env.async_reset()
    ids = env.recv().observation.env_id
    env.send([1, 1], ids)
    twin = pickle.loads(pickle.dumps(env))
    step = env.recv()
    assert_same(pickle.loads(pickle.dumps(twin.recv())), step)
    assert step.observation.obs.shape == (2, 4)
    ids = step.observation.env_id
    # Any env may be ready first, also one that has stepped. Loading a state earns no reward.
    assert_same(env.set_state(env.get_state(ids), ids), step._replace(reward=np.zeros(2)))


def test_a_state_from_mid_episode_loads_as_mid_with_no_reward():
    env = envpool2.make_dm("CartPole-v1", num_envs=2, seed=0)
    env.reset()
    step = env.step([1, 1])
    assert step.mid().all()
    assert step.reward.tolist() == [1, 1]
    assert_same(env.set_state(env.get_state()), step._replace(reward=np.zeros(2)))


def test_same_step_mode_is_refused():
    with pytest.raises(ValueError, match="both LAST and FIRST"):
        envpool2.make_dm("CartPole-v1", autoreset_mode="SameStep")


def test_named_fields_under_xla():
    env = envpool2.make_dm("Pendulum-v1", num_envs=4)
    env.reset()
    x = env.xla()
    handle, _ = x.set_fields(x.handle, {"state": [1, 2]})
    assert x.get_fields(handle, ["state"])[1]["state"].tolist() == [[1, 2]] * 4


def test_xla_calls_take_the_arguments_of_a_gymnasium_pools():
    ours, plain = (envpool2.make("CartPole-v1", env_type).xla() for env_type in ("dm", "gymnasium"))
    for name, method in inspect.getmembers(plain, inspect.ismethod):
        if name[0] != "_":
            got, expected = (inspect.signature(each) for each in (getattr(ours, name), method))
            assert list(got.parameters) == list(expected.parameters), name


def test_set_state_under_xla_takes_a_mask_and_a_seed():
    env, twin = (envpool2.make_dm("CartPole-v1", num_envs=2, seed=0) for _ in "ab")
    env.reset()
    twin.reset()
    rows, x = env.get_state()[::-1], env.xla()
    x.set_state(x.handle, rows, mask=np.array([False, True]), seed=5)
    twin.set_state(rows[1:], [1], seed=5)
    assert_same(env.get_state(), twin.get_state())
