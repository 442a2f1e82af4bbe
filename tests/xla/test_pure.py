"""Pure envs: their calls, their modes and their faults."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support import (
    EARN,
    END,
    IDLE,
    THROW,
    assert_same,
    random_actions,
    replay,
    rows_of,
    run_script,
    started,
)

import envpool2
from envpool2.testing import _x64

KEY = jax.random.key(0)


def rollout_of(env):
    return jax.jit(lambda state, actions: jax.lax.scan(env.step, state, actions))


@pytest.mark.usefixtures("lowering")
@pytest.mark.parametrize(("mode", "x64"), [("NextStep", False), ("SameStep", True)])
def test_a_run_equals_the_pools(mode, x64):
    options = {"autoreset_mode": mode, "params": {"length": 0.3}, "num_threads": 3}
    pool, env = started(num_envs=700, **options), envpool2.make_pure("CartPole-v1", **options)
    actions = random_actions(pool, 40)
    with _x64(x64):
        state, _ = env.reset(seed=np.arange(700))
        state, results = rollout_of(env)(state, actions)
        assert results[1].dtype == (np.float64 if x64 else np.float32)
        assert results[2].any()
        assert_same(results[:4], replay(pool, actions))
        assert_same(env.to_rows(state), pool.get_state())
        assert_same(env.from_rows(pool.get_state()), state)
        assert_same(env.observe(state)[0], results[0][-1])


def test_same_step_shows_the_episode_that_ended(probe):
    env = envpool2.make_pure(probe)
    state, _ = env.reset(seed=[0, 0])
    actions = np.array([[EARN, EARN], [END, IDLE]])
    obs, _, terminated, _, info = rows_of(rollout_of(env)(state, actions)[1], -1)
    assert terminated.tolist() == [True, False]
    assert obs["count"]["resets"].tolist() == [2, 1]
    assert info["episode_return"].tolist() == [0, 1]
    assert info["final_obs"]["count"]["resets"].tolist() == [1, 1]
    assert info["final_info"]["episode_return"].tolist() == [1, 1]


def test_without_autoreset_an_ended_env_stays_as_it_is(probe):
    env = envpool2.make_pure(probe, autoreset_mode="Disabled", max_episode_steps=2)
    state, _ = env.reset(seed=[0, 0, 0])
    run = rollout_of(env)
    ended, last = run(state, np.array([[END, EARN, THROW], [EARN, EARN, EARN]]))
    state, (obs, reward, terminated, truncated, info) = run(ended, np.full((2, 3), 99))
    assert_same(state, ended)
    assert_same(rows_of(obs, -1), rows_of(last[0], -1))
    assert not reward.any()
    assert terminated.tolist() == [[True, False, False]] * 2
    assert truncated.tolist() == [[False, True, True]] * 2
    assert info["failed"].tolist() == [[False, False, True]] * 2
    _, (*_, terminated, truncated, _) = run(
        env.from_rows(env.to_rows(ended)), np.zeros((2, 3), int)
    )
    assert (terminated[0, :2].tolist(), truncated[0, :2].tolist()) == ([1, 0], [0, 1])


@pytest.mark.parametrize("mode", ["SameStep", "NextStep"])
def test_a_fault_truncates_one_episode_as_in_a_pool(probe, mode):
    env = envpool2.make_pure(probe, autoreset_mode=mode)
    pool = started(probe, num_envs=3, autoreset_mode=mode, on_error="truncate")
    actions = np.array([[EARN] * 3, [EARN, -1, EARN], [EARN] * 3, [IDLE, EARN, THROW]])
    _, (*results, info) = rollout_of(env)(env.reset(seed=[0, 1, 2])[0], actions)
    assert np.argwhere(info["failed"]).tolist() == [[1, 1], [3, 2]]
    with pytest.warns(match="failed"):
        assert_same(tuple(results), replay(pool, actions))


@pytest.mark.filterwarnings("ignore:env 1 failed")
@pytest.mark.parametrize("x64", [False, True])
def test_a_reward_that_float32_cannot_hold_is_a_fault_as_with_a_handle(x64):
    task_id = "MountainCarContinuous-v0"
    env = envpool2.make_pure(task_id)
    pool = started(task_id, num_envs=2, autoreset_mode="SameStep", on_error="truncate")
    # The cost of the action is its square, which float32 cannot hold.
    actions = np.float32([[0], [3e38]])
    with _x64(x64):
        x = pool.xla()
        _, expected = x.step(x.handle, actions)
        _, (*results, info) = env.step(env.reset(seed=[0, 1])[0], actions)
        assert_same(tuple(results), expected[:4])
    assert np.isfinite(results[1]).all()
    assert info["failed"].tolist() == expected[4]["failed"].tolist() == [False, True]
    assert ["too large for float32" in cause for _, cause in pool.failures()] == [True]


def test_bad_states_fail_and_spare_their_neighbours():
    env = envpool2.make_pure("CartPole-v1")
    good, _ = env.reset(seed=np.arange(300))
    bad = jax.tree.map(np.array, good)
    bodies, params = jax.tree.leaves(bad)
    bodies[3] = 0
    params[200] = 0xFFFFFFFF
    step, actions = jax.jit(env.step), np.zeros(300, np.int32)
    (state, result), expected = step(bad, actions), step(good, actions)
    assert np.flatnonzero(result[-1]["failed"]).tolist() == [3, 200]
    assert np.flatnonzero(result[3]).tolist() == [3, 200]
    others = np.delete(np.arange(300), [3, 200])
    assert_same(rows_of((state, result), others), rows_of(expected, others))
    assert_same(rows_of(state, [3, 200]), rows_of(bad, [3, 200]))
    assert np.flatnonzero(env.observe(bad)[1]["failed"]).tolist() == [3, 200]
    with pytest.raises(ValueError, match="state row 3 is damaged"):
        env.from_rows(env.to_rows(bad))
    traced = jax.jit(env.from_rows)(env.to_rows(bad))
    assert np.flatnonzero(env.observe(traced)[1]["failed"]).tolist() == [3, 200]


def test_a_reset_knows_nothing_of_earlier_calls(probe):
    env = envpool2.make_pure(probe, num_threads=1)
    first = env.reset(KEY)
    env.step(env.set_params(first[0], {"gain": 3}), END)
    assert_same(env.reset(KEY), first)
    assert_same(env.reset(jax.random.PRNGKey(0)), first)
    assert env.step(first[0], EARN)[1][1] == 1


def test_keys_and_traced_seeds_give_what_a_handle_gives():
    env, x = envpool2.make_pure("CartPole-v1"), started().xla()
    keys = jax.random.split(KEY, 4)
    assert_same(env.reset(keys)[1][0], x.reset(x.handle, seed=keys)[1][0])
    traced = jax.jit(lambda seed: env.reset(seed=seed))(np.arange(4))
    assert_same(traced[1][0], x.reset(x.handle, seed=0)[1][0])


def test_reseeded_clones_restart_differently():
    env = envpool2.make_pure("CartPole-v1", max_episode_steps=1)
    clones, first = env.reset(seed=np.zeros(8, int))
    reseeded = env.reseed(clones, KEY)
    assert_same(env.observe(reseeded), first)
    left = np.zeros(8, np.int32)
    assert len(np.unique(env.step(clones, left)[1][0], axis=0)) == 1
    assert len(np.unique(env.step(reseeded, left)[1][0], axis=0)) == 8


def test_parameters_follow_the_pools():
    env, pool = envpool2.make_pure("CartPole-v1"), started()
    state, _ = env.reset(seed=np.arange(4))
    params = {"gravity": np.float32([1, 2, 3, 4]), "length": 0.3}
    pool.set_params(params)
    state = jax.jit(lambda gravity: env.set_params(state, params | {"gravity": gravity}))(
        params["gravity"]
    )
    actions = random_actions(pool, 30)
    assert_same(env.to_rows(state)[:, 48:], pool.get_state()[:, 48:])
    pool = started(autoreset_mode="SameStep", params=params)
    assert_same(rollout_of(env)(state, actions)[1][:4], replay(pool, actions))
    spoiled = env.set_params(state, {"length": np.array([1, -1, 1, 1])})
    assert env.observe(spoiled)[1]["failed"].tolist() == [False, True, False, False]


def test_an_env_is_a_value():
    env = envpool2.make_pure("CartPole-v1", params={"length": 0.3})
    same = envpool2.make_pure("CartPole-v1", params={"length": 0.3})
    assert {env, same, copy.deepcopy(env), pickle.loads(pickle.dumps(env))} == {env}
    assert b"envpool2." not in pickle.dumps(env)
    assert env != envpool2.make_pure("CartPole-v1")
    assert env != envpool2.make_pure("CartPole-v1", params={"length": 0.3}, max_episode_steps=5)
    state, _ = jax.jit(envpool2.PureEnv.reset, static_argnums=0)(env, KEY)
    assert_same(env.step(pickle.loads(pickle.dumps(state)), 0), env.step(state, 0))


def test_threads_share_a_function_whose_env_is_gone():
    env = envpool2.make_pure("CartPole-v1", max_episode_steps=7)
    state, _ = env.reset(seed=np.arange(600))
    actions = np.ones((50, 600), np.int32)
    run = rollout_of(env).lower(state, actions).compile()
    del env
    expected = run(state, actions)
    with ThreadPoolExecutor(4) as threads:
        for result in threads.map(lambda _: jax.device_get(run(state, actions)), range(8)):
            assert_same(result, expected)


def test_another_process_runs_the_cached_program(tmp_path):
    script = """
        import jax
        hits = []
        jax.monitoring.register_event_listener(lambda event, **_: hits.append(event))
        if os.environ["SECOND"] == "1":
            envpool2.make_pure("Acrobot-v1")
        env = envpool2.make_pure("CartPole-v1")
        obs = jax.jit(lambda: env.step(env.reset(seed=1)[0], 0)[1][0])()
        print(obs.tolist(), "/jax/compilation_cache/cache_hits" in hits)
    """
    cache = {"JAX_COMPILATION_CACHE_DIR": tmp_path, "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": 0}
    first, second = (run_script(script, SECOND=i, **cache).stdout for i in range(2))
    assert first.endswith("False\n")
    assert second == first.replace("False", "True")


def test_mistakes_are_named():
    env = envpool2.make_pure("CartPole-v1")
    state, _ = env.reset(seed=[1, 2])
    with pytest.raises(TypeError, match="no option num_envs: the leading axes"):
        envpool2.make_pure("CartPole-v1", num_envs=2)
    with pytest.raises(TypeError, match="pass it as seed="):
        env.reset(7)
    with pytest.raises(TypeError, match="seed looks like a key"):
        env.reset(seed=jax.random.PRNGKey(0))
    with pytest.raises(ValueError, match="length"):
        envpool2.make_pure("CartPole-v1", params={"length": -1})
    with pytest.raises(TypeError, match="either a key or seed"):
        env.reset()
    with pytest.raises(ValueError, match=r"action has shape \(2, 1\), expected \(2,\)"):
        env.step(state, np.zeros((2, 1), int))
    with pytest.raises(TypeError, match="expected a state of this env"):
        env.step(np.zeros(2, int), state)
    with pytest.raises(ValueError, match="the state is of another task"):
        envpool2.make_pure("Pendulum-v1").observe(state)
    with pytest.raises(TypeError, match="do no arithmetic"):
        env.observe(jax.tree.map(jnp.float32, state))
    with pytest.raises(ValueError, match="autoreset_mode differs"):
        env.from_rows(started().get_state())
    with pytest.raises(TypeError, match="render runs on the host"):
        jax.jit(env.render)(state)
    with pytest.raises(RuntimeError, match="this process has not made"):
        envpool2._core.execute(envpool2._core.Operation.pure, 1, 0, [], [])
