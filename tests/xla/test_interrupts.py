"""Signals and close() end rollouts that would never end by themselves."""

import functools

import pytest
import support

run_script = functools.partial(support.run_script, timeout=240)

pytestmark = pytest.mark.usefixtures("probe")

ENDLESS = """
    import jax, jax.numpy as jnp, pytest
    from jax.sharding import PartitionSpec as P
    from envpool2._host.vector_env import host_pool
    from envpool2._xla import interrupts
    mesh = jax.sharding.Mesh(jax.devices()[:2], "d")
    DISPATCHING = threading.Lock()
    ERROR = jax.errors.JaxRuntimeError, ValueError

    def once(is_due, action):
        def watch():
            while not is_due():
                time.sleep(0.005)
            action()
        threading.Thread(target=watch, daemon=True).start()

    def signal_when(is_due, number=signal.SIGINT):
        def send():
            with DISPATCHING:
                os.kill(os.getpid(), number)
        once(is_due, send)

    def in_background(run):
        # Signals wait for its dispatch. If one cut that short, only a pause would await the end.
        def dispatch(*arguments):
            with DISPATCHING:
                return run(*arguments)
        return dispatch

    def steps_again(env):
        calls = host_pool(env).keep_alive.issuer.calls
        before = calls()
        return lambda: calls() > before + 4

    def forever(step, state, is_heavy=False):
        # XLA runs a computation on its caller's thread unless it looks heavy.
        def body(carry):
            matrix = jnp.tanh(carry[1] @ carry[1]) if is_heavy else carry[1]
            return step(carry[0]), matrix
        return jax.lax.while_loop(lambda carry: carry[1][0, 0] < 2, body, state)

    def rollout_of(env, is_heavy):
        x = env.xla()
        step = lambda handle: x.step(handle, jnp.zeros(len(handle), int))[0]
        run = jax.jit(lambda *state: forever(step, state, is_heavy)[0])
        run = run.lower(x.handle, MATRIX).compile()
        run = in_background(run) if is_heavy else run
        return lambda: run(x.handle, MATRIX)

    def started(task_id):
        env = envpool2.make(task_id, num_envs=2, num_threads=1)
        env.reset()
        return env

    def assert_works(env):
        env.reset()
        x = env.xla()
        assert x.step(x.handle, [0, 0])[1][4]["elapsed_step"].tolist() == [1, 1]

    MATRIX = jax.block_until_ready(jnp.ones((16, 16)))
"""

HANGING = """
    import gymnasium, pathlib
    flag = pathlib.Path(os.environ["FOLDER"], "hanging")
    class Hanging(gymnasium.Env):
        observation_space = action_space = gymnasium.spaces.Discrete(2)
        def __init__(self, flag=flag):
            self.flag = flag
        def reset(self, **_):
            return 0, {}
        def step(self, action):
            if action:
                self.flag.touch()
            while action and self.flag.exists():
                time.sleep(0.01)
            return 0, 0.0, False, False, {}
    env = envpool2.from_gymnasium(Hanging, num_envs=2, num_threads=2, info_keys=[])
    env.reset()
    x = env.xla()
    heavy = jax.jit(lambda handle, matrix: (x.step(handle, jnp.array([0, 1])), matrix @ matrix))
    heavy = in_background(heavy)
"""


def test_ctrl_c_ends_a_rollout_wherever_the_main_thread_waits():
    done = run_script(f"""{ENDLESS}
    for task_id in ("CartPole-v1", "Probe-v0"):
        env = started(task_id)
        light, heavy = rollout_of(env, False), rollout_of(env, True)
        for wait in (
            lambda: np.asarray(light()),
            lambda: jax.block_until_ready(heavy()),
            lambda: np.asarray(heavy()),
            lambda: (heavy(), env.get_state()),
            lambda: ([heavy() for _ in range(3)], [time.sleep(0.05) for _ in range(9999)]),
        ):
            signal.signal(signal.SIGINT, signal.default_int_handler)  # as a notebook does
            with pytest.raises(KeyboardInterrupt):
                signal_when(steps_again(env))
                wait()
            assert_works(env)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    """)
    assert done.stderr == ""


