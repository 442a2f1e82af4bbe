"""What can be told of the computations that JAX has under way."""

import contextlib
from typing import Any

import jax

# `jax.effects_barrier` waits for these, but only on their own thread, and only up to the first
# that has failed. There is no public way to the rest.
from jax._src.dispatch import runtime_tokens

# Which of them a failed computation raises depends on JAX's version and on its dispatch.
_FAILURE = RuntimeError, ValueError


class ThreadEffects:
    """The computations with effects of the thread that made this object."""

    def __init__(self) -> None:
        self._state = vars(runtime_tokens)

    def tokens(self) -> list[Any]:
        """One for each device's last computation so far. Any thread may ask."""
        return list(self._state["output_runtime_tokens"].values())


def wait_for(tokens: list[Any]) -> list[Exception]:
    """Returns the errors of the computations that have failed."""
    errors: list[Exception] = []
    for token in tokens:
        try:
            token.block_until_ready()
        except _FAILURE as error:
            errors.append(error)
    return errors


def wait_for_effects() -> None:
    """Waits for this thread's computations. Their results and the log tell of a failure."""
    try:
        jax.effects_barrier()
    except _FAILURE:
        wait_for(ThreadEffects().tokens())
        runtime_tokens.clear()  # Or every later barrier would raise again.


def wait_at_exit() -> None:
    """Keeps JAX from printing an error of ours that the user has already been told of."""
    errors = wait_for(ThreadEffects().tokens())
    if errors and all("envpool2: " in str(error) for error in errors):
        wait_for_effects()


def unfinished_arrays() -> list[jax.Array]:
    arrays = jax.live_arrays()
    if jax.default_backend() != "cpu":
        with contextlib.suppress(RuntimeError):  # JAX_PLATFORMS may leave the CPU out.
            arrays += jax.live_arrays("cpu")
    return [array for array in arrays if not is_finished(array)]


def is_finished(array: Any) -> bool:
    """Also true of an array that has been donated."""
    try:
        return array.is_deleted() or array.is_ready()
    except _FAILURE:
        return True
