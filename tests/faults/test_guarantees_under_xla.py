"""docs/reference/guarantees.md under XLA, on every family. tests/xla goes deeper on one or two."""

import gc
import time
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pytest
import samples
from support import as_in_jax, assert_same, random_actions, replay, run_script, started

from envpool2._xla import dispatched

# Which of them a failed computation raises depends on JAX's version and on its dispatch.
CALL_ERROR = jax.errors.JaxRuntimeError, ValueError


@pytest.fixture(autouse=True)
def forget_failed_computations():
    """JAX would raise their errors again in a later test's barrier, or at exit."""
    yield
    dispatched.wait_for_effects()


def assert_fails(call, cause):
    with pytest.raises(CALL_ERROR, match=cause):
        jax.block_until_ready(call())


@samples.each_family
def test_each_mistake_has_its_error_and_moves_no_env(task_id):
    env, twin = (started(task_id, 2, autoreset_mode="Disabled") for _ in range(2))
    ended = started(task_id, 2, autoreset_mode="Disabled", max_episode_steps=1)
    good, rows = as_in_jax(random_actions(env, 1)[0]), env.get_state()
    ended.step(good)
    invalid = good.copy()
    invalid[1] = np.nan if good.dtype.kind == "f" else 999
    x = env.xla()
    for error, cause, call in [
        (ValueError, "shape", lambda handle: x.step(handle, good[:1])),
        (TypeError, "mask", lambda handle: x.step(handle, good, env_id=np.ones(2, bool))),
        (ValueError, "colour", lambda handle: x.set_params(handle, {"colour": 1})),
    ]:
        with pytest.raises(error, match=cause):
            jax.make_jaxpr(call)(x.handle)

    # One program serves all of these, since compiling is most of the cost.
    step = jax.jit(x.step)
    handle, ids = np.asarray(x.handle), np.arange(2)
    assert_fails(lambda: step(handle, good, ids * 2), "env_id 2")
    assert_fails(lambda: step(handle, good, ids * 0), "twice")
    assert_fails(lambda: step(handle, invalid, ids), "env 1: action")
    assert_fails(lambda: step(handle * 0, good, ids), "names no pool")
    assert_fails(lambda: step(np.asarray(ended.xla().handle), good, ids), "has ended")
    assert_fails(lambda: x.set_state(handle, rows[:, ::-1]), "damaged")
    assert_same(env.get_state(), twin.get_state())
    assert_same(step(handle, good, ids)[1][:4], twin.step(good)[:4])
    env.close()
    assert_fails(lambda: step(handle, good, ids), "closed")


@samples.each_family
def test_threads_take_turns_and_results_outlast_later_steps(task_id):
    env, twin = (started(task_id, 2, num_threads=2) for _ in range(2))
    action, x = as_in_jax(random_actions(env, 1)[0]), env.xla()
    step = jax.jit(lambda handle: x.step(handle, action)[1][:4])
    first = step(x.handle)
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda _: jax.block_until_ready(step(x.handle)), range(6)))
    assert_same(first, twin.step(action)[:4])
    replay(twin, [action] * 6)
    assert_same(env.get_state(), twin.get_state())


def test_a_function_keeps_its_pool_alive_and_a_handle_does_not():
    kept = [started(task_id, 1).xla() for task_id in samples.FIRST_OF_EACH_FAMILY]
    kept = [(x.get_state, x.handle) for x in kept]
    handles = [started(task_id, 1).xla().handle for task_id in samples.FIRST_OF_EACH_FAMILY]
    gc.collect()
    for (get_state, own), handle in zip(kept, handles, strict=True):
        with pytest.raises(CALL_ERROR, match="names no pool"):
            while True:
                jax.block_until_ready(get_state(handle))
                time.sleep(0.3)  # A pool that keeps getting calls is taken to be in a rollout.
        assert get_state(own)[1].any()


@pytest.mark.parametrize(
    ("task_id", "params"),
    [("Acrobot-v1", {"dt": 1e200}), ("Hopper-v5", {"gravity": [0, 0, -1e30]})],
)
def test_a_diverged_env_is_named_and_its_neighbours_keep_their_step(task_id, params):
    env, twin = started(task_id, 3), started(task_id, 3)
    action, x = as_in_jax(random_actions(env, 1)[0]), env.xla()
    env.set_params(params, env_id=[1])
    assert_fails(lambda: x.step(x.handle, action), "env 1 failed")
    assert_fails(lambda: x.step(x.handle, action), "env 1 failed .* reset it")
    twin.step(action)
    assert_same(env.get_state([0, 2]), twin.get_state([0, 2]))


def test_ctrl_c_ends_a_rollout_and_a_reset_mends_the_pool():
    run_script(
        """
        import jax, pytest
        from envpool2._host.vector_env import host_pool

        def interrupt_after_some_steps(calls):
            while calls() < 5:
                time.sleep(0.005)
            os.kill(os.getpid(), signal.SIGINT)

        for task_id in "Taxi-v4", "LunarLander-v3", "Hopper-v5", "ALE/Pong-v5":
            env, twin = (envpool2.make(task_id, num_envs=4, num_threads=2) for _ in range(2))
            env.reset()
            x, action = env.xla(), env.action_space.sample()
            step = lambda _, handle: x.step(handle, action)[0]
            run = jax.jit(lambda handle: jax.lax.fori_loop(0, 2**31 - 1, step, handle))
            calls = host_pool(env).keep_alive.issuer.calls
            with pytest.raises(KeyboardInterrupt):
                threading.Thread(target=interrupt_after_some_steps, args=(calls,)).start()
                jax.block_until_ready(run(x.handle))
            np.testing.assert_equal(env.reset(seed=1)[0], twin.reset(seed=1)[0])
            np.testing.assert_equal(env.step(action)[:4], twin.step(action)[:4])
        """,
        timeout=240,
    )


@pytest.mark.parametrize("on_error", ["raise", "truncate"])
def test_a_lack_of_memory_fails_the_computation(fragile, on_error):
    env = started(fragile, 2, on_error=on_error)
    x = env.xla()
    assert_fails(lambda: x.step(x.handle, [0, 2]), "env 1 failed: out of memory")
    env.reset(env_id=[1])
    assert x.step(x.handle, [0, 0])[1][4]["elapsed_step"].tolist() == [2, 1]


def test_a_signal_handler_may_use_any_pool_but_the_one_whose_step_it_has_interrupted():
    run_script(
        """
        import jax, pytest

        def handle(*_):
            assert np.array_equal(other.reset(seed=0)[0], first)
            env.get_state()
            signal.setitimer(signal.ITIMER_REAL, 0.05)  # It came between steps.

        signal.signal(signal.SIGALRM, handle)
        slow = {"action_repeat": 10_000, "max_episode_steps": -1, "num_threads": 2}
        for task_id, num_envs in ("Pendulum-v1", 65_536), ("Swimmer-v5", 64):
            env = envpool2.make(task_id, num_envs=num_envs, **slow)
            other = envpool2.make(task_id)
            first, action, x = other.reset(seed=0)[0], env.action_space.sample(), env.xla()
            jitted = jax.jit(lambda handle: x.step(handle, action)[0]).lower(x.handle).compile()
            for step in lambda: env.step(action), lambda: np.asarray(jitted(x.handle)):
                env.reset()
                with pytest.raises(RuntimeError, match="a signal handler cannot use"):
                    signal.setitimer(signal.ITIMER_REAL, 0.05)
                    while True:
                        step()
        """,
        timeout=240,
    )
