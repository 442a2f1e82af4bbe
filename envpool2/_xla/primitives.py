"""The JAX primitives behind `xla()`, with their rules."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import jax
import numpy as np
from jax._src.effects import partial_eval_kept_effects
from jax.experimental import io_callback
from jax.extend.core import Primitive
from jax.interpreters import batching, mlir, partial_eval

from envpool2 import _core
from envpool2._xla import rules, sharding, sharp_bits
from envpool2._xla.operands import ArrayType

# These change no env, and give other results than a step's.
_READS = ("get_state", "get_fields")


@dataclass(frozen=True)
class CallType:
    """All that is static about a call. It names no pool, so compiled code serves many."""

    operation: str
    signature: int
    extras: int
    rows: tuple[int, ...]  # the leading axes of each result
    columns: tuple[ArrayType, ...]
    takes_whole_pool: bool
    by_callback: bool

    def results(self) -> list[ArrayType]:
        """The types of those that follow the handle."""
        if not self.extras & _core.PACKED_RESULTS:
            return [((*self.rows, *shape), dtype) for shape, dtype in self.columns]
        sizes: dict[np.dtype, int] = {}
        for shape, dtype in self.columns:
            sizes[dtype] = sizes.get(dtype, 0) + math.prod((*self.rows, *shape))
        return [((size,), dtype) for dtype, size in sizes.items()]

    def __repr__(self) -> str:
        return f"{self.operation}{list(self.rows)}"


def bind(call: CallType, *operands: jax.Array) -> list[jax.Array]:
    """Takes the handle and the inputs; gives the next handle and the columns."""
    return _PRIMITIVES[call.operation].bind(*operands, call=call)


def _ffi_effects() -> Any:
    """What keeps JAX from dropping or repeating a call. Only ffi_call makes it in public."""
    result = jax.ShapeDtypeStruct((), np.uint32)
    marker = jax.ffi.ffi_call("envpool2_step", result, has_side_effect=True)
    effects = frozenset(jax.make_jaxpr(marker)().effects)
    for effect in effects:
        # Or grad would drop a call in a scan whose results are unused. JAX 0.12 does this itself.
        partial_eval_kept_effects.add_type(type(effect))
    return effects


def _abstract_eval(handle: Any, *inputs: Any, call: CallType) -> tuple[list[Any], Any]:
    # Results vary over the mesh axes that the handle varies over.
    whole = handle.sharding.update(spec=jax.sharding.PartitionSpec())
    results = [
        handle.update(shape=shape, dtype=dtype, sharding=whole) for shape, dtype in call.results()
    ]
    return [handle, *results], _EFFECTS


def _batch(
    operands: Sequence[jax.Array], axes: Sequence[int | None], *, call: CallType
) -> tuple[list[jax.Array], list[int]]:
    """A batch of calls is one call with more rows."""
    if call.takes_whole_pool:
        raise ValueError(
            "send, recv and an async pool's step act on the whole pool and cannot be vmapped: "
            "use step on a pool without batch_size"
        )
    if axes[0] is None:
        raise ValueError(
            f"vmap of {call.operation} has batched inputs but an unbatched handle, so every lane "
            "would act on the same envs. Give each lane its own rows: make a larger pool and map "
            "over handle.reshape(lanes, envs_per_lane, -1)"
        )
    if call.operation not in _READS and not call.extras & _core.HAS_MASK:
        sharp_bits.warn_if_in_batched_cond(call.operation)
    leading = rules.lanes_first(operands, axes)
    lanes = leading[0].shape[0]
    results = bind(replace(call, rows=(lanes, *call.rows)), *leading)
    return results, [0] * len(results)


def _evaluate_partly(primitive: Primitive, trace: Any, *tracers: Any, call: CallType) -> Any:
    if all(tracer.is_known() for tracer in tracers):
        sharp_bits.refuse_hoisting(call.operation)
    return trace.default_process_primitive(primitive, tracers, {"call": call})


def _lower_to_callback(context: Any, *operands: Any, call: CallType) -> Any:
    sharding.check_lowering(context)
    devices = sharding.local_devices(context)

    def on_host(*inputs: Any) -> list[np.ndarray]:
        arrays = [np.asarray(each, order="C") for each in inputs]
        outputs = [np.empty_like(arrays[0]), *(np.empty(*each) for each in call.results())]
        operation = getattr(_core.Operation, call.operation)
        # A callback is not told its device, but each device has envs of its own.
        first_env = int(arrays[0].flat[2]) % _core.MAX_ENVS if arrays[0].size else 0
        _core.execute(operation, call.signature, call.extras, arrays, outputs, first_env, devices)
        return outputs

    def through_host(*inputs: jax.Array) -> Any:
        types = [jax.ShapeDtypeStruct(each.shape, each.dtype) for each in context.avals_out]
        return io_callback(on_host, types, *inputs)

    return mlir.lower_fun(through_host, multiple_results=True)(context, *operands)


def _lower_to_custom_call(context: Any, *operands: Any, call: CallType) -> Any:
    if call.by_callback:
        return _lower_to_callback(context, *operands, call=call)
    sharding.check_lowering(context)
    rule = jax.ffi.ffi_lowering(
        f"envpool2_{call.operation}", has_side_effect=True, operand_output_aliases={0: 0}
    )
    attributes = rules.attributes(context, signature=call.signature, extras=call.extras)
    return rule(context, *operands, **attributes)


def _lower_for_gpu(context: Any, *operands: Any, call: CallType) -> Any:
    """Each result costs an upload, so the columns of one dtype come up as one array."""
    has_no_layout = call.operation in _READS or not call.columns
    if call.by_callback or has_no_layout or call.extras & _core.PACKED_RESULTS:
        return _lower_to_custom_call(context, *operands, call=call)
    packed_call = replace(call, extras=call.extras | _core.PACKED_RESULTS)

    def unpacked(*inputs: jax.Array) -> list[jax.Array]:
        handle, *packed = bind(packed_call, *inputs)
        rest = {dtype: each for (_, dtype), each in zip(packed_call.results(), packed, strict=True)}
        columns = []
        for shape, dtype in call.results():
            column, rest[dtype] = jax.lax.split(
                rest[dtype], (math.prod(shape), len(rest[dtype]) - math.prod(shape))
            )
            columns.append(column.reshape(shape))
        return [handle, *columns]

    return mlir.lower_fun(unpacked, multiple_results=True)(context, *operands)


def _define(operation: _core.Operation) -> Primitive:
    name = f"envpool2_{operation.name}"
    primitive = rules.new_primitive(name)
    primitive.def_effectful_abstract_eval(_abstract_eval)
    batching.primitive_batchers[primitive] = _batch
    partial_eval.custom_partial_eval_rules[primitive] = functools.partial(
        _evaluate_partly, primitive
    )
    mlir.register_lowering(primitive, _lower_to_callback)
    mlir.register_lowering(primitive, _lower_to_custom_call, platform="cpu")
    mlir.register_lowering(primitive, _lower_for_gpu, platform="cuda")
    return primitive


_EFFECTS = _ffi_effects()
_PRIMITIVES = {
    name: _define(operation)
    for name, operation in _core.Operation.__members__.items()
    if name != "pure"
}
