"""Gymnasium's spaces as arrays of fixed size. Text becomes UTF-8, padded with zeros."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from envpool2._spec.fields import ARRAY_SPACES, Field, FieldTree

MAX_RANK = 8
# A space of missions does not say how long they get. BabyAI's stay below this.
_LEAST_TEXT_BYTES = 512
# A Text may give a huge length to say that it has no limit.
_MOST_TEXT_BYTES = 2**20


@dataclass(frozen=True)
class Leaf:
    """A part of a space that is neither a Dict nor a Tuple."""

    keys: tuple[Any, ...]
    space: spaces.Space
    field: Field
    is_text: bool
    # Its values are no arrays of one size, as for a Graph. They reach the host beside the info,
    # and the field is a placeholder.
    is_object: bool


class SpaceTree(FieldTree):
    """The fields of a space. `role` is "observation" or "action"."""

    def __init__(self, space: spaces.Space, role: str, text_bytes: int | None) -> None:
        self.leaves: list[Leaf] = []
        self._role, self._text_bytes = role, text_bytes
        indices, self.carried_space = self._visit(space, (), [])
        if not self.leaves:
            raise TypeError(f"the {role} space {space} holds nothing")
        super().__init__([leaf.field for leaf in self.leaves], indices)

    @property
    def object_spaces(self) -> list[spaces.Space]:
        return [leaf.space for leaf in self.leaves if leaf.is_object]

    def with_objects(self, value: Any, objects: dict[int, Any]) -> Any:
        """Replaces placeholders, which `objects` names by the index of their field."""
        parts = super().flatten(value, self._role)
        return self.nest([objects.get(i, part) for i, part in enumerate(parts)])

    def with_fields(self, fields: list[Field]) -> "SpaceTree":
        changed = copy.copy(self)
        changed.fields = fields
        return changed

    def flatten(self, value: Any, name: str) -> list[Any]:
        """A batch of text may also be a sequence of strings."""
        parts = super().flatten(value, name)
        for i, leaf in enumerate(self.leaves):
            is_sequence = isinstance(parts[i], tuple | list | np.ndarray) and len(parts[i])
            if leaf.is_text and is_sequence and isinstance(parts[i][0], str):
                parts[i] = encode_texts(parts[i], leaf.field.shape[0], name)
        return parts

    def _visit(self, space: Any, keys: tuple[Any, ...], path: list[str]) -> tuple[Any, Any]:
        """The indices of the space's fields, and the space with a Box in place of each text."""
        first = len(self.leaves)
        indices: Any
        if isinstance(space, spaces.Dict):
            parts = {
                key: self._visit(part, (*keys, key), [*path, _path_of(key)])
                for key, part in space.items()
            }
            indices = {key: index for key, (index, _) in parts.items()}
            carried: Any = spaces.Dict([(key, part) for key, (_, part) in parts.items()])
        elif isinstance(space, spaces.Tuple):
            items = [
                self._visit(each, (*keys, i), [*path, f"#{i}"]) for i, each in enumerate(space)
            ]
            indices = tuple(index for index, _ in items)
            carried = spaces.Tuple(part for _, part in items)
        elif not isinstance(space, spaces.Space):
            raise TypeError(f"the {self._role} space has {space!r}, which is no gymnasium.Space")
        else:
            is_text = _is_text(space)
            carried = self._box_for_text(space) if is_text else space
            is_object = self._role == "observation" and not isinstance(carried, ARRAY_SPACES)
            field = self._field_of(spaces.MultiBinary(1) if is_object else carried, "/".join(path))
            self.leaves.append(Leaf(keys, space, field, is_text, is_object))
            indices = first
        return indices, carried if any(leaf.is_text for leaf in self.leaves[first:]) else space

    def _box_for_text(self, space: spaces.Space) -> spaces.Box:
        longest = 4 * int(getattr(space, "max_length", 0) or 0)
        size = self._text_bytes or min(max(longest, _LEAST_TEXT_BYTES), _MOST_TEXT_BYTES)
        return spaces.Box(0, 255, (size,), np.uint8)

    def _field_of(self, space: spaces.Space, path: str) -> Field:
        name = f"the {self._role} space{f' at {path!r}' if path else ''}"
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
                f"{name} is a {type(space).__name__}, {space}, whose values are no arrays of one "
                "size: an action may be Box, Discrete, MultiDiscrete, MultiBinary, text, and "
                "Dict and Tuple of those. Convert it with a wrapper"
            )
        assert space.dtype is not None and space.shape is not None
        if len(space.shape) > MAX_RANK or space.dtype.itemsize > 8:
            raise TypeError(f"{name}, {space}, has over {MAX_RANK} axes or over 64 bits an element")
        if self._role == "action" and 0 in space.shape:
            raise TypeError(f"{name}, {space}, has no element")
        return field_of(path, space.dtype, space.shape, low, high)


def field_of(
    path: str, dtype: np.dtype, shape: tuple[int, ...], low: Any = -np.inf, high: Any = np.inf
) -> Field:
    return Field(path, dtype, shape, np.asarray(low), np.asarray(high), dtype.kind != "f", False)


def encode_texts(texts: Sequence[Any], size: int, name: str) -> np.ndarray:
    rows = []
    for text in texts:
        if not isinstance(text, str | bytes):
            raise ValueError(f"{name} must be a string, got {text!r}")
        data = text.encode(errors="surrogatepass") if isinstance(text, str) else text
        if len(data) > size:
            raise ValueError(
                f"{name} is a text of {len(data)} bytes, and there is room for {size}: "
                "give from_gymnasium a larger text_bytes"
            )
        rows.append(data.ljust(size, b"\0"))
    return np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), size)


def decode_text(padded: np.ndarray) -> str:
    return padded.tobytes().rstrip(b"\0").decode(errors="replace")


def _path_of(key: Any) -> str:
    """A name that no other key of a Dict has, and that the core does not read as a path."""
    is_plain = isinstance(key, str) and key.isidentifier()
    return key if is_plain else repr(key).replace("/", r"\x2f")


def _is_text(space: spaces.Space) -> bool:
    """Text, MiniGrid's MissionSpace, or any other space of strings."""
    if space.dtype is not None:
        return space.dtype.kind == "U"
    try:
        return isinstance(copy.deepcopy(space).sample(), str)
    except Exception:  # A space need not be able to sample.
        return False
