"""on_error="truncate": a fault ends one episode, and no other env notices."""

import pickle
import warnings

import gymnasium
import jax
import numpy as np
import pytest
import samples
from support import EARN, END, IDLE, THROW, assert_same, random_actions, rows_of, started

import envpool2

pytestmark = pytest.mark.filterwarnings("ignore:env .* failed, so its episode")
each_mode = pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])


def truncating(task_id, num_envs=3, **options):
    return started(task_id, num_envs, on_error="truncate", **options)


@each_mode
@pytest.mark.parametrize(
    ("action", "cause"),
    [(THROW, "step went wrong"), (99, "action is 99, expected an integer from 0 to 5")],
)
def test_a_fault_ends_the_episode_with_the_last_good_observation(probe, mode, action, cause):
    env = truncating(probe, autoreset_mode=mode)
    before = env.step([EARN] * 3)[0]
    obs, reward, terminated, truncated, info = env.step([EARN, action, END])
    assert reward.tolist() == [1, 0, 0]
    assert (terminated.tolist(), truncated.tolist()) == ([0, 0, 1], [0, 1, 0])
    assert info["failed"].tolist() == [False, True, False]
    assert env.failures() == [(1, cause)]
    if mode == "SameStep":
        ended, last = info["final_info"], info["final_obs"][1]
        assert ended["failed"].tolist() == [False, True, False]
        assert obs["count"]["resets"].tolist() == [1, 2, 2]
    else:
        ended, last = info, rows_of(obs, 1)
    assert_same(last, rows_of(before, 1))
    assert (ended["elapsed_step"][1], ended["episode_return"][1], ended["action"][1]) == (2, 1, 0)

    if mode == "Disabled":
        shown, info = env.reset(options={"reset_mask": np.zeros(3, bool)})
        assert_same(rows_of(shown, 1), rows_of(before, 1))
        env.reset(options={"reset_mask": terminated | truncated})
    obs, reward, _, truncated, info = env.step([EARN] * 3)
    assert obs["count"]["resets"].tolist() == [1, 2, 2]
    assert reward[1] == (mode != "NextStep")
    assert not truncated.any() and not info["failed"].any()


def test_the_action_of_an_env_that_only_resets_is_not_read(probe):
    env = truncating(probe, 1)
    failed = [env.step([-1])[4]["failed"].item() for _ in range(3)]
    assert failed == [True, False, True]
    env.step([-1])
    assert not env.step([IDLE])[4]["failed"].item()


@each_mode
def test_a_failed_reset_is_data_unless_there_was_no_episode(probe, mode):
    env = envpool2.make(probe, num_envs=2, seed=0, on_error="truncate", autoreset_mode=mode)
    before, _ = env.reset(env_id=[0])
    with pytest.raises(RuntimeError, match=r"^env 1 failed: reset went wrong; a failed env"):
        env.reset(options={"fail": 1})
    obs, info = env.reset(env_id=[0], options={"fail": 1})
    assert_same(obs, before)
    assert info["failed"].item()
    if mode != "Disabled":
        obs, reward, _, truncated, _ = env.step([EARN], env_id=[0])
        assert (obs["count"]["resets"].item(), reward.item()) == (2, 0)
        assert truncated.item() == (mode == "SameStep")


def test_one_warning_tells_of_the_first_failure(probe):
    for jit in (False, True):
        env = truncating(probe)
        x = env.xla()
        step = jax.jit(lambda action, x=x: x.step(x.handle, action)) if jit else env.step
        with warnings.catch_warnings(record=True) as said:
            warnings.simplefilter("always")
            for action in ([IDLE] * 3, [IDLE, THROW, IDLE], [THROW] * 3):
                jax.block_until_ready(step(np.array(action)))
            assert [env_id for env_id, _ in sorted(env.failures())] == [0, 1, 2]
        (warning,) = said
        assert "env 1 failed, so its episode was truncated: step went wrong" in str(warning.message)
        assert jit or warning.filename == __file__


