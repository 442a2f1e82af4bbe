"""Ordinary mistakes under XLA."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support import IDLE, THROW, assert_same, run_script, started, steps_taken

import envpool2

ZEROS = np.zeros(4, np.int32)
# Which of them a failed computation raises depends on JAX's version and on its dispatch.
CALL_ERROR = jax.errors.JaxRuntimeError, ValueError


def assert_call_fails(function, *arguments, match):
    with pytest.raises(CALL_ERROR, match=match):
        jax.block_until_ready(jax.jit(function)(*arguments))


@pytest.fixture(autouse=True)
def forget_failed_computations():
    """JAX would raise their errors again in a later test's barrier, or at exit."""
    yield
    from jax._src.dispatch import runtime_tokens

    runtime_tokens.clear()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x, h: x.step(h, ZEROS[:3]), ValueError, r"\(3,\), expected \(4,\)"),
        (lambda x, h: x.step(h, 0), ValueError, r"\(\), expected \(4,\)"),
        (lambda x, h: x.send(h, ZEROS[:, None]), ValueError, r"\(4, 1\), expected \(4,\)"),
        (lambda x, h: x.step(h, jnp.full(4, 0.9)), TypeError, "must hold integers"),
        (lambda x, h: x.step(h, np.full(4, 2**32)), ValueError, "out of range"),
        (lambda x, h: x.step(h, ZEROS, env_id=ZEROS == 0), TypeError, "not a mask"),
        (lambda x, h: x.step(h, ZEROS, mask=ZEROS), TypeError, "bools"),
        (lambda x, h: x.step(ZEROS, h), TypeError, "first argument"),
        (lambda x, h: x.step(h[:, :2], ZEROS), ValueError, "index or reshape its rows only"),
        (lambda x, h: x.recv(h[:2]), ValueError, "whole pool's handle"),
        (lambda x, h: x.reset(h, np.zeros(2, np.uint32)), ValueError, "jax.random.key"),
        (lambda x, h: x.reset(h, jnp.array(0.5)), TypeError, "integers or keys"),
        (lambda x, h: x.set_state(h, np.zeros((4, 9), np.uint8)), ValueError, "truncated"),
        (lambda x, h: x.set_params(h, {"gravty": 1}), ValueError, "Did you mean 'gravity'"),
        (lambda x, h: x.set_params(h, {"gravity": jnp.ones(3)}), ValueError, r"shape \(3,\)"),
    ],
)
def test_shapes_and_dtypes_fail_at_trace_time(call, error, message):
    x = started().xla()
    with pytest.raises(error, match=message):
        jax.make_jaxpr(lambda handle: call(x, handle))(x.handle)


@pytest.mark.usefixtures("lowering")
@pytest.mark.parametrize(
    ("task_id", "call", "message"),
    [
        ("CartPole-v1", lambda x, h: x.step(h, jnp.array([0, 0, 7, 0])), "env 2: action is 7"),
        ("CartPole-v1", lambda x, h: x.send(h, jnp.array([0, -1, 0, 0])), "env 1: action is -1"),
        ("Pendulum-v1", lambda x, h: x.step(h, jnp.full((4, 1), np.nan)), "env 0: action is nan"),
        ("CartPole-v1", lambda x, h: x.step(h, ZEROS[:2], env_id=[0, 4]), "env_id 4 is out of"),
        ("CartPole-v1", lambda x, h: x.step(h, ZEROS[:2], env_id=[0, -1]), "env_id -1 is out of"),
        ("CartPole-v1", lambda x, h: x.step(h, ZEROS[:2], env_id=[1, 1]), "named twice"),
        ("CartPole-v1", lambda x, h: x.step(h[ZEROS], ZEROS), "named twice"),
        ("CartPole-v1", lambda x, h: x.step(h[:2], ZEROS[:1], env_id=[3]), "not among"),
        ("CartPole-v1", lambda x, h: x.recv(h), "would wait forever"),
        ("CartPole-v1", lambda x, h: x.reset(h, jnp.array(-1)), "non-negative"),
        ("CartPole-v1", lambda x, h: x.set_state(h, x.get_state(h)[1].at[3, -1].add(1)), "row 3"),
        (
            "CartPole-v1",
            lambda x, h: x.set_params(h, {"length": [1, 1, 1, 0]}),
            "env 3: .* above 0",
        ),
        ("CartPole-v1", lambda x, h: x.step(h * 0, ZEROS), "names no pool"),
        ("CartPole-v1", lambda x, h: x.step(h.at[2, 0].add(1), ZEROS), "row 2 .* damaged"),
        ("CartPole-v1", lambda x, h: x.step(h.at[:, 2].add(1), ZEROS), "row 3 .* damaged"),
        ("CartPole-v1", lambda x, h: x.step(h.at[:, 3].set(5), ZEROS), "spent"),
    ],
)
def test_values_fail_in_the_call_and_move_no_env(task_id, call, message):
    env, twin = started(task_id), started(task_id)
    x = env.xla()
    assert_call_fails(lambda handle: call(x, handle), x.handle, match=message)
    assert_same(env.get_state(), twin.get_state())
    action = env.action_space.sample()
    assert_same(x.step(x.handle, action)[1][:4], twin.step(action)[:4])


