"""Ordinary mistakes on the host: a clear error, no env moved, and a pool that goes on."""

import numpy as np
import pytest
from support import END, IDLE, SLEEP, THROW, assert_same, run_script, started, steps_taken

import envpool2
from envpool2._spec import machine

ZEROS = np.zeros(4, np.int32)


def calls_with(ids):
    action = np.zeros(len(ids), int)
    return [
        lambda env: env.reset(env_id=ids),
        lambda env: env.step(action, env_id=ids),
        lambda env: env.send(action, env_id=ids),
        lambda env: env.get_state(ids),
        lambda env: env.set_state(env.get_state()[: len(ids)], ids),
        lambda env: env.get_params(ids),
        lambda env: env.set_params({"gravity": 1}, ids),
    ]


def assert_refused(call, error, message, task_id="CartPole-v1"):
    env, twin = started(task_id), started(task_id)
    with pytest.raises(error, match=message):
        call(env)
    assert_same(env.get_state(), twin.get_state())
    action = env.action_space.sample()
    assert_same(env.step(action), twin.step(action))


@pytest.mark.parametrize(
    ("ids", "error", "message"),
    [
        ([0, 4], IndexError, "env_id 4 .* 0 to 3"),
        ([0, -1], IndexError, "env_id -1"),
        ([2**32], IndexError, "env_id 4294967296"),
        (np.array([2**64 - 1], np.uint64), IndexError, "out of range"),
        ([1, 1], ValueError, "env 1 is named twice"),
        ([True, False, True, False], TypeError, "not a mask"),
        ([0.0], TypeError, "must hold integers"),
        ([[0]], ValueError, "one axis"),
    ],
)
def test_bad_ids_in_any_call(ids, error, message):
    for call in calls_with(ids):
        assert_refused(call, error, message)


def test_no_ids_give_no_rows():
    env = started()
    assert env.reset(env_id=[])[0].shape == (0, 4)
    assert env.step([], env_id=[])[1].shape == (0,)
    assert env.set_state(env.get_state([]), [])[0].shape == (0, 4)
    assert env.get_params([])["gravity"].shape == (0,)
    env.send([], env_id=[])
    assert_same(env.get_state(), started().get_state())


@pytest.mark.parametrize("method", ["step", "send"])
@pytest.mark.parametrize(
    ("task_id", "action", "error", "message"),
    [
        ("CartPole-v1", ZEROS[:3], ValueError, r"\(3,\), expected \(4,\)"),
        ("CartPole-v1", np.zeros(5, int), ValueError, r"\(5,\), expected \(4,\)"),
        ("CartPole-v1", ZEROS[:, None], ValueError, r"\(4, 1\), expected \(4,\)"),
        ("CartPole-v1", 0, ValueError, r"\(\), expected \(4,\)"),
        ("CartPole-v1", None, ValueError, r"\(\), expected \(4,\)"),
        ("CartPole-v1", [0, 0, 0, 0.9], TypeError, "must hold integers"),
        ("CartPole-v1", ["0"] * 4, TypeError, "must hold integers"),
        ("CartPole-v1", [0, 0, 0, 7], ValueError, "env 3: action is 7, .* 0 to 1"),
        ("CartPole-v1", np.int32([0, -1, 0, 0]), ValueError, "env 1: action is -1"),
        ("CartPole-v1", [0, 0, 2**32, 0], ValueError, "env 2: action is 4294967296"),
        ("Pendulum-v1", np.zeros((4, 2)), ValueError, r"\(4, 2\), expected \(4, 1\)"),
        ("Pendulum-v1", [[0], [0], [0], [np.nan]], ValueError, "env 3: action is nan"),
        ("Pendulum-v1", np.float32([[0], [-np.inf], [0], [0]]), ValueError, "env 1: .* -inf"),
        ("Pendulum-v1", [[1e300]] * 4, ValueError, "env 0: .* finite float32"),
        ("Pendulum-v1", [[1j]] * 4, TypeError, "real numbers"),
    ],
)
def test_bad_actions(method, task_id, action, error, message):
    assert_refused(lambda env: getattr(env, method)(action), error, message, task_id)


