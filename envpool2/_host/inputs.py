"""Turns what callers pass on the host into the plain arrays that the core reads."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from envpool2._spec.arguments import check_action, check_env_ids, check_mask, to_numpy
from envpool2._spec.fields import FieldTree
from envpool2._spec.names import unknown_name

_LARGEST_INT64 = np.iinfo(np.int64).max


def action_arrays(action: Any, tree: FieldTree, rows: int) -> list[np.ndarray]:
    arrays = []
    for leaf, field in zip(tree.flatten(action, "action"), tree.fields, strict=True):
        array = to_numpy(leaf)
        if rows == 0 and array.shape[:1] == (0,):
            array = np.empty((0, *field.shape), field.dtype)
        check_action(array, field, (rows,))
        arrays.append(_int64(array) if field.discrete else _plain(array, np.float64))
    return arrays


def env_id_array(env_id: Any) -> np.ndarray | None:
    if env_id is None:
        return None
    ids = to_numpy(env_id)
    if ids.shape == (0,):
        return np.empty(0, np.int64)
    check_env_ids(ids)
    return _int64(ids)


def reset_arguments(
    options: Mapping[str, Any] | None, defaults: dict[str, float], rows: int
) -> tuple[np.ndarray | None, list[float] | None]:
    """The mask, and the values of the task's reset options."""
    if options is None:
        return None, None
    if not isinstance(options, Mapping):
        raise TypeError(f"options must be a dict, got {options!r}")
    mask, values = None, dict(defaults)
    for name, value in options.items():
        if name == "reset_mask":
            given = to_numpy(value)
            check_mask("reset_mask", given, (rows,))
            mask = given.astype(np.uint8)
        elif name in values:
            try:
                values[name] = float(value)
            except (TypeError, ValueError):
                raise ValueError(f"reset option {name} must be a number, got {value!r}") from None
        else:
            raise ValueError(unknown_name("reset option", name, [*defaults, "reset_mask"]))
    return mask, list(values.values())


def _int64(array: np.ndarray) -> np.ndarray:
    if array.dtype.kind == "u" and array.itemsize == 8:
        array = np.minimum(array, _LARGEST_INT64)  # Out of range either way, but not negative.
    return _plain(array, np.int64)


def _plain(array: np.ndarray, dtype: type) -> np.ndarray:
    array = np.ascontiguousarray(array, dtype)
    return array if array.flags.aligned else array.copy()
