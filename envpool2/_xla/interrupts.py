"""Ends the computations that call envs, once a signal's handler has raised.

`bindings/signals.h` tells how that is noticed.
"""

import functools
import os
import time
from typing import Any

import jax

from envpool2 import _core
from envpool2._xla import dispatched

_MARGIN_SECONDS = 0.05
_STOP_SECONDS = 0.35
_POLL_SECONDS = 0.005
_process: int | None = None


def prepare_for_program() -> None:
    """To be called for each program that is lowered."""
    # An old JAX numbers the launches of a program's copy as it numbered the program's.
    repeats_ids = jax.__version_info__ < (0, 10)
    if repeats_ids and _core.any_condemned() and not dispatched.unfinished_arrays():
        _core.forget_condemned()


def watch_signals() -> None:
    global _process
    _process = os.getpid()
    _core.relay_signals(_wind_down)


def _wind_down(inside_call: bool) -> None:
    """Runs before the handler's exception goes on, so the main thread dispatches nothing new."""
    if os.getpid() != _process:
        return  # JAX's threads do not exist in a forked child.
    _core.interrupt_begun(_core.GRACE_SECONDS)
    if inside_call:
        return
    awaited = dispatched.unfinished_arrays()
    if not awaited and not _core.any_condemned():
        return
    time.sleep(_core.GRACE_SECONDS)
    # This also reaches those that are still queued. It lasts until this function returns.
    _core.interrupt_all()
    deadline = time.monotonic() + _STOP_SECONDS
    while not all(map(dispatched.is_finished, awaited)) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    # A computation has no array if its results were dropped, or the signal cut its dispatch short.
    time.sleep(_MARGIN_SECONDS)
    if late := [array for array in awaited if not dispatched.is_finished(array)]:
        _core.interrupt_queued(functools.partial(_is_behind, late))


def _is_behind(late: list[Any], device: int, devices: int) -> bool:
    """Whether a computation that begins now, on that many devices, was queued with `late`.

    Each CPU device begins its computations in order, so a later one finds this device's part of
    these finished, although another device may still be at work on its own.
    """
    late[:] = [array for array in late if not dispatched.is_finished(array)]
    if not late:
        _core.interrupt_queued(None)
    parts = [
        shard.data
        for shards in (array.addressable_shards for array in late)
        for shard in shards
        if len(shards) == devices
        and shard.device.platform == "cpu"
        and device in (shard.device.id, shard.device.local_hardware_id)
    ]
    if not all(map(dispatched.is_finished, parts)):
        time.sleep(_MARGIN_SECONDS)  # The one before may not yet have marked its results.
    return not all(map(dispatched.is_finished, parts))
