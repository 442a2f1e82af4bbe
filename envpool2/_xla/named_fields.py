"""The operands and results of `get_fields` and `set_fields`, for handles and for pure envs."""

from collections.abc import Iterable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from envpool2._spec.state import StateField, StateLayout
from envpool2._xla.operands import Rows, holds_jax_array, type_of


class Reading:
    """The input and the results of a call that gets these fields."""

    def __init__(self, layout: StateLayout, names: Iterable[str], rows: Rows) -> None:
        self._fields = layout.to_read(names)
        self.indices = _indices(self._fields, rows)
        self.types = tuple(type_of(each.field) for each in self._fields)

    def by_name(self, results: Sequence[jax.Array]) -> dict[str, jax.Array]:
        return {each.field.path: array for each, array in zip(self._fields, results, strict=True)}


def inputs_to_set(layout: StateLayout, values: Any, rows: Rows) -> list[jax.Array]:
    targets = layout.to_write(values)
    arrays = [_new_values(each, values[each.field.path], rows) for each in targets]
    return [_indices(targets, rows), *arrays]


def _indices(fields: Sequence[StateField], rows: Rows) -> jax.Array:
    """With leading axes as every operand has, so that the call can be vmapped and sharded."""
    indices = np.array([each.index for each in fields], np.int32)
    return jnp.broadcast_to(indices, (*rows, len(fields)))


def _new_values(target: StateField, given: Any, rows: Rows) -> jax.Array:
    if not holds_jax_array(given):
        # Values from the host go in as words, so that x64 being off rounds none.
        values = target.host_values(given, rows)
        return jnp.asarray(values[..., None].view(np.uint32) if values.itemsize == 8 else values)
    array = jnp.asarray(given)
    target.check(array, rows)
    # The core converts the rest, and refuses what the field's dtype cannot hold.
    if target.field.dtype == np.float16:
        array = array.astype(np.float16)
    elif array.dtype.kind not in "biuf":
        array = array.astype(np.float32)
    return jnp.broadcast_to(array, (*rows, *target.field.shape))
