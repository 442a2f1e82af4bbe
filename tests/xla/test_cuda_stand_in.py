"""The CUDA handlers, against a driver that defers its copies."""

import jax
import pytest
from support import TESTS, compile_library, run_script

SET_UP = """
    import ctypes, jax, jax.numpy as jnp, pytest
    driver = ctypes.CDLL(os.environ["DRIVER"])
    driver.stand_in_violations.restype = ctypes.c_char_p
    driver.stand_in_handler.restype = ctypes.c_void_p
    address_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi))
    def forwarded(operation):
        handler = ctypes.c_void_p(address_in(envpool2._core.cuda_handler(operation), None))
        return jax.ffi.pycapsule(driver.stand_in_handler(operation.value, handler))
    envpool2._core.cpu_handler = forwarded
    from jax.interpreters import mlir
    from envpool2._xla import primitives
    for primitive in primitives._PRIMITIVES.values():
        mlir.register_lowering(primitive, primitives._lower_for_gpu, platform="cpu")
    def variable(name):
        return ctypes.c_int.in_dll(driver, "stand_in_" + name)

    def follows_the_host(num_envs):
        env, twin = (envpool2.make("CartPole-v1", num_envs=num_envs) for _ in range(2))
        x = env.xla()
        actions = np.random.default_rng(0).integers(2, size=(60, num_envs))
        @jax.jit
        def rollout(handle):
            handle, _ = x.reset(x.set_params(handle, {"length": 0.4}), seed=1)
            handle, state = x.get_state(handle)
            handle, _ = x.set_state(handle, state[::-1])
            handle, _ = x.recv(x.send(handle, actions[0]))
            return jax.lax.scan(x.step, handle, actions[1:])[1][0]
        twin.set_params({"length": 0.4})
        twin.reset(seed=1)
        twin.set_state(twin.get_state()[::-1])
        expected = [twin.step(action)[0] for action in actions][1:]
        return (np.asarray(rollout(x.handle)) == expected).all()
    errors = jax.errors.JaxRuntimeError, ValueError
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    driver = tmp_path_factory.mktemp("cuda") / "libcuda.so.1"
    flags = "-Wl,-soname,libcuda.so.1", "-isystem", jax.ffi.include_dir()
    compile_library(driver, *flags, TESTS / "cuda/stand_in_driver.cc")
    return lambda script: run_script(SET_UP + script, DRIVER=driver, timeout=240)


def test_every_call_follows_the_host_with_one_synchronisation(run):
    run("""
    assert follows_the_host(3) and follows_the_host(700)
    assert driver.stand_in_allocations(0) == 1 and driver.stand_in_allocations(1) == 0
    variable("device").value = 1
    assert follows_the_host(3)
    assert driver.stand_in_allocations(0) == driver.stand_in_allocations(1) == 1
    assert driver.stand_in_violations() == b""
    assert variable("synchronisations").value == variable("calls").value == 3 * 65
    """)


def test_a_step_has_one_upload_for_each_dtype_and_large_pools_free_nothing(run):
    run("""
    for num_envs, strict in (3, True), (200_000, False):
        env, twin = (envpool2.make("CartPole-v1", num_envs=num_envs, autoreset_mode="SameStep")
                     for _ in range(2))
        x = env.xla(strict=strict)
        handle, _ = jax.block_until_ready(x.reset(x.handle, seed=0))
        twin.reset(seed=0)
        action = np.ones(num_envs, np.int32)
        variable("uploads").value = 0
        handle, (obs, reward, *_, info) = jax.block_until_ready(x.step(handle, action))
        assert variable("uploads").value == 3 + strict
        assert (obs == twin.step(action)[0]).all() and (info["final_obs"] == obs).all()
        assert (info["env_id"] == np.arange(num_envs)).all() and (reward == 1).all()
        jax.block_until_ready(x.step(handle, action))
    assert driver.stand_in_allocations(0) == 2 and driver.stand_in_violations() == b""
    """)


@pytest.mark.usefixtures("probe")
def test_two_pools_on_one_device_step_at_the_same_time(run):
    run("""
    slow = envpool2.make("Probe-v0", num_envs=1, sleep_ms=100_000)
    slow.reset()
    x = slow.xla()
    threading.Thread(target=x.step, args=(x.handle, [SLEEP]), daemon=True).start()
    while variable("synchronisations").value == 0:
        time.sleep(0.01)
    assert follows_the_host(3) and driver.stand_in_violations() == b""
    os._exit(0)
    """)


def test_a_pure_env_follows_the_host(run):
    run("""
    env = envpool2.make_pure("CartPole-v1")
    twin = envpool2.make("CartPole-v1", num_envs=700, seed=0, autoreset_mode="SameStep")
    actions = np.random.default_rng(0).integers(2, size=(30, 700))
    got = jax.jit(lambda: jax.lax.scan(env.step, env.reset(seed=np.arange(700))[0], actions))()
    twin.reset()
    assert (np.asarray(got[1][0]) == [twin.step(action)[0] for action in actions]).all()
    assert driver.stand_in_violations() == b""
    assert variable("synchronisations").value == variable("calls").value == 31
    """)


def test_driver_errors_arrive_and_missing_waits_show(run):
    run("""
    variable("status").value = 700
    with pytest.raises(errors, match="cuStreamSynchronize failed: CUDA_ERROR_STAND_IN"):
        follows_the_host(3)
    variable("status").value = 0
    assert follows_the_host(3) and driver.stand_in_violations() == b""

    variable("skips_waits").value = 1
    follows_the_host(3)
    assert b"must not change before the upload" in driver.stand_in_violations()
    variable("skips_syncs").value = 1
    with pytest.raises(errors):
        follows_the_host(3)
    os._exit(0)
    """)
