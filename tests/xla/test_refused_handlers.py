"""A JAX that no longer accepts the version of the FFI that the handlers were built on."""

from support import run_script

# XLA asks a handler for its version when it is registered. This one claims that of the far future.
WITH_A_REFUSED_HANDLER = """
    import ctypes, jax, pytest
    from envpool2 import _core

    def pointer_at(address):
        return ctypes.c_void_p.from_address(address).value

    @ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)
    def handler(frame):
        metadata = pointer_at(pointer_at(frame + 8) + 24)
        ctypes.c_int.from_address(metadata + 24).value = 99

    _core.cpu_handler = lambda operation: jax.ffi.pycapsule(handler)
    env = envpool2.make("CartPole-v1")
"""


def test_the_error_says_what_to_do_and_the_callback_still_works():
    run_script(
        WITH_A_REFUSED_HANDLER
        + """
    for start in (env.xla, lambda: envpool2.make_pure("CartPole-v1")):
        with pytest.raises(ImportError, match="refuses.*ENVPOOL2_XLA_HEADERS=.*jaxlib.include"):
            start()

    os.environ["ENVPOOL2_HOST_CALLBACK"] = "1"
    x = env.xla()
    assert (jax.jit(x.reset)(x.handle, 3)[1][0] == env.reset(seed=3)[0]).all()
    """
    )
