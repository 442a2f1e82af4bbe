"""The rules that the primitives of handles and of pure envs have in common.

Each primitive has several results, and one static parameter, `call`, which names its `operation`.
"""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad

from envpool2._xla import interrupts, sharding


def new_primitive(name: str) -> Primitive:
    """One that is compiled even when it is called eagerly, and lets no gradient through."""
    interrupts.watch_signals()
    primitive = Primitive(name)
    primitive.multiple_results = True
    primitive.def_impl(functools.partial(_evaluate, primitive))
    ad.primitive_jvps[primitive] = functools.partial(_differentiate, primitive)
    return primitive


def attributes(context: Any, *, signature: int, extras: int) -> dict[str, Any]:
    """Those that every custom call has."""
    interrupts.prepare_for_program()
    return {
        "signature": np.uint64(signature),
        "extras": np.uint32(extras),
        "devices": np.int32(sharding.local_devices(context)),
    }


def lanes_first(operands: Sequence[jax.Array], axes: Sequence[int | None]) -> list[jax.Array]:
    """The operands of a batching rule, each with the mapped axis in front."""
    placed = list(zip(operands, axes, strict=True))
    lanes = next(operand.shape[axis] for operand, axis in placed if axis is not None)
    return [
        jnp.broadcast_to(operand, (lanes, *operand.shape))
        if axis is None
        else jnp.moveaxis(operand, axis, 0)
        for operand, axis in placed
    ]


@functools.partial(jax.jit, static_argnames=("primitive", "call"))
def _run_eagerly(*operands: jax.Array, primitive: Primitive, call: Any) -> list[jax.Array]:
    return primitive.bind(*operands, call=call)


def _evaluate(primitive: Primitive, *operands: jax.Array, call: Any) -> list[jax.Array]:
    with jax.disable_jit(False):
        return _run_eagerly(*operands, primitive=primitive, call=call)


def _differentiate(
    primitive: Primitive, primals: Sequence[jax.Array], tangents: Sequence[Any], *, call: Any
) -> tuple[list[jax.Array], list[Any]]:
    for primal, tangent in zip(primals, tangents, strict=True):
        if jnp.issubdtype(primal.dtype, jnp.floating) and not isinstance(tangent, ad.Zero):
            raise TypeError(
                f"envpool2's {call.operation} has no gradient: pass it "
                "jax.lax.stop_gradient of the action or the parameters"
            )
    results = primitive.bind(*primals, call=call)
    return results, [ad.Zero(jax.typeof(result).to_tangent_aval()) for result in results]
