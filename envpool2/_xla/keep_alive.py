"""Orders host calls after XLA's, and keeps a dropped pool until its rollouts are over."""

import atexit
import contextlib
import functools
import os
import queue
import threading
import weakref
from typing import Any

import jax

from envpool2 import _core

_POLL_SECONDS = 0.05
_dropped: queue.SimpleQueue[_core.HandleIssuer | None] = queue.SimpleQueue()
# Global, so that at exit the pools outlast the computations that JAX still waits for.
_awaiting: list[_core.HandleIssuer | None] = []
_exiting = threading.Event()


class KeepAlive:
    """Makes a pool reachable by handles. The env and each function of `xla()` hold it."""

    def __init__(self, pool: _core.Pool) -> None:
        self.pool = pool
        self.issuer = _core.HandleIssuer(pool)
        self._process = os.getpid()
        _start_reaper()
        # A finalizer may run anywhere, even inside JAX, so it only passes the pool on.
        weakref.finalize(self, _dropped.put, self.issuer).atexit = False

    def wait_for_xla(self) -> None:
        """Waits for the effectful computations that this thread has dispatched."""
        if os.getpid() != self._process:
            return  # JAX's threads do not exist in a forked child; the pool refuses the call.
        try:
            jax.effects_barrier()
        except (jax.errors.JaxRuntimeError, ValueError):
            # A computation failed, which its results report. The barrier stopped at it.
            for array in _unfinished_arrays():
                with contextlib.suppress(RuntimeError, ValueError):
                    array.block_until_ready()


@functools.cache
def _start_reaper() -> None:
    reaper = threading.Thread(target=_reap, name="envpool2-reaper", daemon=True)
    reaper.start()

    @atexit.register
    def stop() -> None:
        _exiting.set()
        _dropped.put(None)
        reaper.join()


def _reap() -> None:
    while not _exiting.is_set():
        _awaiting.clear()
        _awaiting.append(_dropped.get())
        while not _dropped.empty():
            _awaiting.append(_dropped.get())
        _wait_until_unused([issuer for issuer in _awaiting if issuer is not None])


def _wait_until_unused(issuers: list[_core.HandleIssuer]) -> None:
    """Any computation under way may use the pools: JAX does not say which does."""
    awaited = _unfinished_arrays()
    calls = None
    while not _exiting.wait(_POLL_SECONDS):
        if any(array.is_deleted() for array in awaited):
            awaited = _unfinished_arrays()  # Donated to a computation that goes on from it.
        awaited = [array for array in awaited if not _is_finished(array)]
        # The count covers a rollout whose results nobody kept.
        before, calls = calls, sum(issuer.calls() for issuer in issuers)
        if not awaited and calls == before:
            return


def _unfinished_arrays() -> list[jax.Array]:
    arrays = jax.live_arrays()
    if jax.default_backend() != "cpu":
        with contextlib.suppress(RuntimeError):  # JAX_PLATFORMS may leave the CPU out.
            arrays += jax.live_arrays("cpu")
    return [array for array in arrays if not _is_finished(array)]


def _is_finished(array: Any) -> bool:
    try:
        return array.is_ready()
    except (RuntimeError, ValueError):
        return True