def test_ctrl_c_ends_a_rollout_that_begins_long_after_it_and_spares_a_later_one():
    run_script(f"""{ENDLESS}
    interrupts._STOP_SECONDS = 0
    turn = lambda _, matrix: jnp.tanh(matrix @ matrix)
    other_work = jax.jit(lambda turns, matrix: jax.lax.fori_loop(0, turns, turn, matrix))
    def seconds_of(turns, matrix):
        start = time.monotonic()
        jax.block_until_ready(other_work(turns, matrix))
        return time.monotonic() - start

    for task_id, is_sharded in ("CartPole-v1", False), ("Probe-v0", True):
        env = started(task_id)
        x, matrix = env.xla(), MATRIX
        step = lambda handle: x.step(handle, jnp.zeros(len(handle), int))[0]
        rollout = lambda handle, matrix: forever(step, (step(handle), matrix), True)[0]
        if is_sharded:
            rollout = jax.shard_map(rollout, mesh=mesh, in_specs=(P("d"), P()), out_specs=P("d"))
            matrix = jax.device_put(MATRIX, jax.NamedSharding(mesh, P()))
        run, ends_at_once = jax.jit(rollout), matrix * 2
        handle = jax.block_until_ready(run(x.handle, ends_at_once))
        jax.block_until_ready(run(handle, ends_at_once))
        turns = int(2000 / min(seconds_of(2000, matrix) for _ in range(3)))  # for a second
        queued = run(handle, other_work(turns, matrix))
        with pytest.raises(KeyboardInterrupt):
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(60)
        later = run(handle, ends_at_once)
        with pytest.raises(ERROR, match="interrupted"):
            jax.block_until_ready(queued)
        jax.block_until_ready(later)
        assert_works(env)
    """)


@pytest.mark.long
def test_ctrl_c_ends_a_queued_rollout_whose_results_nobody_keeps():
    run_script(f"""{ENDLESS}
    interrupts._MARGIN_SECONDS = 5
    env = started("CartPole-v1")
    run = rollout_of(env, True)
    kept = run()
    run()
    with pytest.raises(KeyboardInterrupt):
        signal_when(steps_again(env))
        jax.block_until_ready(kept)
    assert_works(env)
    """)


def test_an_uncaught_ctrl_c_ends_the_process():
    script = f"""{ENDLESS}
    env = started("CartPole-v1")
    run = rollout_of(env, True)
    signal_when(steps_again(env))
    jax.block_until_ready(run())
    """
    done = run_script(script, check=False)
    assert done.returncode == -2
    assert done.stderr.splitlines()[-1] == "KeyboardInterrupt"


def test_ctrl_c_ends_a_pure_rollout():
    run_script(f"""{ENDLESS}
    pure = envpool2.make_pure("CartPole-v1")
    state = jax.block_until_ready(pure.reset(seed=np.arange(2))[0])
    step = lambda state: pure.step(state, jnp.zeros(2, int))[0]
    run = jax.jit(lambda *carry: forever(step, carry)[0])
    jax.block_until_ready(run(state, MATRIX * 2))  # From now on JAX takes its fast path.
    is_running = threading.Event()
    signal_when(is_running.is_set)
    try:
        is_running.set()
        np.asarray(jax.tree.leaves(run(state, MATRIX))[0])
    except KeyboardInterrupt:
        pass

    env = started("CartPole-v1")  # Its steps tell that the computation has begun.
    x = env.xla()
    def on_device(handle, state, matrix):
        x_step = lambda handle, _: (x.step(handle, jnp.zeros(1, int))[0], None)
        handle, _ = jax.lax.scan(x_step, handle, length=5)
        matrix += handle[0, 3]  # It is 0, and makes the loop come second.
        step = lambda state: pure.step(state, jnp.zeros(1, int))[0]
        return forever(step, (state, matrix), True)[0]
    run = jax.shard_map(on_device, mesh=mesh, in_specs=(P("d"), P("d"), P()), out_specs=P("d"))
    with pytest.raises(KeyboardInterrupt):
        signal_when(steps_again(env))
        jax.block_until_ready(in_background(jax.jit(run))(x.handle, state, MATRIX))
    assert_works(env)
    assert pure.step(state, jnp.zeros(2, int))[1][1].tolist() == [1, 1]
    """)


