"""The state of a pure env, as JAX sees it."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from envpool2 import _core
from envpool2._xla import operands
from envpool2._xla.operands import ArrayType, Rows

# A plain dict, so that pickle, Orbax and Flax store it with no help, and name no class of ours.
State = dict[str, jax.Array]


@dataclass(frozen=True)
class StateType:
    """The words of one env in each leaf, in the order of a call's operands."""

    words: dict[str, int]

    @classmethod
    def of(cls, native: _core.PureTask, layout: str) -> "StateType":
        """The body is named after `layout`, so that a state of equal size is told apart."""
        # Parameters are apart, since a step does not write them. Orbax refuses an empty leaf.
        sizes = {
            f"body_{zlib.crc32(layout.encode()):08x}": native.body_bytes,
            "params": native.params_bytes,
        }
        return cls({name: size // 4 for name, size in sizes.items() if size})

    @property
    def results(self) -> list[ArrayType]:
        return [((words,), np.dtype(np.uint32)) for words in self.words.values()]

    def pack(self, leaves: list[jax.Array]) -> State:
        return dict(zip(self.words, leaves, strict=True))

    def unpack(self, state: Any) -> tuple[Rows, list[jax.Array]]:
        """Checks a caller's state, and gives its leading axes and its leaves."""
        if not isinstance(state, Mapping):
            raise TypeError(
                f"expected a state of this env as the first argument, got {type(state).__name__}"
            )
        if set(state) != set(self.words):
            raise ValueError(
                "the state is of another task, other options or another release: it has the keys "
                f"{list(state)}, expected {list(self.words)}"
            )
        leaves = [operands.checked_array("state", state[name]) for name in self.words]
        rows = leaves[0].shape[:-1]
        for leaf, (name, words) in zip(leaves, self.words.items(), strict=True):
            if leaf.dtype != np.uint32:
                raise TypeError(
                    f"state[{name!r}] holds {leaf.dtype}, expected uint32: choose between states "
                    "with jnp.where, and do no arithmetic on them"
                )
            if leaf.shape != (*rows, words):
                raise ValueError(
                    f"state[{name!r}] has shape {leaf.shape}, expected {(*rows, words)}: "
                    "index and reshape a state along its leading axes only"
                )
        return rows, leaves