def test_only_the_latest_failures_are_kept_and_they_outlast_close():
    env = truncating("CartPole-v1", 300, autoreset_mode="SameStep")
    env.step(np.full(300, 2))
    env.step([3], env_id=[7])
    env.close()
    assert len(env.failures()) == 256
    assert env.failures()[-1] == (7, "action is 3, expected an integer from 0 to 1")


@samples.each_task
def test_no_other_env_notices_and_xla_equals_the_host(task_id):
    options = {"autoreset_mode": "SameStep", "max_episode_steps": 4}
    env, twin = (truncating(task_id, **options) for _ in range(2))
    plain = started(task_id, 3, **options)
    good = random_actions(env, 6)
    bad = good.copy()
    bad[[1, 2], 1] = np.nan if good.dtype.kind == "f" else -1

    x = twin.xla()
    _, (*jitted, info) = jax.lax.scan(x.step, x.handle, bad)
    assert np.argwhere(info["failed"]).tolist() == [[1, 1], [2, 1]]
    for i in range(6):
        results, expected = env.step(bad[i]), plain.step(good[i])
        assert_same(rows_of(results[:4], [0, 2]), rows_of(expected[:4], [0, 2]))
        if good.dtype != np.float64:  # With x64 off, such actions are rounded.
            assert_same(jax.tree.map(lambda leaf, i=i: leaf[i], tuple(jitted)), results[:4])


@each_mode
def test_a_simulation_that_diverges_gives_only_finite_results(mode, tmp_path):
    (tmp_path / "feather.xml").write_text(
        '<mujoco><worldbody><body><joint name="x" type="slide" axis="1 0 0"/><geom size="0.01"/>'
        '</body></worldbody><actuator><motor joint="x" gear="1e9" ctrlrange="-1 1"/></actuator>'
        "</mujoco>"
    )
    feather = truncating("HalfCheetah-v5", xml_file=tmp_path / "feather.xml", autoreset_mode=mode)
    pole = truncating("CartPole-v1", params={"force_mag": [10, 1e300, 10]}, autoreset_mode=mode)
    for env, action in ((feather, np.float32([[0], [1], [0]])), (pole, np.ones(3, int))):
        x = env.xla()

        def step(handle, _, x=x, action=action):
            handle, results = x.step(handle, action)
            if mode == "Disabled":
                handle, _ = x.reset(handle, mask=results[2] | results[3])
            return handle, results

        results = jax.lax.scan(step, x.handle, length=6)[1]
        assert all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(results))
        assert results[4]["failed"].sum(0).tolist() == [0, 3 if mode == "NextStep" else 6, 0]


def test_a_reward_that_is_not_finite_is_a_fault():
    env = truncating("Hopper-v5", 2)
    _, reward, _, truncated, info = env.step(np.float32([[0] * 3, [3e38] * 3]))
    assert (truncated.tolist(), reward[1], info["episode_return"][1]) == ([False, True], 0, 0)
    assert env.failures() == [(1, "its reward is -inf")]


@pytest.mark.parametrize("batch_size", [2, 1])
def test_a_reward_beyond_float32_is_a_fault_wherever_it_is_received(batch_size):
    # The cost of the action is its square.
    env = truncating("MountainCarContinuous-v0", 2, batch_size=batch_size)
    before, _ = env.reset(env_id=[1])
    obs, reward, _, truncated, _ = env.step(np.float32([[3e38]]), env_id=[1])
    assert_same(obs, before)
    assert (reward.item(), truncated.item()) == (0, True)
    assert "too large for float32" in env.failures()[0][1]