def test_step_before_reset_and_after_close():
    env = envpool2.make("CartPole-v1", num_envs=4)
    x = env.xla()
    assert_call_fails(x.step, x.handle, ZEROS, match="call reset")
    env.close()
    assert_call_fails(x.reset, x.handle, match="closed")


def test_a_failing_env_is_named(probe):
    env = started(probe, 2)
    x = env.xla()
    assert_call_fails(x.step, x.handle, np.array([IDLE, THROW]), match="env 1 failed: step went")
    assert steps_taken(env) == [1, 0]


@pytest.mark.parametrize("task_id", ["CartPole-v1", "Probe-v0"])
@pytest.mark.usefixtures("probe")
def test_an_error_whose_results_are_dropped_is_logged_and_then_forgotten(task_id):
    run_script(
        f"""
        import io, logging, jax
        log = io.StringIO()
        logging.getLogger("envpool2").addHandler(logging.StreamHandler(log))
        env = envpool2.make("{task_id}", num_envs=4, seed=0)
        env.reset()
        x = env.xla()

        # The product makes XLA run it in the background.
        @jax.jit
        def run(handle, matrix, action):
            return x.step(handle, action), matrix @ matrix

        for wrong in range(9, 99):
            try:
                run(x.handle, np.ones((400, 400)), np.full(4, wrong))
                break
            except (RuntimeError, ValueError):  # It failed before its dispatch had returned.
                env.reset()
        env.reset()
        while f"action is {{wrong}}," not in log.getvalue():
            time.sleep(0.01)
        assert log.getvalue().count(f"env 0: action is {{wrong}},") == 1
        jax.effects_barrier()
        """
    )


def test_another_pools_handle_steps_that_pool_if_it_fits():
    a, b, twin = started(), started(seed=20), started(seed=20)
    step = a.xla().step
    assert_same(step(b.xla().handle, ZEROS)[1][0], twin.step(ZEROS)[0])
    assert_same(a.get_state(), started().get_state())
    for other in (started("Acrobot-v1"), started(autoreset_mode="SameStep")):
        assert_call_fails(step, other.xla().handle, ZEROS, match="task, shapes or autoreset mode")


def test_random_and_foreign_handles_never_crash():
    foreign = run_script("print(envpool2.make('CartPole-v1', num_envs=4).xla().handle.tolist())")
    run_script(f"""
        import jax, pytest
        x = envpool2.make("CartPole-v1", num_envs=4).xla()
        reset = jax.jit(x.reset)
        random = np.random.default_rng(0).integers(2**32, size=(200, *x.handle.shape))
        half_right = np.where(np.arange(4) < 2, x.handle, random)
        for handle in [{foreign.stdout.strip()}, *random, *half_right]:
            with pytest.raises((jax.errors.JaxRuntimeError, ValueError), match="handle"):
                jax.block_until_ready(reset(np.array(handle, np.uint32)))
        jax.block_until_ready(reset(x.handle))
    """)