def test_the_thousandth_call_is_checked_like_the_first():
    env = started()
    for _ in range(1000):
        env.step(ZEROS)
    with pytest.raises(ValueError, match=r"\(3,\), expected \(4,\)"):
        env.step(ZEROS[:3])


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"seed": -1}, ValueError, "non-negative"),
        ({"seed": 1.5}, TypeError, "integer"),
        ({"seed": [1, 2]}, ValueError, "each of 4 envs, got 2"),
        ({"options": {"lwo": 0}}, ValueError, "Did you mean 'low'"),
        ({"options": {"low": 1, "high": 0}}, ValueError, "must not be above"),
        ({"options": {"low": np.nan}}, ValueError, "finite"),
        ({"options": {"reset_mask": [1, 0, 0, 1]}}, TypeError, "bools"),
        ({"options": {"reset_mask": [True]}}, ValueError, r"\(1,\), expected \(4,\)"),
    ],
)
def test_bad_resets(arguments, error, message):
    assert_refused(lambda env: env.reset(**arguments), error, message)


def test_recv_with_too_little_in_flight():
    run_script("""
        import pytest
        env = envpool2.make("CartPole-v1", num_envs=4, batch_size=2)
        env.reset()
        for count in (0, 1):
            with pytest.raises(RuntimeError, match=f"batch_size is 2 and only {count} envs"):
                env.recv()
            env.send([0], env_id=[count])
        assert env.recv()[4]["env_id"].tolist() == [0, 1]
    """)


def test_a_busy_env_takes_no_orders(probe):
    env = started(probe, 2, batch_size=1, sleep_ms=20)
    env.send([SLEEP], env_id=[1])
    for call in (lambda: env.send([IDLE, IDLE], env_id=[0, 1]), env.get_state):
        with pytest.raises(RuntimeError, match="env 1 is still busy"):
            call()
    assert env.recv()[4]["env_id"].tolist() == [1]
    assert steps_taken(env) == [0, 1]


def test_step_needs_a_reset(probe):
    env = envpool2.make(probe, num_envs=2, autoreset_mode="Disabled")
    for call in (env.step, env.send):
        with pytest.raises(RuntimeError, match="env 0 has not been reset: call reset"):
            call([IDLE, IDLE])
    with pytest.raises(RuntimeError, match="leaves out env 1"):
        env.reset(options={"reset_mask": [True, False]})
    env.reset()
    env.step([IDLE, END])
    with pytest.raises(RuntimeError, match=r"env 1 has ended .* reset it"):
        env.step([IDLE, IDLE])
    assert steps_taken(env) == [1, 1]


