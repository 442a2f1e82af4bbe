"""The named tuples of EnvPool's interface."""

import collections
import functools
from typing import Any


@functools.cache
def named_tuple_type(name: str, members: tuple[str, ...]) -> Any:
    """One type for equal members, so that one compiled function serves all pools of a task."""
    namedtuple: Any = collections.namedtuple
    return namedtuple(name, members)
