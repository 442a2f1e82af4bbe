"""The named fields of a task's state. The core says where each lies in a saved row."""

import functools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from envpool2 import _core
from envpool2._spec import params
from envpool2._spec.arguments import Shaped, check_real, to_numpy
from envpool2._spec.fields import Field, FieldTree
from envpool2._spec.names import unknown_name


@dataclass(frozen=True)
class StateField:
    field: Field
    index: int
    access: int

    def check(self, values: Shaped, rows: tuple[int, ...]) -> None:
        """The core checks the bounds."""
        check_real(f"field {self.field.path}", values)
        params.check_shape(f"field {self.field.path}", values, self.field, rows)

    def host_values(self, given: Any, rows: tuple[int, ...]) -> np.ndarray:
        """New values, with a row for each env, in the field's own dtype."""
        values, field = to_numpy(given), self.field
        self.check(values, rows)
        with np.errstate(all="ignore"):
            converted = values.astype(field.dtype)
        if field.dtype.kind != "f" and not np.array_equal(converted, values):
            wrong = values[converted != values].flat[0]
            raise ValueError(
                f"field {field.path} holds {field.dtype}, and {wrong} is not such a value"
            )
        return np.array(np.broadcast_to(converted, (*rows, *field.shape)), order="C")


class StateLayout:
    def __init__(self, task: _core.Task, param_fields: list[Field]) -> None:
        self._param_fields = param_fields
        stored = task.state_fields()
        self._offsets = [(Field(*described), offset) for described, offset, _ in stored]
        named = [(described, access) for described, _, access in stored] + task.computed_fields()
        self._all = [
            StateField(Field(*described), index, access)
            for index, (described, access) in enumerate(named)
        ]
        self.readable = self._with_access(_core.STATE_READABLE)
        self.writable = self._with_access(_core.STATE_WRITABLE)

    def snapshot(self, row: np.ndarray) -> dict[str, Any]:
        """Every field that one row holds, hidden or not, in dicts and tuples as their paths say."""
        return self._tree.nest([_read(row, *each)[()] for each in self._offsets])

    def params(self, row: np.ndarray) -> dict[str, Any]:
        size = params.row_bytes(self._param_fields)
        flat = row[_core.STATE_PARAMS_OFFSET :][:size].copy().view(np.float64)
        return {name: each[0] for name, each in params.by_name(flat, self._param_fields).items()}

    def to_read(self, names: Iterable[str]) -> list[StateField]:
        if isinstance(names, str):
            raise TypeError(f"names must be a list of fields, such as [{names!r}]")
        return [self._find(name) for name in dict.fromkeys(names)]

    def to_write(self, values: Mapping[str, Any]) -> list[StateField]:
        if not isinstance(values, Mapping):
            raise TypeError(f"values must be a dict of arrays by field name, got {values!r}")
        targets = self.to_read(values)
        for name in values:
            if name not in self.writable:
                settable = ", ".join(self.writable) or "none"
                raise ValueError(f"the field {name!r} can only be read. Writable: {settable}.")
        return targets

    def _with_access(self, least: int) -> dict[str, StateField]:
        return {each.field.path: each for each in self._all if each.access >= least}

    def _find(self, name: str) -> StateField:
        if name not in self.readable:
            raise ValueError(unknown_name("field", name, self.readable))
        return self.readable[name]

    @functools.cached_property
    def _tree(self) -> FieldTree:
        return FieldTree.of_fields([field for field, _ in self._offsets])


def _read(row: np.ndarray, field: Field, offset: int) -> np.ndarray:
    size = field.dtype.itemsize * math.prod(field.shape)
    return row[offset : offset + size].copy().view(field.dtype).reshape(field.shape)
