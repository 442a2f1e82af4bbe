"""The end of a pool: envs get to close, and no process is left."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from sample_envs import Counter
from support import run_script, script_command

import envpool2

RECORDER = """
    import gymnasium, pytest, subprocess
    class Recorder(gymnasium.Env):
        observation_space = action_space = gymnasium.spaces.Discrete(2)
        seconds_to_close = 0.2
        def reset(self, seed, options): return 0, {}
        def step(self, action): sum(range(10**15))  # It never lets go of the GIL.
        def start(self): return subprocess.Popen(["sleep", "1000"]).pid
        def pid(self): return os.getpid()
        def close(self):
            time.sleep(self.seconds_to_close)
            print("closed", flush=True)
"""


def test_close_waits_for_slow_envs_and_reports_one_that_fails(tmp_path):
    class Slow(Counter):
        def close(self):
            time.sleep(1)
            (tmp_path / self.name).touch()

    env = envpool2.from_gymnasium(Slow, num_envs=4, num_threads=1)
    env.set_attr("name", ["a", "no/folder", "c", "d"])
    with pytest.warns(UserWarning, match="(?s)env 1 failed to close.*FileNotFoundError") as said:
        env.close()
    assert sorted(os.listdir(tmp_path)) == ["a", "c", "d"] and len(said) == 1


def test_a_timeout_or_ctrl_c_ends_the_wait_and_close_says_so():
    run_script(f"""{RECORDER}
    Recorder.seconds_to_close = 1000
    env, other = (envpool2.from_gymnasium(Recorder) for _ in range(2))
    pids = env.call("pid") + other.call("pid")
    with pytest.warns(UserWarning, match="had to be killed.*closing env 0"):
        env.close(timeout=2)
    threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.warns(UserWarning, match="had to be killed"), pytest.raises(KeyboardInterrupt):
        other.close()
    assert not any(os.path.exists(f"/proc/{{pid}}") for pid in pids)
    """)


def test_the_envs_of_a_pool_that_is_dropped_or_left_open_are_closed():
    done = run_script(f"""{RECORDER}
    import multiprocessing
    def use():
        global left_open
        left_open = envpool2.from_gymnasium(Recorder, num_envs=2, num_threads=1)
    (pid,) = envpool2.from_gymnasium(Recorder).call("pid")
    while os.path.exists(f"/proc/{{pid}}"):
        time.sleep(0.05)
    child = multiprocessing.get_context("fork").Process(target=use)
    child.start(), child.join()
    use()
    """)
    assert (done.stdout, done.stderr) == ("closed\n" * 5, "")


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize(
    ("fork", "is_hung", "is_killed"),
    [("os.fork", True, True), ("os.fork", True, False), ("ctypes.PyDLL(None).fork", False, True)],
)
def test_nothing_outlives_the_parent_though_a_forked_child_does(fork, is_hung, is_killed):
    script = f"""{RECORDER}
    import ctypes
    env = envpool2.from_gymnasium(Recorder, num_envs=2, num_threads=2)
    env.reset()
    pids = env.call("pid") + env.call("start")
    if (child := {fork}()) == 0:
        time.sleep(100)
        os._exit(0)
    print(child, *pids, flush=True)
    if {is_hung}:
        env.send([0], env_id=[0])
        time.sleep(0.2)
    assert "/dev/shm" not in open("/proc/self/maps").read()
    if {is_killed}:
        os.kill(os.getpid(), signal.SIGKILL)
    """
    with subprocess.Popen(script_command(script), stdout=subprocess.PIPE) as parent:
        child, *pids = map(int, parent.stdout.readline().split())
        try:
            assert parent.wait(60) == (-signal.SIGKILL if is_killed else 0)
            assert len(set(pids)) == 4
            deadline = time.monotonic() + 20
            while any(map(is_running, pids)):
                assert time.monotonic() < deadline
                time.sleep(0.05)
            assert is_running(child)
        finally:
            os.kill(child, signal.SIGKILL)


def test_a_worker_takes_few_descriptors():
    """With the usual limit of 1024, a machine with 128 CPUs can then have a worker for each."""
    run_script(f"""{RECORDER}
    def count(): return len(os.listdir("/proc/self/fd"))
    first = envpool2.from_gymnasium(Recorder)
    before = count()
    second = envpool2.from_gymnasium(Recorder, num_envs=2, num_threads=2)
    assert count() - before <= 1 + 2 * 6, count() - before
    """)
