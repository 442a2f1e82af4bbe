"""A call that the task itself refuses changes no env, and a failed env does not stop a pickle."""

import copy
import zlib

import gymnasium
import jax
import numpy as np
import pytest
from support import IDLE, THROW, assert_same, random_actions, replay, started

import envpool2

pytestmark = pytest.mark.filterwarnings("ignore:env .* failed, so its episode")


def refused_row(task_id, good):
    """Damaged behind a right checksum, in the first way that the task notices."""
    judge = envpool2.make(task_id)
    for start in (90, len(good) // 2, len(good) - 16, len(good) - 48):
        row = good.copy()
        row[max(start, 48) :] = 255
        row[8:12].view("<u4")[0] = zlib.crc32(row[12:])
        try:
            judge.set_state(row[None])
        except ValueError as error:
            if "no env has changed" in str(error):
                return row
    return None


@pytest.mark.parametrize(
    "task_id",
    ["Taxi-v4", "LunarLander-v3", "BipedalWalker-v3", "MiniGrid-DoorKey-8x8-v0", "ALE/Pong-v5"],
)
def test_a_row_that_the_task_refuses_changes_no_env(task_id):
    rows = started(task_id, 3, seed=7).get_state()
    rows[1] = refused_row(task_id, rows[1])
    env, twin = (envpool2.make(task_id, num_envs=3, num_threads=2, seed=0) for _ in range(2))
    actions = random_actions(env, 3)

    with pytest.raises(ValueError, match=r"env 1 failed: .*no env has changed"):
        env.set_state(rows)
    with pytest.raises(RuntimeError, match="env 0 has not been reset"):
        env.step(actions[0])
    assert_same(env.reset(), twin.reset())
    assert_same(replay(env, actions), replay(twin, actions))

    with pytest.raises(ValueError, match="env 0 failed"):
        env.set_state(rows, env_id=[2, 0, 1], seed=4)
    x = env.xla()
    with pytest.raises(Exception, match=r"env 1 failed: .*no env has changed"):
        jax.block_until_ready(x.set_state(x.handle, rows))
    assert_same(env.get_state(), twin.get_state())
    assert_same(replay(env, actions), replay(twin, actions))
    assert_same(env.reset(), twin.reset())


def test_a_refusal_under_xla_and_with_results_in_flight():
    env, twin = (started("Taxi-v4", 2, batch_size=1, num_threads=1) for _ in range(2))
    rows = started("Taxi-v4", 2, seed=7).get_state()
    rows[1] = refused_row("Taxi-v4", rows[1])
    for each in (env, twin):
        each.send([1], env_id=[0])
    with pytest.raises(ValueError, match="no env has changed"):
        env.set_state(rows)
    assert_same(env.recv(), twin.recv())
    x = env.xla()
    with pytest.raises(Exception, match="no env has changed"):
        jax.block_until_ready(x.set_state(x.handle, rows))
    assert_same(env.get_state(), twin.get_state())


class RefusesOddCounts(gymnasium.Env):
    observation_space = gymnasium.spaces.Discrete(100)
    action_space = gymnasium.spaces.Discrete(3)
    count = 0

    def reset(self, *, seed=None, options=None):
        self.count = 0
        return 0, {}

    def step(self, action):
        self.count += int(action)
        return self.count, 0.0, False, False, {}

    def __setstate__(self, state):
        assert state.get("count", 0) % 2 == 0, "an odd count"
        vars(self).update(state)


def test_a_python_env_that_refuses_its_state():
    with envpool2.from_gymnasium(RefusesOddCounts, num_envs=2, num_threads=1) as env:
        env.reset()
        env.step([2, 1])
        rows = env.get_state()
        env.step([2, 1])
        with pytest.raises(ValueError, match=r"(?s)env 1 failed: .*an odd count.*no env has"):
            env.set_state(rows)
        assert env.step([0, 0])[0].tolist() == [4, 2]


@pytest.mark.parametrize("on_error", ["raise", "truncate"])
@pytest.mark.parametrize(
    ("value", "error", "cause"), [(13, ValueError, "unlucky"), (14, MemoryError, "out of memory")]
)
def test_refused_parameters_and_fields_change_no_env(fragile, on_error, value, error, cause):
    env, twin = (started(fragile, 3, on_error=on_error, params={"gain": 2}) for _ in range(2))
    values = np.array([5, value, 6.0])
    for _ in range(2):  # The second try is refused like the first.
        with pytest.raises(error, match=f"env 1 failed: .*{cause}.*no env has changed"):
            env.set_params({"gain": values})
        with pytest.raises(error, match=f"env 1 failed: .*{cause}.*no env has changed"):
            env.set_fields({"position": values})
    assert_same(env.get_state(), twin.get_state())
    # A failed env shows its last good observation, which is no refused one.
    actions = [0, 0, 1 if on_error == "truncate" else 0]
    assert_same(env.step(actions), twin.step(actions))


def test_a_refusal_is_still_the_runtime_error_of_the_first_release(fragile):
    with pytest.raises(RuntimeError, match="unlucky"):
        envpool2.make(fragile, params={"gain": 13})


@pytest.mark.parametrize("on_error", ["raise", "truncate"])
def test_a_step_without_memory_is_never_a_truncation(fragile, on_error):
    env = started(fragile, 2, on_error=on_error)
    with pytest.raises(MemoryError, match="env 1 failed: out of memory"):
        env.step([0, 2])
    env.reset(env_id=[1])
    assert env.step([0, 0])[4]["elapsed_step"].tolist() == [2, 1]


@pytest.mark.parametrize(
    ("task_id", "params"),
    [
        ("Acrobot-v1", {"dt": [0.2, 1e200, 0.2]}),
        ("Hopper-v5", {"gravity": [[0, 0, -9], [0, 0, -1e30], [0, 0, -9]]}),
        ("WalkerWalk-v1", {"gravity": [[0, 0, -9], [0, 0, -1e30], [0, 0, -9]]}),
    ],
)
def test_a_pool_with_a_diverged_env_pickles_and_goes_on(task_id, params):
    env = started(task_id, 3)
    usual, actions = env.get_params(), random_actions(env, 2)
    env.set_params(params)
    with pytest.raises(RuntimeError, match="env 1 failed"):
        env.step(actions[0])
    twin = copy.deepcopy(env)
    for each in (env, twin):
        with pytest.raises(RuntimeError, match=r"env 1 failed .* reset it"):
            each.step(actions[0])
        each.set_params(usual)
        each.reset(env_id=[1])
    assert_same(replay(twin, actions), replay(env, actions))


def test_a_copy_has_no_result_of_an_env_that_failed_in_flight(probe):
    env = started(probe, 2, batch_size=1)
    env.send([THROW, IDLE], env_id=[0, 1])
    twin = copy.deepcopy(env)
    assert twin.recv()[4]["env_id"].tolist() == [1]
    with pytest.raises(RuntimeError, match=r"env 0 failed .* reset it"):
        twin.send([IDLE], env_id=[0])
