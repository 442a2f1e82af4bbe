"""Orders host calls after XLA's, and keeps a dropped pool until its rollouts are over."""

import atexit
import functools
import os
import queue
import threading
import weakref
from typing import Any, NamedTuple

from envpool2 import _core
from envpool2._xla import dispatched

_POLL_SECONDS = 0.05


class _Dropped(NamedTuple):
    issuer: _core.HandleIssuer
    tokens: list[Any]  # of the computations that may still call the pool


_dropped: queue.SimpleQueue[_Dropped | None] = queue.SimpleQueue()
# Global, so that at exit the pools outlast the computations that JAX still waits for.
_awaiting: list[_Dropped | None] = []
_exiting = threading.Event()


class KeepAlive:
    """Makes a pool reachable by handles. The env and each function of `xla()` hold it."""

    def __init__(self, pool: _core.Pool) -> None:
        self.pool = pool
        self.issuer = _core.HandleIssuer(pool)
        self._process = os.getpid()
        _start_reaper()
        weakref.finalize(self, _drop, self.issuer, dispatched.ThreadEffects()).atexit = False

    def wait_for_xla(self) -> None:
        """Waits for the effectful computations that this thread has dispatched.

        Raises the error of one that had to run to its end, for the sake of its other devices.
        """
        # JAX's threads do not exist in a forked child; the pool refuses the call.
        if os.getpid() == self._process:
            dispatched.wait_for_effects()
            self.issuer.raise_deferred()

    def wait_before_close(self) -> None:
        """The same, but it raises nothing, and ends a call that a Python env never answers."""
        if os.getpid() == self._process:
            self.issuer.begin_closing()
            dispatched.wait_for_effects()


def _drop(issuer: _core.HandleIssuer, of_maker: dispatched.ThreadEffects) -> None:
    """A finalizer may run anywhere, even inside JAX, so it only passes the pool on."""
    _dropped.put(_Dropped(issuer, of_maker.tokens() + dispatched.ThreadEffects().tokens()))


@functools.cache
def _start_reaper() -> None:
    reaper = threading.Thread(target=_reap, name="envpool2-reaper", daemon=True)
    reaper.start()
    process = os.getpid()

    @atexit.register
    def stop() -> None:
        if os.getpid() != process:
            return
        _core.begin_exit()
        _exiting.set()
        _dropped.put(None)
        dispatched.wait_at_exit()
        reaper.join()


def _reap() -> None:
    while not _exiting.is_set():
        _awaiting.clear()
        _awaiting.append(_dropped.get())
        while not _dropped.empty():
            _awaiting.append(_dropped.get())
        _wait_until_unused([pool for pool in _awaiting if pool is not None])


def _wait_until_unused(pools: list[_Dropped]) -> None:
    """Any computation under way may use the pools: JAX does not say which does."""
    for pool in pools:
        dispatched.wait_for(pool.tokens)
    # What other threads have dispatched shows only in its results and in its calls.
    awaited = dispatched.unfinished_arrays()
    calls = None
    while not _exiting.wait(_POLL_SECONDS):
        awaited = [array for array in awaited if not dispatched.is_finished(array)]
        before, calls = calls, sum(pool.issuer.calls() for pool in pools)
        if not awaited and calls == before:
            return
