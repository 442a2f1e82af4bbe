"""Turns the keys and integers that a pure env takes into seeds: four 32-bit words an env."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from envpool2._spec.seeds import seed_words_of_each
from envpool2._xla.operands import Rows, holds_jax_array


def from_keys(given: Any, rows: Rows | None = None) -> jax.Array:
    """As a handle's `reset` draws them. With `rows`, one key may stand for a key a row."""
    keys = _typed(given)
    if rows is not None and keys.shape != rows:
        if keys.shape != ():
            raise ValueError(f"key has shape {keys.shape}, expected () or {rows}, as the state")
        positions = jnp.arange(math.prod(rows)).reshape(rows)
        keys = _over_axes(lambda i: jax.random.fold_in(keys, i), len(rows))(positions)
    return _over_axes(lambda key: jax.random.bits(key, (4,), np.uint32), keys.ndim)(keys)


def from_integers(given: Any) -> jax.Array:
    if not holds_jax_array(given):
        # Values from the host go in as words, so that x64 being off cuts none short.
        return jnp.asarray(seed_words_of_each(np.asarray(given, object)))
    seeds = jnp.asarray(given)
    if not jnp.issubdtype(seeds.dtype, jnp.integer):
        raise TypeError(f"seed must hold integers, got {seeds.dtype}: pass a key as reset(key)")
    if seeds.dtype == np.uint32 and seeds.shape[-1:] == (2,):
        raise TypeError(
            "seed looks like a key from jax.random.PRNGKey: pass a key as reset(key), "
            "or two seeds as int32"
        )
    if not isinstance(seeds, jax.core.Tracer) and (seeds < 0).any():
        raise ValueError(f"a seed must be non-negative, got {seeds.min()}")
    low = seeds.astype(np.uint32)
    zeros = low & 0  # Unlike a constant, it is sharded as the seeds are.
    high = (seeds >> 32).astype(np.uint32) if seeds.dtype.itemsize == 8 else zeros
    return jnp.stack([low, high, zeros, zeros], axis=-1)


def _typed(given: Any) -> jax.Array:
    dtype = getattr(given, "dtype", None)
    if dtype is not None and jnp.issubdtype(dtype, jax.dtypes.prng_key):
        return given
    if dtype != np.uint32 or given.ndim == 0:
        raise TypeError(
            f"key must come from jax.random.key or jax.random.PRNGKey, got {given!r}. "
            "To reset with an integer, pass it as seed="
        )
    return jax.random.wrap_key_data(given)


def _over_axes(function: Any, count: int) -> Any:
    for _ in range(count):
        function = jax.vmap(function)
    return function