def test_gradients_need_stop_gradient():
    env = started("Pendulum-v1", 2)
    x = env.xla()

    def loss(weight, guard):
        def body(handle, _):
            action = weight * jnp.ones((2, 1))
            handle, (_, reward, *_) = x.step(handle, guard(action))
            return handle, reward * action[:, 0]

        return jax.lax.scan(body, x.handle, length=5)[1].sum()

    with pytest.raises(TypeError, match="stop_gradient"):
        jax.grad(loss)(0.5, lambda action: action)
    value, gradient = jax.jit(jax.value_and_grad(lambda w: loss(w, jax.lax.stop_gradient)))(0.5)
    np.testing.assert_allclose(gradient, value / 0.5, rtol=1e-5)
    assert env.step(np.zeros((2, 1)))[4]["elapsed_step"].tolist() == [6, 6]


SLOW_ROLLOUT = """
    import gc, jax, jax.numpy as jnp
    def start(env):
        env.reset()
        x = env.xla()
        def body(carry, _):
            handle, matrix = carry
            matrix = jnp.tanh(matrix @ matrix)
            handle, (obs, *_) = x.step(handle, (matrix[0, :2] > 2).astype(int))
            return (handle, matrix), obs["count"]["steps"]
        run = jax.jit(lambda *carry: jax.lax.scan(body, carry, length=200)[1][-1])
        result = run(x.handle, jnp.ones((400, 400)))
        assert not result.is_ready()
        return result
    def make():
        return envpool2.make("Probe-v0", num_envs=2, num_threads=2)
"""


@pytest.mark.usefixtures("probe")
@pytest.mark.parametrize(
    "ending",
    [
        "result = start(make()); gc.collect(); assert result.tolist() == [200, 200]",
        "env = make(); result = start(env); obs, info = env.reset()\n"
        "    assert obs['count']['steps'].tolist() == result.tolist() == [200, 200]",
        "env = make(); result = start(env); env.close(); assert result.tolist() == [200, 200]",
        "start(make())",
    ],
    ids=["dropped", "reset", "closed", "exit"],
)
def test_a_running_rollout_finishes_first(ending):
    done = run_script(f"{SLOW_ROLLOUT}\n    {ending}")
    assert done.stdout + done.stderr == ""


def test_a_function_keeps_its_pool_and_a_dropped_pool_ends():
    run_script("""
        import gc, jax
        handle, _, _, step = x = envpool2.make("CartPole-v1", num_envs=3, num_threads=3).xla()
        x.reset(handle)
        del x, _
        gc.collect()
        time.sleep(0.3)
        assert step(handle, [0, 0, 0])[1][1].tolist() == [1, 1, 1]
        assert len(workers()) == 2
        del step
        gc.collect()
        while workers():
            time.sleep(0.05)
    """)


@pytest.mark.usefixtures("probe")
def test_a_dropped_pool_ends_with_its_rollout_and_no_sooner_or_later():
    done = run_script("""
        import gc, jax, jax.numpy as jnp
        x = envpool2.make("Probe-v0", num_envs=2, num_threads=2).xla()
        other = envpool2.make("Probe-v0", num_envs=1, num_threads=1, sleep_ms=500).xla()
        def with_a_pause(handle, matrix):
            pause = other.step(other.reset(other.handle)[0], jnp.array([SLEEP]))[0]
            return x.reset(handle + pause[0, 3]), matrix @ matrix
        run = jax.jit(with_a_pause).lower(x.handle, np.ones((40, 40))).compile()
        run(x.handle, np.ones((40, 40)))
        del x
        gc.collect()
        jax.effects_barrier()

        x = envpool2.make("CartPole-v1", num_envs=2, num_threads=2).xla()
        train = jax.jit(lambda matrix: jnp.tanh(matrix @ matrix), donate_argnums=0)
        matrix = train(train(jnp.ones((300, 300))))
        del x
        gc.collect()
        while workers():
            matrix = train(matrix)
    """)
    assert done.stderr == ""


def test_strict_handles_are_good_for_one_call(probe):
    env = started(probe, 4)
    x = env.xla(strict=True)
    handle, _ = jax.lax.scan(x.step, x.handle, np.zeros((3, 4), int))
    assert_call_fails(x.step, x.handle, ZEROS, match="spent")
    assert_call_fails(x.step, handle.at[3].set(x.handle[3]), ZEROS, match="env 3 is spent")
    assert_call_fails(x.step, handle, ZEROS + 9, match="action is 9")
    assert steps_taken(env) == [3] * 4
    x.step(handle, ZEROS)
    x.step(env.xla(strict=True).handle, ZEROS)
    assert steps_taken(env) == [5] * 4
