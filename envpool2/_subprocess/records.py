"""The shared memory: a record for each env, and then room for the saved state of each.

The C++ side is told this layout.
"""

import enum
import mmap
from typing import Any

import numpy as np

from envpool2._spec.fields import Field
from envpool2._subprocess.info_layout import InfoLayout
from envpool2._subprocess.spaces import SpaceTree, field_of


class Command(enum.IntEnum):
    """What the worker is to do with an env."""

    NONE = 0
    STEP = enum.auto()
    RESET = enum.auto()
    RESET_WITH_SEED = enum.auto()
    SAVE = enum.auto()
    LOAD = enum.auto()
    RESEED = enum.auto()


# The core seeds the first reset of every env. This seed tells the worker to pass None.
NO_SEED = 2**128 - 1

# What a record has before its fields. The pool writes the first three, and the worker the rest.
_HEAD = [
    ("seed", "V16"),
    # The size of a reset's pickled options, which are in a file of their own; 0 for none, and
    # -1 in an autoreset.
    ("options_bytes", np.int64),
    ("command", np.uint8),
    ("terminated", np.bool_),
    ("truncated", np.bool_),
    ("reward", np.float64),
]
_CACHE_LINE = 64
_INT32 = np.iinfo(np.int32)


class Records:
    def __init__(self, observation: SpaceTree, action: SpaceTree, info: InfoLayout) -> None:
        self.observation, self.action, self.info = observation, action, info
        self._groups = {
            "action": [_on_the_wire(field) for field in action.fields],
            "observation": observation.fields,
            "info": info.fields,
        }
        members = [
            (f"{group}{i}", field.dtype, field.shape)
            for group, fields in self._groups.items()
            for i, field in enumerate(fields)
        ]
        packed = np.dtype([*_HEAD, *members], align=True)
        padding = ("padding", np.uint8, (-packed.itemsize % _CACHE_LINE,))
        self.dtype = np.dtype([*_HEAD, *members, padding], align=True)

    def memory_bytes(self, num_envs: int, state_bytes: int) -> int:
        """The room for states takes no memory until it is used."""
        return num_envs * (self.dtype.itemsize + state_bytes)

    def map(self, memory_file: int, num_envs: int) -> tuple[np.ndarray, np.ndarray]:
        """The records, and a row of bytes for each env's state."""
        memory = np.frombuffer(mmap.mmap(memory_file, 0), np.uint8)
        records, states = np.split(memory, [num_envs * self.dtype.itemsize])
        return records.view(self.dtype), states.reshape(num_envs, len(states) // num_envs)

    def columns(self, records: np.ndarray, group: str) -> list[np.ndarray]:
        """A view of the records for each field of "action", "observation" or "info"."""
        return [records[f"{group}{i}"] for i in range(len(self._groups[group]))]

    def signature(self) -> list[Any]:
        """Equal for pools whose records have the same layout."""
        return [
            (group, field.path, field.dtype.name, field.shape)
            for group, fields in self._groups.items()
            for field in fields
        ]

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


def _on_the_wire(action: Field) -> Field:
    """The core has actions of three dtypes. The worker converts them to the space's."""
    low, high = action.low, action.high
    dtype = np.promote_types(action.dtype, np.float32)
    if action.discrete:
        dtype = np.dtype(np.int32)
        low, high = (np.clip(each.astype(float), _INT32.min, _INT32.max) for each in (low, high))
    return field_of(action.path, dtype, action.shape, low, high)
