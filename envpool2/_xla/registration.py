"""Gives XLA the handlers of the custom calls."""

import functools
import os
import shlex

import jax

from envpool2 import _core


def choose_callback() -> bool:
    """Whether calls are to go through a host callback. If not, XLA gets the handlers now."""
    if os.environ.get("ENVPOOL2_HOST_CALLBACK") == "1":
        return True
    _register_handlers()
    return False


@functools.cache
def _register_handlers() -> None:
    """XLA accepts each version of its FFI for a limited time, and then refuses its handlers."""
    # Until the backends start, JAX only queues handlers, and a refusal would then fail all of JAX.
    jax.devices()
    try:
        for name, operation in _core.Operation.__members__.items():
            target = f"envpool2_{name}"
            jax.ffi.register_ffi_target(target, _core.cpu_handler(operation), platform="cpu")
            jax.ffi.register_ffi_target(target, _core.cuda_handler(operation), platform="CUDA")
    except RuntimeError as error:
        if "API version" not in str(error):
            raise
        raise ImportError(
            f"JAX {jax.__version__} refuses the version of XLA's interface that this envpool2 was "
            "built for. Build envpool2 again on this JAX's own headers, by installing it with "
            f"ENVPOOL2_XLA_HEADERS={shlex.quote(jax.ffi.include_dir())}, or go back to the JAX "
            "that you had. Until then, ENVPOOL2_HOST_CALLBACK=1 steps the envs through Python, "
            f"which is slower. XLA said: {error}"
        ) from error
