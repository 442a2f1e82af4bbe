"""Puts the info of host calls into the form that Gymnasium's vector envs give."""

from typing import Any

import numpy as np

from envpool2._subprocess.info_layout import Keys, as_numbers, cast_exactly


def nest_with_masks(info: dict[Any, Any], nested_keys: dict[str, Keys]) -> None:
    """Moves nested values to their dicts. A dict's mask has the envs that gave any of them."""
    for path, (*outer, last) in nested_keys.items():
        if path not in info:
            continue
        values, mask = info.pop(path), info.pop(f"_{path}")
        inner = info
        for key in outer:
            inner[f"_{key}"] = inner.get(f"_{key}", False) | mask
            inner = inner.setdefault(key, {})
        inner[last], inner[f"_{last}"] = values, mask


def add_row(batch: dict[Any, Any], info: dict[Any, Any], row: int, rows: int) -> None:
    """Adds the info of one env. An array gets a wider dtype where a value needs that."""
    for key, value in info.items():
        column = batch.get(key)
        mask = batch.setdefault(f"_{key}", np.zeros(rows, bool))
        if isinstance(value, dict) and not isinstance(column, np.ndarray):
            add_row(batch.setdefault(key, {}), value, row, rows)
        else:
            batch[key] = _as_numbers(column, value, row, rows)
            if batch[key] is None:
                batch[key] = _as_objects(column, mask)
                batch[key][row] = value
        mask[row] = True


def row_of(batch: dict[Any, Any], row: int) -> dict[Any, Any]:
    """The inverse of `add_row`."""
    return {
        key: row_of(column, row) if isinstance(column, dict) else column[row]
        for key, column in batch.items()
        if f"_{key}" in batch and batch[f"_{key}"][row]
    }


def _as_numbers(column: Any, value: Any, row: int, rows: int) -> np.ndarray | None:
    """The column with the value in it, or None if no array of numbers holds both exactly."""
    array = as_numbers(value) if isinstance(value, int | float | np.generic | np.ndarray) else None
    if array is None or isinstance(column, dict):
        return None
    if column is None:
        column = np.zeros((rows, *array.shape), array.dtype)
    if column.dtype == object or column.shape[1:] != array.shape:
        return None
    dtype = np.result_type(column, array)
    column, array = cast_exactly(column, dtype), cast_exactly(array, dtype)
    if column is None or array is None:
        return None
    column[row] = array
    return column


def _as_objects(column: Any, mask: np.ndarray) -> np.ndarray:
    if isinstance(column, np.ndarray) and column.dtype == object:
        return column
    objects = np.full(len(mask), None, object)
    for row in np.flatnonzero(mask).tolist():
        objects[row] = row_of(column, row) if isinstance(column, dict) else column[row]
    return objects
