"""docs/reference/guarantees.md on every family. The other files here go deeper on one or two."""

import copy
import gc
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pytest
import samples
from support import assert_same, random_actions, replay, rows_of, run_script, started

import envpool2


def for_each_family(source):
    """`source` defines check(task_id). One process serves all, since it takes long to start."""
    return run_script(
        f"""{source}
        for task_id in {samples.FIRST_OF_EACH_FAMILY}:
            print(task_id, file=sys.stdout, flush=True)
            check(task_id)
        """,
        timeout=240,
    )


@samples.each_family
def test_a_trajectory_is_the_same_with_any_threads_batches_and_neighbours(task_id):
    crowd = started(task_id, 4, seed=[9, 1, 2, 3], num_threads=3, max_episode_steps=3)
    alone = started(task_id, 1, seed=2, num_threads=1, max_episode_steps=3)
    queued = started(task_id, 2, seed=[5, 2], batch_size=1, max_episode_steps=3)
    for action in random_actions(crowd, 6):
        expected = alone.step(action[2:3])[:4]
        assert_same(rows_of(crowd.step(action)[:4], slice(2, 3)), expected)
        assert_same(queued.step(action[2:3], env_id=[1])[:4], expected)


@samples.each_family
def test_results_outlast_later_steps_and_the_pool(task_id):
    env = started(task_id, 2)
    actions = random_actions(env, 12)
    kept = env.step(actions[0])
    expected = copy.deepcopy(kept)
    replay(env, actions)
    env.close()
    del env
    gc.collect()
    replay(started(task_id, 2, seed=5), actions)
    assert_same(kept, expected)


@samples.each_family
def test_threads_take_turns_or_run_side_by_side(task_id):
    env, twin = (started(task_id, 3, num_threads=2) for _ in range(2))
    action = random_actions(env, 1)[0]
    calls = [[0], [1, 2], [0, 1, 2], [2], [0, 1]] * 4
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda ids: env.step(action[ids], env_id=ids), calls))
    replay(twin, [action] * 12)
    assert_same(env.get_state(), twin.get_state())


@samples.each_family
def test_all_calls_on_an_async_pool_take_turns(task_id):
    env = started(task_id, 3, batch_size=1, num_threads=2)
    action, ids = random_actions(env, 1)[0], [0, 1, 2] * 3
    with ThreadPoolExecutor(3) as threads:
        steps = list(threads.map(lambda i: env.step(action[[i]], env_id=[i]), ids))
    assert [info["env_id"].item() for *_, info in steps] == ids


@samples.each_family
def test_the_gil_is_free_during_a_step(task_id):
    env = started(task_id, 2, num_threads=1)
    action, seen = random_actions(env, 1)[0], []

    def step_until_seen():
        deadline = time.monotonic() + 60
        while not seen and time.monotonic() < deadline:
            env.step(action)
        seen.append("the loop's end")

    usual = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Now this thread runs only if the other lets go of the GIL.
    try:
        thread = threading.Thread(target=step_until_seen)
        thread.start()
        seen.append("this thread")
        thread.join()
    finally:
        sys.setswitchinterval(usual)
    assert seen[0] == "this thread"


@samples.each_family
def test_a_host_call_follows_the_rollout_that_its_thread_has_dispatched(task_id):
    env = started(task_id, 2, max_episode_steps=-1, autoreset_mode="SameStep")
    twin, x = copy.deepcopy(env), env.xla()
    actions = random_actions(env, 5)
    actions = actions.astype(np.float32) if actions.dtype.kind == "f" else actions
    jax.lax.scan(x.step, x.handle, actions)
    replay(twin, actions)
    assert_same(env.get_state(), twin.get_state())


@samples.each_family
def test_each_mistake_has_its_error_and_moves_no_env(task_id):
    env, twin = (started(task_id, 2, autoreset_mode="Disabled") for _ in range(2))
    good, rows = random_actions(env, 1)[0], env.get_state()
    invalid = good.copy()
    invalid[1] = np.nan if good.dtype.kind == "f" else 999
    unreset, ended = (
        envpool2.make(task_id, num_envs=2, autoreset_mode="Disabled", max_episode_steps=1)
        for _ in range(2)
    )
    ended.reset()
    ended.step(good)
    mistakes = [
        (IndexError, "env_id 2", lambda: env.step(good, env_id=[0, 2])),
        (TypeError, "mask", lambda: env.reset(env_id=[True, False])),
        (TypeError, "integers", lambda: env.reset(env_id=[0.0])),
        (TypeError, "num_envs", lambda: envpool2.make(task_id, num_env=2)),
        (ValueError, "twice", lambda: env.step(good, env_id=[1, 1])),
        (ValueError, "shape", lambda: env.step(good[:1])),
        (ValueError, "env 1: action", lambda: env.step(invalid)),
        (ValueError, "colour", lambda: env.set_params({"colour": 1})),
        (ValueError, "colour", lambda: env.reset(options={"colour": 1})),
        (ValueError, "damaged", lambda: env.set_state(rows[:, ::-1])),
        (ValueError, r"2\*\*128", lambda: env.reset(seed=2**128)),
        (ValueError, "67,108,864", lambda: envpool2.make(task_id, num_envs=2**26 + 1)),
        (ValueError, "1,024", lambda: envpool2.make(task_id, num_threads=1025)),
        (ValueError, "2,147,483,647", lambda: envpool2.make(task_id, max_episode_steps=2**31)),
        (RuntimeError, "not been reset", lambda: unreset.step(good)),
        (RuntimeError, "has ended", lambda: ended.step(good)),
        (RuntimeError, "in flight", env.recv),
    ]
    if good.dtype.kind != "f":
        mistakes.append((TypeError, "integers", lambda: env.step(good + 0.5)))
    for error, cause, call in mistakes:
        with pytest.raises(error, match=cause):
            call()
    assert_same(env.get_state(), twin.get_state())
    env.send(good)
    with pytest.raises(RuntimeError, match="busy"):
        env.send(good)
    assert_same(env.recv(), twin.step(good))


