"""Writes what envs return to their records. It takes whatever Gymnasium's vector envs take."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from envpool2 import _core
from envpool2._subprocess.info_layout import cast_exactly
from envpool2._subprocess.info_writer import InfoWriter
from envpool2._subprocess.records import Records
from envpool2._subprocess.spaces import Leaf, encode_texts


class Writer:
    def __init__(
        self, layout: Records, records: np.ndarray, warn: Callable[[str], None] | None
    ) -> None:
        """`warn` is told of the first observation outside its space. Without it, each raises."""
        self._warn = warn
        self._checks_bounds = True
        self._reward = records["reward"]
        self._terminated, self._truncated = records["terminated"], records["truncated"]
        columns = layout.columns(records, "observation")
        leaves = layout.observation.leaves
        writers = [*map(_LeafWriter, leaves, columns)]
        self._leaves = [writers[i] for i, leaf in enumerate(leaves) if not leaf.is_object]
        self._objects = {i: writers[i] for i, leaf in enumerate(leaves) if leaf.is_object}
        self.info = InfoWriter(layout, records)
        self._has_info = bool(layout.info.fields)
        self._plain: _core.PlainResults | None = None
        if not any(leaf.is_text for leaf in leaves):
            described = [leaf.describe() for leaf in self._leaves]
            self._plain = _core.PlainResults(
                described, self._reward, self._terminated, self._truncated
            )

    def write(self, places: list[int], results: list[Any]) -> None:
        """Takes the five values of a step for each env. Raises if any of them is unfit."""
        is_written = self._plain and self._plain.write(places, results, self._checks_bounds)
        if is_written and not self._has_info:
            return
        # Places ascend, so all of them need no index.
        rows = slice(None) if len(places) == len(self._reward) else np.array(places)
        try:
            observations, rewards, terminated, truncated, infos = zip(*results, strict=True)
        except (TypeError, ValueError):
            raise ValueError(
                "step must return (obs, reward, terminated, truncated, info)"
            ) from None
        if not is_written:
            for leaf in self._leaves:
                if fault := leaf.write(rows, observations, self._checks_bounds):
                    self._report_outside(fault)
            _write_scalars(self._reward, rows, rewards, "the reward")
            _write_scalars(self._terminated, rows, terminated, "terminated")
            _write_scalars(self._truncated, rows, truncated, "truncated")
        if self._has_info:
            objects = {i: leaf.pick(observations) for i, leaf in self._objects.items()}
            self.info.write(rows, places, infos, objects)

    def _report_outside(self, fault: str) -> None:
        if self._warn is None:
            raise ValueError(f"{fault}. If that is intended, widen the env's observation_space")
        self._warn(f"{fault}. Such values are passed on; strict=True makes them errors")
        self._checks_bounds = False


def _write_scalars(column: np.ndarray, rows: Any, values: Sequence[Any], name: str) -> None:
    try:
        column[rows] = np.fromiter(values, column.dtype, len(values))
    except (TypeError, ValueError):
        column[rows] = [_scalar(value, column.dtype, name) for value in values]


def _scalar(value: Any, dtype: np.dtype, name: str) -> Any:
    try:
        return np.asarray(value, dtype).item()
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be one number, got {value!r}") from None


class _LeafWriter:
    def __init__(self, leaf: Leaf, column: np.ndarray) -> None:
        self._leaf, self._field, self._column = leaf, leaf.field, column
        self._name = "the observation" + "".join(f"[{key!r}]" for key in leaf.keys)
        field = leaf.field
        # Then the dtype alone proves the bounds, as for the pixels of an image.
        self._spans_dtype = (
            field.dtype.kind in "iu"
            and (field.low == np.iinfo(field.dtype).min).all()
            and (field.high == np.iinfo(field.dtype).max).all()
        )

    def describe(self) -> tuple[tuple[Any, ...], np.ndarray, np.ndarray | None]:
        """As `PlainResults` takes it."""
        field, bounds = self._field, None
        if not self._spans_dtype:
            bounds = np.empty((2, *field.shape), field.dtype)
            bounds[0], bounds[1] = field.low, field.high
        return tuple(self._leaf.keys), self._column, bounds

    def write(self, rows: Any, observations: Sequence[Any], checks_bounds: bool) -> str | None:
        """Gives a sentence on the first value that is outside its space."""
        values = self.pick(observations)
        field = self._field
        if self._leaf.is_text:
            self._column[rows] = encode_texts(values, field.shape[0], self._name)
            return self._text_outside(values) if checks_bounds else None
        batch, fault = self._stack(values), None
        if batch is None:
            batch, fault = self._convert(values)
        self._column[rows] = batch
        return (fault or self._number_outside(batch)) if checks_bounds else None

    def pick(self, values: Sequence[Any]) -> Sequence[Any]:
        """Any container that can be indexed will do, and what else it holds is left out."""
        try:
            for key in self._leaf.keys:
                values = [value[key] for value in values]
        except (LookupError, TypeError):
            raise ValueError(f"{self._name} is missing: got {values[0]!r}") from None
        return values

    def _stack(self, values: Sequence[Any]) -> np.ndarray | None:
        """The quick way, for values of the right shape that the space's dtype holds."""
        dtype = self._field.dtype
        try:
            given = np.array(values)
        except (TypeError, ValueError, RuntimeError):
            return None
        if given.shape != (len(values), *self._field.shape) or given.dtype.kind not in "biuf":
            return None
        if given.dtype == dtype:
            return given
        if dtype.kind == "f":
            with np.errstate(over="ignore"):
                return given.astype(dtype)
        return None if given.dtype.kind == "f" else cast_exactly(given, dtype)

    def _convert(self, values: Sequence[Any]) -> tuple[np.ndarray, str | None]:
        """Env by env, since one array of different dtypes could round them."""
        field = self._field
        batch, fault = np.empty((len(values), *field.shape), field.dtype), None
        for i, value in enumerate(values):
            given = self._numbers(value)
            if given.size != batch[i].size:
                raise ValueError(f"{self._name} has shape {given.shape}, expected {field.shape}")
            given = given.reshape(field.shape)
            with np.errstate(all="ignore"):
                batch[i] = given.astype(field.dtype)
            if field.dtype.kind != "f" and (changed := batch[i] != given).any():
                fault = (
                    f"{self._name} holds {given[changed][0]}, outside its space, "
                    f"whose dtype {field.dtype} makes it {np.asarray(batch[i])[changed][0]}"
                )
        return batch, fault

    def _numbers(self, value: Any) -> np.ndarray:
        try:
            given = np.asarray(value)
            if given.dtype.kind in "OV" and not any(each is None for each in given.flat):
                given = given.astype(self._field.dtype)
        except (TypeError, ValueError, OverflowError, RuntimeError):
            given = np.array(None)
        if given.dtype.kind not in "biuf":
            raise ValueError(
                f"{self._name} holds {value!r}, which does not fit {self._field.dtype}"
            )
        return given

    def _number_outside(self, batch: np.ndarray) -> str | None:
        if self._spans_dtype:
            return None
        field = self._field
        inside = (batch >= field.low) & (batch <= field.high)
        if np.count_nonzero(inside) == inside.size:
            return None
        at = np.unravel_index(inside.argmin(), inside.shape)
        low, high = (np.broadcast_to(bound, batch.shape)[at] for bound in (field.low, field.high))
        return (
            f"{self._name} holds {batch[at]}, outside its space, "
            f"which goes from {low} to {high} there"
        )

    def _text_outside(self, texts: Sequence[Any]) -> str | None:
        """Other spaces of strings are slow to ask, and often wrong about their own values."""
        space = self._leaf.space
        for text in texts if isinstance(space, spaces.Text) else ():
            if text not in space:
                return f"{self._name} holds {text!r}, outside its space"
        return None
