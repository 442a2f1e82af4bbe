"""The JAX primitives behind `xla()`, with their rules. Only public JAX interfaces are used."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import jax
import numpy as np
from jax.experimental import io_callback
from jax.extend.core import Primitive
from jax.interpreters import batching, mlir

from envpool2 import _core
from envpool2._xla import rules, sharding


@dataclass(frozen=True)
class CallType:
    """All that is static about a call. It names no pool, so compiled code serves many."""

    operation: str
    signature: int
    extras: int
    rows: tuple[int, ...]  # the leading axes of each result
    columns: tuple[tuple[tuple[int, ...], np.dtype], ...]
    takes_whole_pool: bool
    by_callback: bool

    def results(self) -> list[tuple[tuple[int, ...], np.dtype]]:
        return [((*self.rows, *shape), dtype) for shape, dtype in self.columns]

    def __repr__(self) -> str:
        return f"{self.operation}{list(self.rows)}"


def bind(call: CallType, *operands: jax.Array) -> list[jax.Array]:
    """Takes the handle and the inputs; gives the next handle and the columns."""
    return _PRIMITIVES[call.operation].bind(*operands, call=call)


def _ffi_effects() -> Any:
    """What keeps JAX from dropping or repeating a call. Only ffi_call makes it in public."""
    result = jax.ShapeDtypeStruct((), np.uint32)
    marker = jax.ffi.ffi_call("envpool2_step", result, has_side_effect=True)
    return frozenset(jax.make_jaxpr(marker)().effects)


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
    leading = rules.lanes_first(operands, axes)
    lanes = leading[0].shape[0]
    results = bind(replace(call, rows=(lanes, *call.rows)), *leading)
    return results, [0] * len(results)


def _lower_to_callback(context: Any, *operands: Any, call: CallType) -> Any:
    sharding.check_lowering(context)

    def on_host(*inputs: Any) -> list[np.ndarray]:
        arrays = [np.asarray(each, order="C") for each in inputs]
        outputs = [np.empty_like(arrays[0]), *(np.empty(*each) for each in call.results())]
        operation = getattr(_core.Operation, call.operation)
        _core.execute(operation, call.signature, call.extras, arrays, outputs)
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
    return rule(
        context, *operands, signature=np.uint64(call.signature), extras=np.uint32(call.extras)
    )


def _define(operation: _core.Operation) -> Primitive:
    name = f"envpool2_{operation.name}"
    jax.ffi.register_ffi_target(name, _core.cpu_handler(operation), platform="cpu")
    jax.ffi.register_ffi_target(name, _core.cuda_handler(operation), platform="CUDA")
    primitive = rules.new_primitive(name)
    primitive.def_effectful_abstract_eval(_abstract_eval)
    batching.primitive_batchers[primitive] = _batch
    mlir.register_lowering(primitive, _lower_to_callback)
    for platform in ("cpu", "cuda"):
        mlir.register_lowering(primitive, _lower_to_custom_call, platform=platform)
    return primitive


_EFFECTS = _ffi_effects()
_PRIMITIVES = {
    name: _define(operation)
    for name, operation in _core.Operation.__members__.items()
    if name != "pure"
}
