"""Reads saved rows by name. The core says where each field lies."""

import functools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from envpool2 import _core
from envpool2._spec import params
from envpool2._spec.arguments import check_real, to_numpy
from envpool2._spec.fields import Field, FieldTree
from envpool2._spec.names import unknown_name


@dataclass(frozen=True)
class StateField:
    field: Field
    index: int
    offset: int
    access: int

    def read(self, rows: np.ndarray) -> np.ndarray:
        """A copy of the field in one row, or in each of several."""
        size = self.field.dtype.itemsize * math.prod(self.field.shape)
        values = rows[..., self.offset : self.offset + size].copy().view(self.field.dtype)
        return values.reshape((*rows.shape[:-1], *self.field.shape))


class StateLayout:
    def __init__(self, task: _core.Task, param_fields: list[Field]) -> None:
        self._param_fields = param_fields
        self._all = [
            StateField(Field(*described), index, offset, access)
            for index, (described, offset, access) in enumerate(task.state_fields())
        ]
        self.readable = self._with_access(_core.STATE_READABLE)
        self.writable = self._with_access(_core.STATE_WRITABLE)

    def snapshot(self, row: np.ndarray) -> dict[str, Any]:
        """Every named field of one row, hidden or not, in dicts and tuples as their paths say."""
        return self._tree.nest([each.read(row)[()] for each in self._all])

    def params(self, row: np.ndarray) -> dict[str, Any]:
        size = 8 * sum(math.prod(field.shape) for field in self._param_fields)
        flat = row[_core.STATE_PARAMS_OFFSET :][:size].copy().view(np.float64)
        return {name: each[0] for name, each in params.by_name(flat, self._param_fields).items()}

    def to_read(self, names: Iterable[str]) -> list[StateField]:
        if isinstance(names, str):
            raise TypeError(f"names must be a list of fields, such as [{names!r}]")
        return [self._find(name) for name in names]

    def to_write(self, values: Mapping[str, Any], rows: int) -> dict[int, np.ndarray]:
        """The values by the index of their field, as the core takes them. It checks bounds."""
        if not isinstance(values, Mapping):
            raise TypeError(f"values must be a dict of arrays by field name, got {values!r}")
        arrays = {}
        for name, given in values.items():
            target = self._find(name)
            if name not in self.writable:
                settable = ", ".join(self.writable) or "none"
                raise ValueError(f"the field {name!r} can only be read. Writable: {settable}.")
            arrays[target.index] = _converted(to_numpy(given), target.field, rows)
        return arrays

    def _with_access(self, least: int) -> dict[str, StateField]:
        return {each.field.path: each for each in self._all if each.access >= least}

    def _find(self, name: str) -> StateField:
        if name not in self.readable:
            raise ValueError(unknown_name("field", name, self.readable))
        return self.readable[name]

    @functools.cached_property
    def _tree(self) -> FieldTree:
        return FieldTree.of_fields([each.field for each in self._all])


def _converted(values: np.ndarray, field: Field, rows: int) -> np.ndarray:
    name = f"field {field.path}"
    check_real(name, values)
    params.check_shape(name, values, field, (rows,))
    with np.errstate(all="ignore"):
        converted = values.astype(field.dtype)
    if field.dtype.kind != "f" and not np.array_equal(converted, values):
        wrong = values[converted != values].flat[0]
        raise ValueError(f"{name} holds {field.dtype}, and {wrong} is not such a value")
    return np.array(np.broadcast_to(converted, (rows, *field.shape)), order="C")