def test_every_call_after_close():
    env = started()
    state = env.get_state()
    env.close()
    env.close()
    calls = [*calls_with([0]), lambda env: env.step(ZEROS), lambda env: env.set_state(state)]
    for call in [*calls, type(env).recv, type(env).async_reset, type(env).xla, type(env).render]:
        with pytest.raises(RuntimeError, match="closed"):
            call(env)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"num_envs": 0}, ValueError, "num_envs must be from 1"),
        ({"num_envs": -1}, ValueError, "num_envs"),
        ({"num_envs": 10**9}, ValueError, "num_envs must be from 1 to 67,108,864"),
        ({"num_envs": 2.0}, TypeError, "num_envs"),
        ({"num_envs": 2, "batch_size": 3}, ValueError, "batch_size must be from 1 to 2"),
        ({"batch_size": 0}, ValueError, "batch_size"),
        ({"num_threads": -1}, ValueError, "num_threads"),
        ({"num_threads": 1025}, ValueError, "num_threads must be from 0 to 1,024"),
        ({"thread_affinity_offset": 10**6}, ValueError, "may only use the CPUs"),
        ({"max_episode_steps": 0}, ValueError, "max_episode_steps"),
        ({"autoreset_mode": "samestep"}, ValueError, "Did you mean 'SameStep'"),
        ({"render_mode": "rgb"}, ValueError, "rgb_array"),
        ({"env_type": "gymnasum"}, ValueError, "Did you mean 'gymnasium'"),
        ({"num_env": 2}, TypeError, "Did you mean 'num_envs'"),
        ({"num_env": [2]}, TypeError, "Did you mean 'num_envs'"),
        ({"suton_barto_reward": True}, TypeError, "Did you mean 'sutton_barto_reward'"),
        ({"sutton_barto_reward": "yes"}, TypeError, "must be a bool"),
        ({"sutton_barto_reward": None}, TypeError, "must be a bool"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        envpool2.make("CartPole-v1", **options)


def test_a_misspelt_task():
    with pytest.raises(ValueError, match="Did you mean 'CartPole-v1'"):
        envpool2.make("Cartpole-v1")


def test_a_pool_past_the_memory_is_refused_before_allocating(probe):
    run_script("""
        import pytest, resource
        resource.setrlimit(resource.RLIMIT_AS, (3 * 10**9, 3 * 10**9))
        for task_id, options in [("CartPole-v1", {}), ("Probe-v0", {"claimed_bytes": 2**36})]:
            with pytest.raises(MemoryError, match="may use 3.0 GB"):
                envpool2.make(task_id, num_envs=2**26, **options)
        peak_kilobytes = open("/proc/self/status").read().split("VmHWM:")[1].split()[0]
        assert int(peak_kilobytes) < 500_000
    """)


@pytest.mark.parametrize(
    "files",
    [
        {"proc/self/cgroup": "0::/a/b", "a/cpu.max": "50000 100000", "a/b/memory.max": "4096"},
        {
            "proc/self/cgroup": "3:cpu,cpuacct:/a\n2:memory:/",
            "cpu/a/cpu.cfs_quota_us": "90000",
            "cpu/a/cpu.cfs_period_us": "100000",
            "memory/memory.limit_in_bytes": "4096",
        },
        {
            "proc/self/cgroup": "3:cpu,cpuacct:/\n2:memory:/",
            "cpu,cpuacct/cpu.cfs_quota_us": "90000",
            "cpu,cpuacct/cpu.cfs_period_us": "100000",
            "memory/memory.limit_in_bytes": "4096",
        },
    ],
)
def test_cgroup_limits_count(tmp_path, files):
    assert machine.usable_cpu_count(tmp_path) == len(machine.allowed_cpus())
    for name, text in files.items():
        path = tmp_path / (name if name.startswith("proc") else f"sys/fs/cgroup/{name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    assert machine.usable_cpu_count(tmp_path) == 1
    assert machine.memory_limit(tmp_path) == 4096


@pytest.mark.parametrize("send", [False, True])
def test_a_failing_env_is_named_and_the_others_keep_their_step(probe, send):
    env = started(probe, 3, num_threads=3)
    with pytest.raises(RuntimeError, match="env 1 failed: step went wrong"):
        (env.send([IDLE, THROW, IDLE]), env.recv()) if send else env.step([IDLE, THROW, IDLE])
    env.reset(options={"reset_mask": [False] * 3})
    with pytest.raises(RuntimeError, match=r"env 1 failed .* reset it"):
        env.step([IDLE], env_id=[1])
    env.reset(env_id=[1])
    assert steps_taken(env) == [1, 0, 1]


def test_a_failed_first_reset_keeps_its_seed(probe):
    env = envpool2.make(probe, num_envs=2, seed=4)
    with pytest.raises(RuntimeError, match="env 0 failed: reset went wrong"):
        env.reset(options={"fail": 1})
    assert_same(env.reset()[0], envpool2.make(probe, num_envs=2, seed=4).reset()[0])


@pytest.mark.parametrize("autoreset_mode", ["NextStep", "SameStep"])
def test_a_diverging_env_is_an_error(autoreset_mode):
    env = started("Acrobot-v1", 3, params={"dt": [0.2, 1e200, 0.2]}, autoreset_mode=autoreset_mode)
    with pytest.raises(RuntimeError, match=r"env 1 failed: .*diverged"):
        env.step([0, 0, 0])
    assert env.step([0, 0], env_id=[0, 2])[4]["elapsed_step"].tolist() == [2, 2]
