"""Several devices, and several processes."""

import os
import socket
import subprocess
from functools import partial

import jax
import numpy as np
import pytest
from jax.sharding import PartitionSpec as P
from support import (
    IDLE,
    assert_same,
    random_actions,
    replay,
    run_script,
    script_command,
    started,
    steps_taken,
)


def mesh_of(*shape):
    return jax.sharding.Mesh(np.reshape(jax.devices(), shape), ("a", "b")[: len(shape)])


def explicit_mesh():
    return jax.make_mesh((4,), ("a",), axis_types=(jax.sharding.AxisType.Explicit,))


def rollout_of(x):
    return lambda handle, actions: jax.lax.scan(x.step, handle, actions)[1][:4]


@pytest.mark.usefixtures("lowering")
@pytest.mark.parametrize("make_mesh", [partial(mesh_of, 4), partial(mesh_of, 2, 2), explicit_mesh])
def test_shard_map_steps_each_env_once(make_mesh):
    mesh = make_mesh()
    env, twin = started(num_envs=600), started(num_envs=600)
    x, actions = env.xla(), random_actions(env, 30)
    over_time = P(None, mesh.axis_names)
    specs = {"in_specs": (P(mesh.axis_names), over_time), "out_specs": over_time}
    sharded = jax.jit(jax.shard_map(rollout_of(x), mesh=mesh, check_vma=True, **specs))
    placed = jax.device_put(actions, jax.NamedSharding(mesh, over_time))
    assert_same(sharded(x.global_handle(mesh), placed), replay(twin, actions))
    assert_same(env.get_state(), twin.get_state())


@pytest.mark.usefixtures("lowering")
def test_pmap_of_vmap():
    env, twin = started(num_envs=24), started(num_envs=24)
    x, actions = env.xla(), random_actions(env, 20)
    by_device = np.moveaxis(actions.reshape(20, 4, 2, 3), 0, 2)
    obs = jax.pmap(jax.vmap(rollout_of(x)))(x.handle.reshape(4, 2, 3, -1), by_device)[0]
    assert_same(np.moveaxis(obs, 2, 0).reshape(20, 24, 4), replay(twin, actions)[0])
    assert_same(env.get_state(), twin.get_state())


def test_devices_step_at_the_same_time(probe):
    # Env 0 sleeps past the time limit, so only a concurrent device can move env 1.
    run_script("""
        import jax
        from jax.sharding import PartitionSpec as P
        env = envpool2.make("Probe-v0", num_envs=2, num_threads=1, sleep_ms=100_000)
        env.reset()
        x, mesh = env.xla(), jax.sharding.Mesh(jax.devices()[:2], "d")
        def run(handle, actions):
            jax.lax.scan(x.step, handle, actions)
        run = jax.shard_map(run, mesh=mesh, in_specs=(P("d"), P(None, "d")), out_specs=None)
        actions = np.array([[SLEEP, IDLE]] * 1000)
        threading.Thread(target=jax.jit(run), args=(x.handle, actions), daemon=True).start()
        keep = {"reset_mask": [False]}
        while env.reset(env_id=[1], options=keep)[0]["count"]["steps"] < 1000:
            time.sleep(0.01)
        os._exit(0)
    """)


def test_plain_jit_over_several_devices_points_to_shard_map(probe):
    env = started(probe)
    x, split = env.xla(), jax.NamedSharding(mesh_of(4), P("a"))
    action = np.full(4, IDLE)
    for arguments in [
        (jax.device_put(x.handle, split), action),
        (x.handle, jax.device_put(action, split)),
    ]:
        with pytest.raises(ValueError, match="shard_map"):
            jax.jit(x.step)(*arguments)
    assert steps_taken(env) == [0] * 4


@pytest.mark.parametrize("seed", [int, jax.random.key])
def test_a_seed_that_devices_share_acts_as_on_one_device(seed):
    seed = seed(5)
    x, mesh = started(num_envs=8).xla(), mesh_of(2, 2)
    rows = P(mesh.axis_names)
    reset = jax.shard_map(x.reset, mesh=mesh, in_specs=(rows, P()), out_specs=rows)
    sharded = jax.block_until_ready(jax.jit(reset)(x.handle, seed))
    assert_same(sharded, x.reset(x.handle, seed))


def test_a_replicated_handle_is_refused(probe):
    x = started(probe).xla()
    with pytest.raises(ValueError, match="same on all devices"):
        jax.shard_map(x.reset, mesh=mesh_of(4), in_specs=P(), out_specs=P())(x.handle)


HOST = """
    import jax, jax.numpy as jnp
    from jax.sharding import PartitionSpec as P
    rank = int(os.environ["RANK"])
    timeout = {"heartbeat_timeout_seconds": 10} if jax.__version_info__ >= (0, 7) else {}
    jax.distributed.initialize(os.environ["COORDINATOR"], 2, rank,
                               coordinator_bind_address=os.environ["COORDINATOR"], **timeout)
    mesh = jax.sharding.Mesh(jax.devices(), "d")
    x = envpool2.make("CartPole-v1", num_envs=6, seed=3).xla()

    @jax.jit
    @lambda f: jax.shard_map(f, mesh=mesh, in_specs=P("d"), out_specs=P())
    def rollout(handle):
        def body(carry, _):
            handle, obs = carry
            handle, (obs, *_) = x.step(handle, (obs[:, 1] > obs[:, 0]).astype(int))
            return (handle, obs), obs
        handle, (obs, _) = x.reset(handle)
        mine = jax.lax.scan(body, (handle, obs), length=50)[1]
        everyone = jnp.zeros((4, *mine.shape)).at[jax.lax.axis_index("d")].set(mine)
        return jax.lax.psum(everyone, "d")

    handle = x.global_handle(mesh)
    got = np.concatenate(np.asarray(rollout(handle)), axis=1)
"""


@pytest.fixture
def run_two_hosts():
    processes = []

    def run(ending):
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = f"127.0.0.1:{free.getsockname()[1]}"
        for rank in "01":
            variables = {"RANK": rank, "COORDINATOR": address, "JAX_NUM_CPU_DEVICES": "2"}
            variables["JAX_CPU_COLLECTIVES_IMPLEMENTATION"] = "gloo"
            command = script_command(HOST + ending)
            processes.append(subprocess.Popen(command, env=os.environ | variables))
        # JAX 0.6 can take its heartbeat's 100 seconds to give up on a dead process.
        return [process.wait(timeout=240) for process in processes]

    yield run
    for process in processes:
        process.kill()
        process.wait()


def test_two_hosts_equal_one_pool_of_the_total_size(run_two_hosts):
    ending = """
    whole = envpool2.make("CartPole-v1", num_envs=12, seed=3)
    obs, _ = whole.reset()
    for expected in got:
        obs, *_ = whole.step((obs[:, 1] > obs[:, 0]).astype(int))
        assert (obs == expected).all()
    """
    assert run_two_hosts(ending) == [0, 0]


def test_when_one_host_dies_the_other_fails(run_two_hosts):
    ending = """
    if rank == 1:
        os.kill(os.getpid(), signal.SIGKILL)
    while True:
        rollout(handle).block_until_ready()
    """
    survivor, victim = run_two_hosts(ending)
    assert victim == -9
    assert survivor != 0