@pytest.mark.parametrize(
    ("task_id", "params"),
    [
        ("Acrobot-v1", {"dt": 1e200}),
        ("Ant-v5", {"gravity": [0, 0, -1e30]}),
        ("WalkerWalk-v1", {"gravity": [0, 0, -1e30]}),
    ],
)
def test_the_neighbours_of_a_diverged_env_keep_their_step(task_id, params):
    env, twin = started(task_id, 3), started(task_id, 3)
    action = random_actions(env, 1)[0]
    env.set_params(params, env_id=[1])
    with pytest.raises(RuntimeError, match="env 1 failed"):
        env.step(action)
    shown, _ = env.reset(options={"reset_mask": np.zeros(3, bool)})
    expected = rows_of(twin.step(action)[:4], [0, 2])
    assert_same(rows_of(shown, [0, 2]), expected[0])

    queued = started(task_id, 3, batch_size=1, num_threads=1)
    queued.set_params(params, env_id=[1])
    queued.send(action, env_id=[0, 1, 2])
    received = {}
    for _ in range(3):
        try:
            *results, info = queued.recv()
            received[info["env_id"].item()] = rows_of(tuple(results), 0)
        except RuntimeError as error:
            assert "env 1 failed" in str(error)
    assert_same(received, {0: rows_of(expected, 0), 2: rows_of(expected, 1)})


def test_workers_close_fork_and_exit():
    done = for_each_family("""
        import pytest

        def check(task_id):
            env = envpool2.make(task_id, num_envs=4, num_threads=3, seed=0)
            assert len(workers()) == 2
            env.async_reset()
            assert len(workers()) == 3
            env.recv()
            while list(workers().values()) != ["S"] * 3:
                time.sleep(0.01)
            env.send(env.action_space.sample())
            if (child := os.fork()) == 0:
                with pytest.raises(RuntimeError, match="parent process"):
                    env.recv()
                os._exit(0)
            assert os.waitpid(child, 0)[1] == 0
            env.close()
            env.close()
            with pytest.raises(RuntimeError, match="closed"):
                env.reset()
            while workers():
                time.sleep(0.01)
            if (child := os.fork()) == 0:
                env = envpool2.make(task_id, num_envs=8, num_threads=2)
                env.reset()
                action = env.action_space.sample()
                env.step(action)

                def step_for_ever():
                    while True:
                        env.step(action)

                threading.Thread(target=step_for_ever, daemon=True).start()
                time.sleep(0.02)
                sys.exit(0)
            assert os.waitpid(child, 0)[1] == 0
    """)
    assert done.stderr == ""


def test_ctrl_c_ends_a_loop_of_steps_and_a_reset_mends_the_pool():
    for_each_family("""
        import pytest

        def check(task_id):
            env, twin = (envpool2.make(task_id, num_envs=4, num_threads=2) for _ in range(2))
            action = env.action_space.sample()
            env.reset()
            with pytest.raises(KeyboardInterrupt):
                threading.Timer(0.02, os.kill, (os.getpid(), signal.SIGINT)).start()
                while True:
                    env.step(action)
            np.testing.assert_equal(env.reset(seed=1)[0], twin.reset(seed=1)[0])
            np.testing.assert_equal(env.step(action)[:4], twin.step(action)[:4])
    """)


def test_a_signal_handler_may_step_another_pool_in_the_middle_of_a_step():
    # The other pool has many more fields, so it would move the scratch memory of this one's tile.
    run_script("""
        import gymnasium

        class Signals(gymnasium.Wrapper):
            def reset(self, **options):
                if options.get("seed") is None:  # An autoreset runs while the pool observes.
                    os.kill(int(os.environ["HOST"]), signal.SIGUSR1)
                    while not os.path.exists(os.environ["HANDLED"]):
                        time.sleep(0.01)
                return super().reset(**options)

        import tempfile
        folder = tempfile.TemporaryDirectory()
        os.environ.update(HOST=str(os.getpid()), HANDLED=folder.name + "/handled")

        def handle(*_):
            other.reset()
            other.step(other.action_space.sample())
            open(os.environ["HANDLED"], "w").close()

        signal.signal(signal.SIGUSR1, handle)
        for layers in {}, {"flatten_observation": True, "frame_stack": 2}:
            options = {"autoreset_mode": "SameStep", "max_episode_steps": 1, "seed": 0} | layers
            env = envpool2.from_gymnasium(lambda: Signals(gymnasium.make("CartPole-v1")), **options)
            other = envpool2.make("WalkerWalk-v1" if layers else "Ant-v5", num_threads=1, **layers)
            twin = envpool2.make("CartPole-v1", **options)
            env.reset()
            twin.reset()
            np.testing.assert_allclose(env.step([0])[0], twin.step([0])[0], atol=1e-6)
            os.remove(os.environ["HANDLED"])
            env.close()
    """)
