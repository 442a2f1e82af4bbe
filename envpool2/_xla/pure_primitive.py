"""The JAX primitive behind pure envs, with its rules. Only public JAX interfaces are used.

It has no effect, and every operand and result has the same leading axes: one entry for each env.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import jax
import numpy as np
from jax.extend.core import Primitive
from jax.extend.mlir import ir
from jax.interpreters import batching, mlir

from envpool2 import _core
from envpool2._xla import rules, sharding
from envpool2._xla.operands import ArrayType

_NAME = "envpool2_pure"
# Their first operand and their first result are the body of a state.
_IN_PLACE = ("step", "reseed", "set_params", "set_fields")


@dataclass(frozen=True)
class PureCall:
    """All that is static about a call."""

    operation: str
    env_key: int
    batch_axes: int
    results: tuple[ArrayType, ...]  # of one env
    by_callback: bool

    @property
    def extras(self) -> int:
        return getattr(_core.PureOperation, self.operation).value

    def __repr__(self) -> str:
        return self.operation


def bind(call: PureCall, *operands: jax.Array) -> list[jax.Array]:
    return _PRIMITIVE.bind(sharding.varying_like(operands[0], operands), *operands[1:], call=call)


def _abstract_eval(*operands: Any, call: PureCall) -> list[Any]:
    def batch_spec(operand: Any) -> tuple[Any, ...]:
        return tuple(operand.sharding.spec)[: call.batch_axes]

    # Under explicit sharding, results are split as the first operand that is split.
    split = next((each for each in operands if any(batch_spec(each))), operands[0])
    placement = split.sharding.update(spec=jax.sharding.PartitionSpec(*batch_spec(split)))
    batch = operands[0].shape[: call.batch_axes]
    return [
        operands[0].update(shape=(*batch, *shape), dtype=dtype, sharding=placement)
        for shape, dtype in call.results
    ]


def _batch(
    operands: Sequence[jax.Array], axes: Sequence[int | None], *, call: PureCall
) -> tuple[list[jax.Array], list[int]]:
    """A batch of calls is one call on more envs."""
    leading = rules.lanes_first(operands, axes)
    results = bind(replace(call, batch_axes=call.batch_axes + 1), *leading)
    return results, [0] * len(results)


def _lower_to_callback(context: Any, *operands: Any, call: PureCall) -> Any:
    """Values cross as bytes: the callback's thread may have x64 off, and would narrow them."""
    given, wanted = context.avals_in, context.avals_out

    def on_host(*inputs: Any) -> list[np.ndarray]:
        arrays = [
            np.array(each, order="C").reshape(-1).view(aval.dtype)
            for each, aval in zip(inputs, given, strict=True)
        ]
        outputs = [np.empty(aval.size, aval.dtype) for aval in wanted]
        _core.execute(_core.Operation.pure, call.env_key, call.extras, arrays, outputs)
        return [each.view(np.uint8) for each in outputs]

    def through_host(*inputs: jax.Array) -> Any:
        types = [jax.ShapeDtypeStruct((a.size * a.dtype.itemsize,), np.uint8) for a in wanted]
        as_bytes = (each.reshape(-1).view(np.uint8) for each in inputs)
        outputs = jax.pure_callback(on_host, types, *as_bytes)
        return [
            each.view(aval.dtype).reshape(aval.shape)
            for each, aval in zip(outputs, wanted, strict=True)
        ]

    return mlir.lower_fun(through_host, multiple_results=True)(context, *operands)


def _lower_to_custom_call(context: Any, *operands: Any, call: PureCall) -> Any:
    if call.by_callback:
        return _lower_to_callback(context, *operands, call=call)
    rule = jax.ffi.ffi_lowering(
        _NAME,
        operand_output_aliases={0: 0} if call.operation in _IN_PLACE else {},
        extra_attributes=_partitioning(context, call.batch_axes) if call.batch_axes else None,
    )
    attributes = rules.attributes(context, signature=call.env_key, extras=call.extras)
    return rule(context, *operands, **attributes)


def _partitioning(context: Any, batch_axes: int) -> dict[str, Any]:
    """Tells both of XLA's partitioners that a device may run its own envs, and no more."""
    names = itertools.chain("ijklmnopqrstuvwxyz", (f"z_{i}" for i in itertools.count(1)))
    sizes: dict[str, int] = {}

    def factors(shape: Sequence[int]) -> list[str]:
        named = {next(names): size for size in shape}
        sizes.update(named)
        return list(named)

    batch = factors(context.avals_in[0].shape[:batch_axes])

    def mapping(avals: Sequence[Any]) -> str:
        each = (", ".join(batch + factors(aval.shape[batch_axes:])) for aval in avals)
        return ", ".join(f"[{axes}]" for axes in each)

    count = ir.StringAttr.get(str(batch_axes))
    attributes: dict[str, Any] = {
        "mhlo.frontend_attributes": ir.DictAttr.get({"num_batch_dims": count})
    }
    if getattr(jax.config, "jax_use_shardy_partitioner", True):
        rule = f"({mapping(context.avals_in)})->({mapping(context.avals_out)})"
        listed = ", ".join(f"{name}={size}" for name, size in sizes.items())
        attributes["sdy.sharding_rule"] = ir.Attribute.parse(
            f"#sdy.op_sharding_rule<{rule} {{{listed}}}, custom>"
        )
    return attributes


def _define() -> Primitive:
    jax.ffi.register_ffi_target_as_batch_partitionable(_NAME)
    primitive = rules.new_primitive(_NAME)
    primitive.def_abstract_eval(_abstract_eval)
    batching.primitive_batchers[primitive] = _batch
    mlir.register_lowering(primitive, _lower_to_callback)
    for platform in ("cpu", "cuda"):
        mlir.register_lowering(primitive, _lower_to_custom_call, platform=platform)
    return primitive


_PRIMITIVE = _define()
