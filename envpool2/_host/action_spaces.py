"""Batched action spaces whose item `i` is the space of env `i`, as Tianshou samples them."""

import copy
from typing import Any

from gymnasium import spaces

from envpool2._spec.arguments import is_integer


class _WithRows(spaces.Space):
    _single: spaces.Space
    _plain: type

    def __getitem__(self, index: Any) -> spaces.Space:
        if not is_integer(index):
            return self._as_plain()[index]
        # Raises the IndexError that ends an iteration.
        range(self.shape[0])[index]  # type: ignore[index]
        row = copy.copy(self._single)
        # Gymnasium gives a part a copy of the generator, so each would sample the same action.
        row._np_random = self.np_random  # noqa: SLF001
        return row

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds Gymnasium's own class, and so loads without envpool2."""
        return object.__new__, (self._plain,), vars(self._as_plain())

    def _as_plain(self) -> Any:
        plain: Any = object.__new__(self._plain)
        vars(plain).update({name: each for name, each in vars(self).items() if name != "_single"})
        return plain


class Box(_WithRows, spaces.Box):
    _plain = spaces.Box


class MultiDiscrete(_WithRows, spaces.MultiDiscrete):  # type: ignore[misc]
    _plain = spaces.MultiDiscrete


def with_rows(batched: spaces.Space, single: spaces.Space) -> spaces.Space:
    kind = {spaces.Box: Box, spaces.MultiDiscrete: MultiDiscrete}.get(type(batched))
    if kind is None:
        return batched
    space: Any = object.__new__(kind)
    vars(space).update(vars(batched), _single=single)
    return space
