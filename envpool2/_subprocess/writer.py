"""Checks what envs return, and writes it to their records."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from envpool2._spec.fields import Field
from envpool2._subprocess.records import Records


class Writer:
    def __init__(self, layout: Records, records: np.ndarray) -> None:
        self._layout = layout
        self._reward = records["reward"]
        self._terminated, self._truncated = records["terminated"], records["truncated"]
        self._observation = [
            _FieldWriter(f"the observation {field.path}".strip(), field, records[f"observation{i}"])
            for i, field in enumerate(layout.observation.fields)
        ]
        self._info = [
            (key, _FieldWriter(f"info[{key!r}]", layout.info[2 * i], records[f"info{2 * i}"]))
            for i, key in enumerate(layout.info_keys)
        ]
        self._has_info = [records[f"info{2 * i + 1}"] for i in range(len(self._info))]

    def write(self, places: Sequence[int], results: Sequence[Any]) -> None:
        """Takes the five values of a step for each env. Raises if any of them is unfit."""
        # Calls come in ascending places, so all of them need no index.
        rows = slice(None) if len(places) == len(self._reward) else np.array(places)
        if set(map(len, results)) != {5}:
            raise ValueError("step must return (obs, reward, terminated, truncated, info)")
        observations, rewards, terminated, truncated, infos = zip(*results, strict=True)
        tree = self._layout.observation
        leaves = (
            zip(*(tree.flatten(obs, "the observation") for obs in observations), strict=True)
            if tree.is_nested
            else [observations]
        )
        for writer, values in zip(self._observation, leaves, strict=True):
            writer.write(rows, values)
        self._reward[rows] = list(map(float, rewards))
        self._terminated[rows] = list(map(bool, terminated))
        self._truncated[rows] = list(map(bool, truncated))
        for (key, writer), has_key in zip(self._info, self._has_info, strict=True):
            has_key[rows] = [key in info for info in infos]
            writer.write(rows, [info.get(key, writer.zero) for info in infos])


class _FieldWriter:
    def __init__(self, name: str, field: Field, values: np.ndarray) -> None:
        self.zero = np.zeros(field.shape, field.dtype)
        self._name = name
        self._field = field
        self._values = values
        self._is_info = name.startswith("info")
        # Then the dtype alone proves the bounds, as for the pixels of an image.
        self._spans_dtype = self._is_info or (
            field.dtype.kind in "iu"
            and (field.low == np.iinfo(field.dtype).min).all()
            and (field.high == np.iinfo(field.dtype).max).all()
        )

    def write(self, rows: np.ndarray | slice, values: Sequence[Any]) -> None:
        field = self._field
        given = np.array(values)
        if given.shape[1:] != field.shape:
            raise ValueError(f"{self._name} has shape {given.shape[1:]}, expected {field.shape}")
        cast = given if given.dtype == field.dtype else self._cast(given)
        if not self._spans_dtype:
            inside = (cast >= field.low) & (cast <= field.high)
            if np.count_nonzero(inside) < inside.size:
                at = np.unravel_index(inside.argmin(), inside.shape)
                low, high = (np.broadcast_to(b, cast.shape)[at] for b in (field.low, field.high))
                raise ValueError(
                    f"{self._name} holds {cast[at]}, outside its space, which goes from {low} to "
                    f"{high} there. If that is intended, widen the env's observation_space"
                )
        self._values[rows] = cast

    def _cast(self, given: np.ndarray) -> np.ndarray:
        dtype = self._field.dtype
        if given.dtype.kind in "biuf":
            with np.errstate(all="ignore"):
                cast = given.astype(dtype)
            if dtype.kind == "f" or (cast == given).all():
                return cast
        hint = ". Give info_keys as a dict of dtypes" if self._is_info else ""
        raise ValueError(f"{self._name} holds {given[0]!r}, which does not fit {dtype}{hint}")
