"""An error on one of several devices. A mistake here aborts the process, so these are scripts."""

import functools

import pytest
import support

run_script = functools.partial(support.run_script, timeout=240)

SET_UP = """
    import jax, jax.numpy as jnp, pytest
    from jax.sharding import PartitionSpec as P
    mesh = jax.sharding.Mesh(jax.devices(), "d")
    ERROR = RuntimeError, ValueError

    def pool(task_id):
        env = envpool2.make(task_id, num_envs=4, num_threads=1)
        env.reset()
        return env, env.xla()

    def sharded(function):
        return jax.jit(jax.shard_map(function, mesh=mesh, in_specs=P("d"), out_specs=P("d")))
"""


@pytest.mark.usefixtures("probe", "lowering")
def test_no_device_is_left_waiting_in_a_collective():
    run_script(f"""{SET_UP}
    for task_id, bad, message in (
        ("CartPole-v1", 7, "env 2: action is 7"),
        ("Probe-v0", THROW, "env 2 failed: step went wrong"),
    ):
        env, x = pool(task_id)
        def train(handle, actions):
            def update(handle, actions):
                handle, (_, reward, *_) = jax.lax.scan(x.step, handle, actions)
                return handle, jax.lax.pmean(reward.sum(), "d") + reward[0, 0]
            return jax.lax.scan(update, handle, actions)[1]
        by_shard_map = sharded(lambda handle, actions: train(handle, actions[0]))
        by_pmap = jax.pmap(lambda handle, actions: train(handle[None], actions), "d")
        for run in by_shard_map, by_pmap:
            good = np.zeros((4, 3, 5, 1), np.int32)
            for update, step in (0, 0), (1, 4), (2, 4):
                actions = good.copy()
                actions[2, update, step] = bad
                with pytest.raises(ERROR, match=message):
                    jax.block_until_ready(run(np.asarray(x.handle), actions))
                    env.reset()
                env.reset()
                assert np.isfinite(run(np.asarray(x.handle), good)).all()
    """)


@pytest.mark.usefixtures("probe")
def test_a_computation_that_cannot_fail_gives_nan_and_fails_the_next_call():
    done = run_script(f"""{SET_UP}
    for task_id in "CartPole-v1", "Probe-v0":
        env, x = pool(task_id)
        def only_device_2_steps(handle, action):
            step = lambda: x.step(handle, action)[1][1]
            reward = jax.lax.cond(jax.lax.axis_index("d")[None][0] == 2, step, lambda: action * 0.0)
            return jax.lax.psum(reward, "d") + reward
        run = sharded(only_device_2_steps)
        zeros = np.zeros(4, np.int32)
        for next_call in env.reset, lambda: jax.block_until_ready(x.step(x.handle, zeros)):
            assert np.isnan(run(x.handle, zeros + 9)).all()
            with pytest.raises(ERROR, match="earlier computation .* env 2: action is 9"):
                next_call()
            assert np.isfinite(run(x.handle, zeros)).all()
    """)
    assert done.stderr.count("a computation has failed: env 2: action is 9") == 4


def test_an_error_ends_an_endless_loop_on_all_devices():
    run_script(f"""{SET_UP}
    env, x = pool("Pendulum-v1")
    def forever(handle, bad_step):
        def body(carry):
            action = jnp.where(carry[1] == bad_step, jnp.nan, 0.0)
            return x.step(carry[0], action[:, None])[0], (carry[1] + 1) % 1000
        return jax.lax.while_loop(lambda carry: carry[1] != 1000, body, (handle, 0))[0]
    with pytest.raises(ERROR, match="env 1: action is nan"):
        jax.block_until_ready(sharded(forever)(x.handle, np.array([-1, 100, -1, -1])))
    env.reset()
    """)