def test_ctrl_c_ends_all_devices_of_a_rollout_with_collectives():
    run_script(f"""{ENDLESS}
    for task_id in ("CartPole-v1", "Probe-v0"):
        env = started(task_id)
        x = env.xla()
        def update(carry):
            handle, (_, reward, *_) = jax.lax.scan(x.step, carry[0], jnp.zeros((3, 1), int))
            return handle, jax.lax.pmean(reward.mean(), "d")
        def train(handle):
            return jax.lax.while_loop(lambda carry: ~(carry[1] > 9), update, (handle, 0.0))[0]
        run = jax.jit(jax.shard_map(train, mesh=mesh, in_specs=P("d"), out_specs=P("d")))
        for wait in (jax.block_until_ready, np.asarray):
            with pytest.raises(KeyboardInterrupt):
                signal_when(steps_again(env))
                wait(in_background(run)(x.handle))
            assert_works(env)
    """)


def test_a_handler_ends_a_rollout_only_if_it_raises():
    run_script(f"""{ENDLESS}
    class Stop(Exception):
        pass
    env, other = started("CartPole-v1"), started("Probe-v0")
    y = other.xla()
    for number, is_heavy in (signal.SIGINT, False), (signal.SIGINT, True), (signal.SIGTERM, True):
        seen = []
        def handler(got, frame):
            seen.append(got)
            if len(seen) == 2:
                raise Stop
            if not is_heavy:
                y.step(y.handle, [IDLE, IDLE])  # from inside a call
            # Long after the rollout would have been ended, it must still be stepping.
            then = time.monotonic() + 0.8
            once(lambda: time.monotonic() > then, lambda: signal_when(steps_again(env), number))
        signal.signal(number, handler)
        run = rollout_of(env, is_heavy)
        with pytest.raises(Stop):
            signal_when(steps_again(env), number)
            jax.block_until_ready(run())
        assert seen == [number] * 2 and signal.getsignal(number) is handler
        assert_works(env)
    assert other.step([IDLE, IDLE])[4]["elapsed_step"].tolist() == [2, 2]
    """)


def test_ctrl_c_and_close_get_past_a_hung_python_env(tmp_path):
    script = f"""{ENDLESS}{HANGING}
    for wait in (
        lambda: np.asarray(x.step(x.handle, [0, 1])[0]),
        lambda: jax.block_until_ready(heavy(x.handle, MATRIX)),
        lambda: (heavy(x.handle, MATRIX), env.reset()),
    ):
        with pytest.raises(KeyboardInterrupt):
            signal_when(flag.exists)
            wait()
        with pytest.raises(RuntimeError, match="interrupted"):
            env.step([0, 0])
        flag.unlink()
        assert_works(env)

    results = heavy(x.handle, MATRIX)
    env.close(terminate=True)
    with pytest.raises(ERROR, match="closed"):
        jax.block_until_ready(results)
    """
    run_script(script, FOLDER=tmp_path)


@pytest.mark.long
@pytest.mark.parametrize(
    "ending",
    [
        "once(flag.exists, lambda: env.close(terminate=True))\n"
        "    with pytest.raises(ERROR, match='closed'): np.asarray(x.step(x.handle, [0, 1])[0])",
        "heavy(x.handle, MATRIX)",
    ],
    ids=["another thread's close", "exit"],
)
def test_a_hung_python_env_holds_up_nothing(tmp_path, ending):
    run_script(f"{ENDLESS}{HANGING}\n    {ending}", FOLDER=tmp_path)


def test_close_from_another_thread_ends_a_rollout():
    run_script(f"""{ENDLESS}
    for task_id in ("CartPole-v1", "Probe-v0"):
        env = started(task_id)
        run = rollout_of(env, True)
        once(steps_again(env), env.close)
        with pytest.raises(ERROR, match="closed"):
            jax.block_until_ready(run())
    """)
