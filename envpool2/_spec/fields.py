"""The arrays of an observation or an action, and the dicts and tuples around them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

# Observation, reward, terminated, truncated and info.
StepResult = tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]
# The spaces whose values are each one array of a fixed size.
ARRAY_SPACES = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)


@dataclass(frozen=True, eq=False)
class Field:
    """An ep2_field of the C interface."""

    path: str
    dtype: np.dtype
    shape: tuple[int, ...]
    low: np.ndarray
    high: np.ndarray
    discrete: bool
    step_only: bool

    def space(self) -> spaces.Space:
        if self.discrete:
            low, high = (np.resize(bound, self.shape) for bound in (self.low, self.high))
            start, count = low.astype(np.int64), (high - low + 1).astype(np.int64)
            if self.shape:
                return spaces.MultiDiscrete(count, start=start)
            return spaces.Discrete(int(count), start=int(start))
        # One bound is converted before it is spread, since a frame may have millions of elements.
        low, high = (
            np.full(self.shape, bound[0]) if bound.size == 1 else bound.reshape(self.shape)
            for bound in (self._in_dtype(np.ravel(each)) for each in (self.low, self.high))
        )
        return spaces.Box(low, high, dtype=self.dtype.type)

    def _in_dtype(self, bound: np.ndarray) -> np.ndarray:
        """An integer field's infinite bound is the end of its dtype's range."""
        if self.dtype.kind == "f":
            return bound.astype(self.dtype)
        if self.dtype.kind == "b":
            return np.asarray(bound >= 1)
        limits = np.iinfo(self.dtype)
        too_low, too_high = bound <= limits.min, bound >= limits.max
        converted = np.where(too_low | too_high, 0, bound).astype(self.dtype)
        converted[too_low], converted[too_high] = limits.min, limits.max
        return converted


def fields_of(described: Sequence[tuple[Any, ...]]) -> list[Field]:
    return [Field(*members) for members in described]


class FieldTree:
    """Converts between a nested value and its arrays, in the order of the fields."""

    def __init__(self, fields: list[Field], indices: Any) -> None:
        """`indices` is the nested value, with each field's index in its place."""
        self.fields = fields
        self.is_nested = not isinstance(indices, int)
        self._indices = indices

    @classmethod
    def from_paths(cls, described: Sequence[tuple[Any, ...]]) -> "FieldTree":
        return cls.of_fields(fields_of(described))

    @classmethod
    def of_fields(cls, fields: list[Field]) -> "FieldTree":
        paths = [field.path.split("/") if field.path else [] for field in fields]
        return cls(fields, _arrange([(path, i) for i, path in enumerate(paths)]))

    def with_fields(self, fields: list[Field]) -> "FieldTree":
        return FieldTree(fields, self._indices)

    def nest(self, leaves: Sequence[Any]) -> Any:
        return _fill(self._indices, leaves, dict, tuple)

    def keys_in_field_order(self) -> list[Any]:
        """Of a tree that is a dict. For native tasks, that is the order of the reference."""

        def first(indices: Any) -> int:
            if isinstance(indices, int):
                return indices
            parts = indices.values() if isinstance(indices, dict) else indices
            return min(map(first, parts), default=len(self.fields))

        return sorted(self._indices, key=lambda key: first(self._indices[key]))

    def space(self) -> spaces.Space:
        leaves = [field.space() for field in self.fields]
        return _fill(self._indices, leaves, lambda items: spaces.Dict(dict(items)), spaces.Tuple)

    def flatten(self, value: Any, name: str) -> list[Any]:
        leaves: list[Any] = [None] * len(self.fields)

        def visit(indices: Any, part: Any, where: str) -> None:
            if isinstance(indices, int):
                leaves[indices] = part
            elif isinstance(indices, dict):
                if not isinstance(part, Mapping) or part.keys() != indices.keys():
                    raise ValueError(f"{where} must be a dict with the keys {list(indices)}")
                for key in indices:
                    visit(indices[key], part[key], f"{where}[{key!r}]")
            else:
                if not isinstance(part, tuple | list) or len(part) != len(indices):
                    raise ValueError(f"{where} must be a tuple of length {len(indices)}")
                for i, inner in enumerate(indices):
                    visit(inner, part[i], f"{where}[{i}]")

        visit(self._indices, value, name)
        return leaves


def _arrange(placed: list[tuple[list[str], int]]) -> Any:
    if len(placed) == 1 and not placed[0][0]:
        return placed[0][1]
    groups: dict[str, list[tuple[list[str], int]]] = {}
    for (head, *rest), index in placed:
        groups.setdefault(head, []).append((rest, index))
    if groups and all(head.startswith("#") for head in groups):
        if set(groups) != {f"#{i}" for i in range(len(groups))}:
            raise ValueError(f"the paths of a tuple must count from #0, got {', '.join(groups)}")
        return tuple(_arrange(groups[f"#{i}"]) for i in range(len(groups)))
    # Sorted, as Gymnasium's Dict and jit have their keys.
    return {head: _arrange(groups[head]) for head in sorted(groups)}


def _fill(
    indices: Any, leaves: Sequence[Any], as_dict: Callable[..., Any], as_tuple: Callable[..., Any]
) -> Any:
    if isinstance(indices, int):
        return leaves[indices]
    if isinstance(indices, dict):
        return as_dict([(key, _fill(indices[key], leaves, as_dict, as_tuple)) for key in indices])
    return as_tuple([_fill(inner, leaves, as_dict, as_tuple) for inner in indices])
