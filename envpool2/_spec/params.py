"""Per-env parameters: the checks of names and shapes, and the core's flat rows."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from envpool2._spec.arguments import Shaped, check_real, to_numpy
from envpool2._spec.fields import Field
from envpool2._spec.names import unknown_name


def in_field_order(given: Any, fields: Sequence[Field]) -> list[Any]:
    """A value for each field, or None where there is none."""
    if not isinstance(given, Mapping):
        raise TypeError(f"params must be a dict of values by name, got {given!r}")
    names = [field.path for field in fields]
    for name, value in given.items():
        if name not in names:
            raise ValueError(unknown_name("parameter", name, names))
        if value is None:
            raise TypeError(f"parameter {name} must hold real numbers, got None")
    return [given.get(name) for name in names]


def check_values(values: Shaped, field: Field, rows: tuple[int, ...]) -> None:
    name = f"parameter {field.path}"
    check_real(name, values)
    check_shape(name, values, field, rows)


def check_shape(name: str, values: Shaped, field: Field, rows: tuple[int, ...]) -> None:
    if values.shape not in (field.shape, (*rows, *field.shape)):
        raise ValueError(
            f"{name} has shape {values.shape}, expected {(*rows, *field.shape)}, "
            f"or {field.shape} for the same value in every env"
        )


def host_values(given: Any, field: Field, rows: tuple[int, ...]) -> np.ndarray:
    values = to_numpy(given)
    check_values(values, field, rows)
    return np.array(np.broadcast_to(values, (*rows, *field.shape)), np.float64, order="C")


def host_arrays(given: Any, fields: Sequence[Field], rows: int) -> list[np.ndarray | None]:
    return [
        None if value is None else host_values(value, field, (rows,))
        for value, field in zip(in_field_order(given, fields), fields, strict=True)
    ]


def row_bytes(fields: Sequence[Field]) -> int:
    """Of one env's parameters, which the core keeps as float64."""
    return 8 * sum(math.prod(field.shape) for field in fields)


def by_name(flat: np.ndarray, fields: Sequence[Field]) -> dict[str, np.ndarray]:
    if not fields:
        return {}
    ends = np.cumsum([math.prod(field.shape) for field in fields])
    columns = np.split(flat.reshape(-1, ends[-1]), ends[:-1], axis=1)
    return {
        field.path: column.reshape(len(column), *field.shape).copy()
        for field, column in zip(fields, columns, strict=True)
    }
