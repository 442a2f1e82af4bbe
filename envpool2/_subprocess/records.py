"""The shared memory: one record for each env. The C++ side is told this layout."""

import enum
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from envpool2._spec.fields import Field, FieldTree


class Command(enum.IntEnum):
    """What the worker is to do with an env."""

    NONE = 0
    STEP = enum.auto()
    RESET = enum.auto()
    RESET_WITH_SEED = enum.auto()


# What a record has before its fields. The pool writes the first three, and the worker the rest.
_HEAD = [
    ("seed", "V16"),
    # The size of a reset's pickled options, which are in a file of their own; 0 for none.
    ("options_bytes", np.int64),
    ("command", np.uint8),
    ("terminated", np.bool_),
    ("truncated", np.bool_),
    ("reward", np.float64),
]
_CACHE_LINE = 64
_MAX_RANK = 8
_INT32 = np.iinfo(np.int32)


class Records:
    def __init__(
        self, observation: spaces.Space, action: spaces.Space, info: Mapping[str, np.dtype]
    ) -> None:
        self.observation = _tree_of(observation, "observation")
        self.action = _tree_of(action, "action")
        self.info_keys = list(info)
        # Each key is followed by whether the env gave it.
        self.info = [
            _field(name, dtype.base, dtype.shape, -np.inf, np.inf)
            for key in info
            for name, dtype in ((key, info[key]), (f"_{key}", np.dtype(bool)))
        ]
        self._groups = {
            "action": [_on_the_wire(field) for field in self.action.fields],
            "observation": self.observation.fields,
            "info": self.info,
        }
        members = [
            (f"{group}{i}", field.dtype, field.shape)
            for group, fields in self._groups.items()
            for i, field in enumerate(fields)
        ]
        packed = np.dtype([*_HEAD, *members], align=True)
        padding = ("padding", np.uint8, (-packed.itemsize % _CACHE_LINE,))
        self.dtype = np.dtype([*_HEAD, *members, padding], align=True)

    def describe(self) -> dict[str, Any]:
        """The layout, as the options that remote_config.cc reads."""
        return {
            "record_bytes": self.dtype.itemsize,
            "head": {name: self._place(name) for name, _ in _HEAD},
            "commands": {command.name: command.value for command in Command},
            "fields": {
                group: [
                    self._place(f"{group}{i}") | _describe(field, is_action=group == "action")
                    for i, field in enumerate(fields)
                ]
                for group, fields in self._groups.items()
            },
        }

    def _place(self, member: str) -> dict[str, int]:
        assert self.dtype.fields is not None
        dtype, offset, *_ = self.dtype.fields[member]
        return {"offset": offset, "bytes": dtype.itemsize}


def _describe(field: Field, is_action: bool) -> dict[str, Any]:
    # Only the bounds of discrete actions matter to the core.
    discrete = is_action and field.discrete
    return {
        "path": field.path,
        "dtype": field.dtype.name,
        "shape": field.shape,
        "discrete": discrete,
        "low": np.ravel(field.low if discrete else -np.inf),
        "high": np.ravel(field.high if discrete else np.inf),
    }


def _tree_of(space: spaces.Space, role: str) -> FieldTree:
    fields: list[Field] = []

    def visit(part: spaces.Space, path: list[str]) -> Any:
        if isinstance(part, spaces.Dict) and part.spaces:
            return {key: visit(inner, [*path, str(key) or "''"]) for key, inner in part.items()}
        if isinstance(part, spaces.Tuple) and part.spaces:
            return tuple(visit(inner, [*path, f"#{i}"]) for i, inner in enumerate(part))
        fields.append(_leaf(part, "/".join(path), role))
        return len(fields) - 1

    indices = visit(space, [])
    return FieldTree(fields, indices)


def _leaf(space: spaces.Space, path: str, role: str) -> Field:
    low: Any
    high: Any
    if isinstance(space, spaces.Box):
        low, high = space.low, space.high
    elif isinstance(space, spaces.Discrete):
        low, high = space.start, space.start + (space.n - 1)
    elif isinstance(space, spaces.MultiDiscrete):
        low, high = space.start, space.start + (space.nvec - 1)
    elif isinstance(space, spaces.MultiBinary):
        low, high = 0, 1
    else:
        raise TypeError(
            f"the {role} space {f'at {path!r} ' if path else ''}is a {type(space).__name__}, "
            f"{space}: from_gymnasium takes Box, Discrete, MultiDiscrete, MultiBinary, and Dict "
            "and Tuple of those. Convert it with a wrapper"
        )
    assert space.dtype is not None and space.shape is not None
    if len(space.shape) > _MAX_RANK or 0 in space.shape or space.dtype.itemsize > 8:
        raise TypeError(
            f"the {role} space {space} must have at least one element, at most {_MAX_RANK} axes "
            "and at most 64 bits an element"
        )
    return _field(path, space.dtype, space.shape, low, high)


def _field(path: str, dtype: np.dtype, shape: tuple[int, ...], low: Any, high: Any) -> Field:
    return Field(path, dtype, shape, np.asarray(low), np.asarray(high), dtype.kind != "f", False)


def _on_the_wire(action: Field) -> Field:
    """The core has actions of three dtypes. The worker converts them to the space's."""
    low, high = action.low, action.high
    dtype = np.promote_types(action.dtype, np.float32)
    if action.discrete:
        dtype = np.dtype(np.int32)
        low, high = (np.clip(each.astype(float), _INT32.min, _INT32.max) for each in (low, high))
    return _field(action.path, dtype, action.shape, low, high)
