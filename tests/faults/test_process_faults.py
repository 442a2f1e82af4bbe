"""Signals, forks, threads and exit. Each runs in its own process, with a time limit."""

import pytest
from support import run_script

pytestmark = pytest.mark.usefixtures("probe")


def test_ctrl_c_ends_a_step():
    # Without the interrupt the sleeps would last past the time limit.
    run_script("""
        import pytest
        env = envpool2.make("Probe-v0", num_envs=4000, num_threads=2, sleep_ms=50)
        env.reset()
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
            env.step(np.full(4000, SLEEP))
        with pytest.raises(RuntimeError, match="interrupted .* reset"):
            env.step(np.full(4000, EARN))
        env.reset()
        assert env.step(np.full(4000, EARN))[1].sum() == 4000

        # One step of one env is as long, on this thread, on the worker or on both.
        options = {"sleep_ms": 50, "action_repeat": 10_000, "max_episode_steps": -1}
        options |= {"num_envs": 2, "num_threads": 2, "on_error": "truncate"}
        for actions in [SLEEP, IDLE], [IDLE, SLEEP], [SLEEP, SLEEP]:
            env = envpool2.make("Probe-v0", **options)
            env.reset()
            with pytest.raises(KeyboardInterrupt):
                threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
                env.step(actions)
            env.reset()
            assert env.step([EARN, EARN])[1].tolist() == [10_000] * 2 and not env.failures()
    """)


def test_ctrl_c_ends_a_recv_and_loses_no_result():
    run_script("""
        import pytest
        env = envpool2.make("Probe-v0", num_envs=2, num_threads=2, sleep_ms=2000)
        env.reset()
        env.send([SLEEP, SLEEP])
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
            env.recv()
        assert env.recv()[4]["elapsed_step"].tolist() == [1, 1]
        env.reset()
        assert env.step([EARN, EARN])[1].sum() == 2
    """)


def test_a_forked_child_gets_an_error_and_the_parent_goes_on():
    run_script("""
        import pytest
        env = envpool2.make("Probe-v0", num_envs=4, num_threads=3, sleep_ms=100)
        env.reset()
        env.send([SLEEP] * 4)
        if (child := os.fork()) == 0:
            for call in (env.reset, env.recv, env.get_state, lambda: env.step([IDLE] * 4)):
                with pytest.raises(RuntimeError, match="parent process"):
                    call()
            env.close()
            del env
            envpool2.make("CartPole-v1", num_envs=4, num_threads=2).reset()
            sys.exit(0)
        assert os.waitpid(child, 0)[1] == 0
        assert env.recv()[0]["count"]["steps"].tolist() == [1] * 4
    """)


def test_threads_that_share_a_pool_take_turns():
    run_script("""
        from concurrent.futures import ThreadPoolExecutor
        env = envpool2.make("Probe-v0", num_envs=64, num_threads=3)
        env.reset()
        def step(_):
            steps = env.step(np.zeros(64, int))[0]["count"]["steps"]
            assert (steps == steps[0]).all()
            return steps[0]
        assert sorted(ThreadPoolExecutor(4).map(step, range(3000))) == list(range(1, 3001))
    """)


def test_close_from_another_thread_ends_a_loop_with_an_error():
    run_script("""
        import pytest
        env = envpool2.make("Probe-v0", num_envs=4, num_threads=2, sleep_ms=5)
        env.reset()
        threading.Timer(0.1, env.close).start()
        with pytest.raises(RuntimeError, match="closed"):
            while True:
                env.step([SLEEP] * 4)
    """)


def test_the_gil_is_free_during_a_step():
    run_script("""
        env = envpool2.make("Probe-v0", num_envs=2, num_threads=1, sleep_ms=100_000)
        env.reset()
        threading.Thread(target=env.step, args=([SLEEP], [0]), daemon=True).start()
        time.sleep(0.2)
        assert env.step([EARN], env_id=[1])[1] == 1
        os._exit(0)
    """)


@pytest.mark.parametrize(
    "work",
    [
        "env.send(sleep)",
        "threading.Thread(target=lambda: [env.step(sleep[:2], [0, 1]) for _ in range(10**6)], "
        "daemon=True).start()",
    ],
)
def test_exit_with_work_in_flight_is_quiet(work):
    done = run_script(f"""
        env = envpool2.make("Probe-v0", num_envs=10_000, num_threads=2, sleep_ms=30)
        env.reset()
        sleep = np.full(10_000, SLEEP)
        {work}
        time.sleep(0.1)
    """)
    assert done.stdout + done.stderr == ""


def test_threads_are_pinned_sleep_when_idle_and_end_at_close():
    run_script("""
        from pathlib import Path
        def run_times():
            return [Path(f"/proc/self/task/{task}/schedstat").read_text() for task in workers()]
        cpus = sorted(os.sched_getaffinity(0))
        env = envpool2.make("CartPole-v1", num_envs=50_000, num_threads=4,
                            thread_affinity_offset=cpus[0])
        env.reset()
        pins = sorted(cpu for task in workers() for cpu in os.sched_getaffinity(task))
        assert pins == sorted((cpus * 3)[:3])
        time.sleep(0.5)
        times = run_times()
        time.sleep(0.2)
        assert times == run_times()
        env.close()
        time.sleep(0.1)
        assert not workers()
        assert envpool2.make_spec("CartPole-v1", num_envs=999).num_threads <= len(cpus)
    """)
