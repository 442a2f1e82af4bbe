"""Checks of a call's arguments that the host and XLA share. Values are the core's to check."""

import sys
from typing import Any, Protocol

import numpy as np

from envpool2._spec.fields import Field


class Shaped(Protocol):
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> Any: ...


def to_numpy(value: Any) -> np.ndarray:
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(value, torch.Tensor):
        return (value.float() if value.dtype == torch.bfloat16 else value).numpy(force=True)
    if not hasattr(value, "__dlpack__"):
        return np.asarray(value)
    if hasattr(value, "__array__"):
        try:
            return np.asarray(value)
        except TypeError:  # CuPy's arrays have the method only to refuse.
            if type(value).__module__.startswith("jax"):  # A tracer or a key says why.
                raise
    try:
        return np.from_dlpack(value)
    except (BufferError, RuntimeError):
        # NumPy reads neither bfloat16 nor device memory.
        import jax.dlpack

        return np.asarray(jax.dlpack.from_dlpack(value))


def is_integer(value: object) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


def check_integer(name: str, value: Any, low: int, high: int) -> int:
    if not is_integer(value):
        raise TypeError(f"{name} must be an integer, got {value!r}")
    if not low <= value <= high:
        raise ValueError(f"{name} must be from {low} to {high:,}, got {value}")
    return int(value)


def check_action(action: Shaped, field: Field, rows: tuple[int, ...]) -> None:
    name = f"action {field.path!r}" if field.path else "action"
    expected = (*rows, *field.shape)
    if action.shape != expected:
        raise ValueError(f"{name} has shape {action.shape}, expected {expected}")
    if field.discrete and not _holds(action, "biu"):
        raise TypeError(f"{name} is discrete and must hold integers, got {action.dtype}")
    check_real(name, action)


def check_real(name: str, array: Shaped) -> None:
    # NumPy gives bfloat16 and its like no kind, but can cast them.
    if not (_holds(array, "biuf") or _is_extended_float(array.dtype)):
        raise TypeError(f"{name} must hold real numbers, got {array.dtype}")


def check_state_dtype(states: Shaped) -> None:
    if states.dtype != np.uint8:
        raise TypeError(
            f"state must hold uint8, as get_state gives it, got {states.dtype}. In place of "
            'Gymnasium\'s set_state(qpos, qvel), call set_fields({"qpos": qpos, "qvel": qvel})'
        )


def check_states(states: Shaped, rows: tuple[int, ...], row_bytes: int) -> None:
    """A wrong width is the core's to explain, since it can read the rows."""
    check_state_dtype(states)
    if states.shape[:-1] != rows or not states.shape:
        raise ValueError(f"state has shape {states.shape}, expected {(*rows, row_bytes)}")


def check_env_ids(ids: Shaped) -> None:
    if _holds(ids, "b"):
        raise TypeError("env_id must hold integers, not a mask: pass np.flatnonzero(mask)")
    if not _holds(ids, "iu"):
        raise TypeError(f"env_id must hold integers, got {ids.dtype}")
    if len(ids.shape) != 1:
        raise ValueError(f"env_id must have one axis, got shape {ids.shape}")


def check_mask(name: str, mask: Shaped, rows: tuple[int, ...]) -> None:
    if not _holds(mask, "b"):
        raise TypeError(f"{name} must hold bools, got {mask.dtype}")
    if mask.shape != rows:
        raise ValueError(f"{name} has shape {mask.shape}, expected {rows}")


def _holds(array: Shaped, kinds: str) -> bool:
    return isinstance(array.dtype, np.dtype) and array.dtype.kind in kinds


def _is_extended_float(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind == "V" and np.can_cast(dtype, np.float64)
