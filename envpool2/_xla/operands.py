"""Checks and converts a call's arguments while it is traced."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from envpool2 import _core
from envpool2._spec import params as _params
from envpool2._spec.arguments import (
    check_action,
    check_env_ids,
    check_mask,
    check_states,
    is_integer,
    to_numpy,
)
from envpool2._spec.fields import Field, FieldTree
from envpool2._spec.seeds import seed_words, seed_words_of_each
from envpool2._xla import sharding

Rows = tuple[int, ...]
ArrayType = tuple[tuple[int, ...], np.dtype]


def type_of(field: Field) -> ArrayType:
    """Of one env's value, under the present setting of x64."""
    return field.shape, jax.dtypes.canonicalize_dtype(field.dtype)


def handle(given: Any) -> jax.Array:
    array = checked_array("handle", given)
    if array.dtype != np.uint32:
        raise TypeError(f"a handle holds uint32, got {array.dtype}: is it the first argument?")
    if array.shape[-1:] != (_core.HANDLE_WORDS,):
        raise ValueError(
            f"the handle has shape {array.shape}, expected (..., {_core.HANDLE_WORDS}): "
            "index or reshape its rows only"
        )
    sharding.check_handle(array)
    return array


def env_ids(given: Any) -> jax.Array:
    ids = checked_array("env_id", given)
    if ids.shape == (0,):
        return ids.astype(np.int32)
    check_env_ids(ids)
    return _widened(ids)


def mask(given: Any, rows: Rows) -> jax.Array:
    array = checked_array("mask", given)
    check_mask("mask", array, rows)
    return array


def actions(given: Any, tree: FieldTree, choices_of_rows: list[Rows]) -> list[jax.Array]:
    """The first field picks from `choices_of_rows`, and the others must agree with it."""
    leaves = [checked_array("action", leaf) for leaf in tree.flatten(given, "action")]
    fitting = (rows for rows in choices_of_rows if leaves[0].shape[: len(rows)] == rows)
    rows = next(fitting, choices_of_rows[0])
    arrays = []
    for array, field in zip(leaves, tree.fields, strict=True):
        if rows == (0,) and array.shape[:1] == rows:
            array = jnp.zeros((0, *field.shape), np.int32)
        check_action(array, field, rows)
        if field.discrete:
            arrays.append(_signed(_widened(array)))
        else:
            arrays.append(_real(array))
    return arrays


def seeds(given: Any, handle: jax.Array, key_bits: int) -> tuple[jax.Array, bool]:
    """A seed for each row, and whether the env's number is to be added to it."""
    rows = handle.shape[:-1]
    if is_integer(given):
        return jnp.broadcast_to(seed_words(given), (*rows, 4)), True
    if not holds_jax_array(given):
        # Values from the host go in as words, so that x64 being off cuts none short.
        values = np.asarray(given, object)
        _check_seed_shape(values.shape, rows)
        return jnp.broadcast_to(seed_words_of_each(values), (*rows, 4)), values.ndim == 0
    array = _typed_if_key(jnp.asarray(given), rows)
    _check_seed_shape(array.shape, rows)
    if jnp.issubdtype(array.dtype, jax.dtypes.prng_key):
        keys = array.reshape(-1) if array.shape == rows else _key_per_row(array, handle)
        draw = jax.vmap(lambda key: jax.random.bits(key, (4,), np.uint32))
        drawn = draw(keys)
        if key_bits <= 32:
            drawn &= np.array([2**key_bits - 1, 0, 0, 0], np.uint32)
        return drawn.reshape(*rows, 4), False
    if not jnp.issubdtype(array.dtype, jnp.integer):
        raise TypeError(f"seed must hold integers or keys from jax.random.key, got {array.dtype}")
    return jnp.broadcast_to(_widened(array), rows), array.ndim == 0


def _typed_if_key(array: jax.Array, rows: Rows) -> jax.Array:
    """`jax.random.PRNGKey` gives a key as its plain words."""
    if array.dtype != np.uint32:
        return array
    words = jax.eval_shape(jax.random.PRNGKey, 0).shape
    if array.shape == rows == words:
        warnings.warn(
            f"a uint32 seed of shape {rows} is taken as one integer for each of the {rows[0]} "
            "envs. If it is a PRNGKey, pass a key from jax.random.key; if not, pass int32",
            RuntimeWarning,
            stacklevel=5,
        )
    elif array.shape in (words, (*rows, *words)):
        return jax.random.wrap_key_data(array)
    return array


def _key_per_row(key: jax.Array, handle: jax.Array) -> jax.Array:
    """By position, not by env, so that a lane of vmap equals a solo run with its key."""
    count = math.prod(handle.shape[:-1])
    positions = sharding.index_among_sharers(key, handle) * count + jnp.arange(count)
    return jax.vmap(jax.random.fold_in, (None, 0))(key, positions)


def states(given: Any, rows: Rows, row_bytes: int, state_version: int) -> jax.Array:
    array = checked_array("state", given)
    check_states(array, rows, row_bytes)
    # Rows of an earlier version of the task may have another size, so the core must look at them.
    if array.shape[-1] != row_bytes and state_version == 0:
        raise ValueError(
            f"state has rows of {array.shape[-1]} bytes, expected {row_bytes}: they are truncated, "
            "or from another task or other options"
        )
    return array


def params(given: Any, fields: Sequence[Field], rows: Rows) -> list[jax.Array]:
    """An array for each field, which is empty if the field keeps its values."""
    arrays = []
    for value, field in zip(_params.in_field_order(given, fields), fields, strict=True):
        if value is None:
            arrays.append(jnp.zeros(0, np.float32))
        elif holds_jax_array(value):
            array = jnp.asarray(value)
            _params.check_values(array, field, rows)
            arrays.append(jnp.broadcast_to(_real(array), (*rows, *field.shape)))
        else:
            # Values from the host go in as words, so that x64 being off rounds none.
            values = _params.host_values(value, field, rows)
            arrays.append(jnp.asarray(values[..., None].view(np.uint32)))
    return arrays


def holds_jax_array(given: Any) -> bool:
    return any(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(given))


def _real(array: jax.Array) -> jax.Array:
    return array if array.dtype == np.float64 else array.astype(np.float32)


def _check_seed_shape(shape: Rows, rows: Rows) -> None:
    if shape not in ((), rows):
        expected = f"() or {rows}" if rows else "(): the handle is one env's"
        hint = ". For a key use jax.random.key" if shape[-1:] == (2,) else ""
        raise ValueError(f"seed has shape {shape}, expected {expected}{hint}")


def checked_array(name: str, given: Any) -> jax.Array:
    if holds_jax_array(given):
        return jnp.asarray(given)
    values = to_numpy(given)
    if values.dtype.kind in "OSU":
        raise TypeError(f"{name} must be an array of numbers, got {given!r}")
    narrowed = values.astype(jax.dtypes.canonicalize_dtype(values.dtype.newbyteorder("=")))
    if values.dtype.kind in "iu" and (narrowed != values).any():
        raise ValueError(f"{name} holds {values[narrowed != values][0]}, which is out of range")
    # From a copy: JAX may alias NumPy's memory, and read it after the caller has reused it.
    return jnp.asarray(narrowed)


def _widened(array: jax.Array) -> jax.Array:
    return array.astype(np.int32) if array.dtype.itemsize < 4 else array


def _signed(array: jax.Array) -> jax.Array:
    """Saturates, so that a value out of range stays so."""
    if array.dtype.kind == "i":
        return array
    signed = np.dtype(f"i{array.dtype.itemsize}")
    return jnp.minimum(array, np.iinfo(signed).max).astype(signed)