@each_mode
@pytest.mark.parametrize("task_id", ["CartPole-v1", "Pendulum-v1", "MountainCarContinuous-v0"])
def test_a_task_that_keeps_its_failed_slots_equals_one_whose_pool_copies(task_id, mode):
    """A layer around the task takes its advance_or_keep away. 71 envs make an uneven block."""
    options = {"autoreset_mode": mode, "max_episode_steps": 5}
    env, copying = (
        truncating(task_id, 71, flatten_observation=each, **options) for each in (False, True)
    )
    if task_id == "CartPole-v1":  # With 2e40 two members overflow, and their sum does not.
        for each in env, copying:
            each.set_params({"force_mag": [2e40, 1e300, 2e40]}, env_id=[5, 66, 70])
    actions, random = random_actions(env, 12), np.random.default_rng(0)
    for wrong in (np.nan, 3e38) if actions.dtype.kind == "f" else (2,):
        actions[random.random(actions.shape) < 0.1] = wrong
    for action in actions:
        results, expected = env.step(action), copying.step(action)
        np.testing.assert_equal(*(list(it[4].pop("final_obs", [])) for it in (results, expected)))
        assert_same(results, expected)
        assert np.isfinite(results[0]).all()
        for each in (env, copying) if mode == "Disabled" else ():
            each.reset(options={"reset_mask": results[2] | results[3]})
    assert sorted(env.failures()) == sorted(copying.failures()) != []


def test_a_level_that_could_not_be_made_can_be_saved():
    env = truncating("MiniGrid-PutNear-6x6-N2-v0", 1, size=5, numObjs=3, seed=1)
    assert any(env.reset()[1]["failed"].item() for _ in range(200))
    twin = pickle.loads(pickle.dumps(env))
    assert_same(twin.reset(), env.reset())


def test_async_batches_carry_failures(probe):
    env = truncating(probe, 4, batch_size=2, num_threads=2)
    env.send([THROW, IDLE, 77, IDLE], np.arange(4))
    env = pickle.loads(pickle.dumps(env))
    infos = [env.recv()[4] for _ in range(2)]
    assert sorted(int(i) for info in infos for i in info["env_id"][info["failed"]]) == [0, 2]


def test_a_failed_env_saves_and_goes_on_as_it_would_have():
    env = truncating("CartPole-v1", params={"force_mag": [10, 1e300, 10]})
    env.step([1] * 3)
    rows = env.get_state()
    twin = truncating("CartPole-v1", seed=9)
    assert not twin.set_state(rows)[0][1].any()
    for _ in range(3):
        assert_same(twin.step([1] * 3), env.step([1] * 3))
    plain = started("CartPole-v1", 3)
    plain.set_state(rows[[0, 2, 2]])
    with pytest.raises(ValueError, match=r"row 1 is of an env that has just failed"):
        plain.set_state(rows)


@each_mode
def test_a_python_env_that_raises(mode):
    class Raises(gymnasium.Wrapper):
        def step(self, action):
            if action == 1:
                raise KeyError("no such move")
            return super().step(action)

    with envpool2.from_gymnasium(
        lambda: Raises(gymnasium.make("CartPole-v1")),
        num_envs=2,
        num_threads=1,
        on_error="truncate",
        autoreset_mode=mode,
    ) as env:
        before, _ = env.reset(seed=0)
        obs, reward, _, truncated, info = env.step([0, 1])
        assert_same(info["final_obs"][1] if mode == "SameStep" else obs[1], before[1])
        assert (reward.tolist(), truncated.tolist()) == ([1, 0], [False, True])
        ((env_id, cause),) = env.failures()
        assert env_id == 1 and "no such move" in cause
        env.reset(options={"reset_mask": truncated & (mode == "Disabled")})
        assert not env.step([0, 0])[4]["failed"].any()


def test_dm_env_and_the_option_itself():
    env = envpool2.make_dm("Pendulum-v1", num_envs=2, on_error="truncate")
    env.reset()
    step = env.step([[0.0], [np.inf]])
    assert step.last().tolist() == step.observation.failed.tolist() == [False, True]
    assert step.discount.tolist() == [1, 1]
    assert "failed" not in started().step([0] * 4)[4]
    with pytest.raises(ValueError, match="Did you mean 'truncate'"):
        envpool2.make("CartPole-v1", on_error="truncated")
