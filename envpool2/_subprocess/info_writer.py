"""Writes the envs' info to their records, and keeps what does not fit there."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from envpool2._subprocess import pickles
from envpool2._subprocess.info_layout import OBJECTS, Keys, as_numbers, cast_exactly, name_of
from envpool2._subprocess.records import Records

_ABSENT = object()
# A same-step autoreset gives two infos before the host fetches either.
_REMAINDERS_KEPT = 2


class InfoWriter:
    def __init__(self, layout: Records, records: np.ndarray) -> None:
        self._layout = layout.info
        columns = layout.columns(records, "info")
        self._numbers = columns.pop() if self._layout.has_remainders else None
        # Dicts like the info's, with a column and its mask in place of each value.
        self._tree: dict[Any, Any] = {}
        for place, column, mask in zip(
            self._layout.types, columns[::2], columns[1::2], strict=True
        ):
            _put(self._tree, place, (column, mask))
        # For each env, its latest remainders by number, pickled.
        self.remainders: list[dict[int, bytes]] = [{} for _ in records]
        # XLA sees only the fields, so a value that does not fit its own would be lost.
        self.fields_must_fit = self._layout.is_declared

    def write(
        self, rows: Any, places: Sequence[int], infos: Sequence[Any], objects: dict[int, Any]
    ) -> None:
        """`objects` has, for each field of the observation that is no array, the envs' values."""
        for info in infos if self._layout.keys else ():
            if not isinstance(info, Mapping):
                raise ValueError(f"the info must be a dict, got {info!r}")
        left: dict[int, dict[Any, Any]] = {}
        self._write_dicts(self._tree, (), rows, infos, left)
        if self._numbers is None:
            return
        for key in self._layout.keys:
            for i, info in enumerate(infos if key not in self._tree else ()):
                if key in info:
                    left.setdefault(i, {})[key] = info[key]
        if self._layout.is_declared:
            left.clear()
        for field, values in objects.items():
            for i, value in enumerate(values):
                _put(left, (i, OBJECTS, field), value)
        self._numbers[rows] = 0
        for i, remainder in left.items():
            self._numbers[places[i]] = self._keep(places[i], remainder)

    def _write_dicts(
        self, tree: dict[Any, Any], outer: Keys, rows: Any, dicts: Sequence[Any], left: Any
    ) -> None:
        for key, node in tree.items():
            place = (*outer, key)
            values = [each.get(key, _ABSENT) for each in dicts]
            if isinstance(node, tuple):
                column, mask = node
                self._write_values(column, mask, place, rows, values, left)
                continue
            for i, value in enumerate(values):
                if not isinstance(value, dict):
                    if value is not _ABSENT:
                        self._leave(left, i, place, value, "a dict")
                    values[i] = {}
                elif not value or not value.keys() <= node.keys():
                    others = {name: value[name] for name in value if name not in node}
                    _put(left, (i, *place), others)
            self._write_dicts(node, place, rows, values, left)

    def _write_values(
        self,
        column: np.ndarray,
        mask: np.ndarray,
        place: Keys,
        rows: Any,
        values: list[Any],
        left: Any,
    ) -> None:
        dtype, shape = column.dtype, column.shape[1:]
        if _are_alike(values):
            if values[0] is _ABSENT:
                column[rows], mask[rows] = 0, False
                return
            batch = self._fitted(values, dtype, (len(values), *shape))
            if batch is not None:
                column[rows], mask[rows] = batch, True
                return
        batch = np.zeros((len(values), *shape), dtype)
        is_given = [False] * len(values)
        for i, value in enumerate(values):
            if value is _ABSENT:
                continue
            if (fitted := self._fitted(value, dtype, shape)) is not None:
                batch[i], is_given[i] = fitted, True
            else:
                self._leave(left, i, place, value, f"{dtype} of shape {shape}")
        column[rows], mask[rows] = batch, is_given

    def _fitted(self, value: Any, dtype: np.dtype, shape: tuple[int, ...]) -> np.ndarray | None:
        array = as_numbers(value)
        if array is None or array.shape != shape:
            return None
        if self._layout.is_declared and dtype.kind == "f":  # The user has chosen this precision.
            with np.errstate(all="ignore"):
                return array.astype(dtype)
        return cast_exactly(array, dtype)

    def _leave(self, left: Any, i: int, place: Keys, value: Any, expected: str) -> None:
        if self.fields_must_fit and value is not None:
            raise ValueError(
                f"{name_of(place)} holds {value!r}, which does not fit {expected}. "
                "Give info_keys as a dict of dtypes that hold all its values"
            )
        _put(left, (i, *place), value)

    def _keep(self, place: int, remainder: dict[Any, Any]) -> int:
        try:
            pickled = pickles.from_worker(remainder)
        except Exception as error:
            names = ("the observation" if key == OBJECTS else name_of((key,)) for key in remainder)
            raise ValueError(f"{' or '.join(names)} does not pickle: {error}") from None
        kept = self.remainders[place]
        number = max(kept, default=0) + 1
        kept[number] = pickled
        kept.pop(number - _REMAINDERS_KEPT, None)
        return number


def _are_alike(values: list[Any]) -> bool:
    """Then making one array of them changes no value."""
    kinds = set(map(type, values))
    if kinds == {np.ndarray}:
        return len({value.dtype for value in values}) == 1
    if kinds == {int}:
        return max(values) < 2**63
    if kinds == {object}:
        return all(value is _ABSENT for value in values)
    return len(kinds) == 1 and issubclass(kinds.pop(), float | bool | np.generic)


def _put(nest: dict[Any, Any], place: Keys, value: Any) -> None:
    for key in place[:-1]:
        nest = nest.setdefault(key, {})
    nest[place[-1]] = value
