"""Handles on several devices: each row must be on exactly one, or its env would step twice."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jax.interpreters import mlir

_USE_SHARD_MAP = (
    "XLA cannot split envpool2's calls over devices by itself. Wrap the rollout in jax.shard_map "
    "over all mesh axes, with the handle's rows split: in_specs=P(mesh.axis_names)"
)


def check_handle(handle: jax.Array) -> None:
    aval = jax.typeof(handle)
    if any(axis is not None for axis in aval.sharding.spec):
        raise ValueError(_USE_SHARD_MAP)
    mesh = jax.sharding.get_abstract_mesh()
    split_axes = [axis for axis in mesh.manual_axes if mesh.shape[axis] > 1]
    # An axis index varies over its axis, unless check_vma is off and nothing can be told.
    copied = [
        axis
        for axis in split_axes
        if axis not in _varying_axes(handle) and axis in _varying_axes(jax.lax.axis_index(axis))
    ]
    if copied:
        raise ValueError(
            f"the handle is the same on all devices along {copied}, so each would step the same "
            f"envs. Give it to shard_map as an argument with in_specs=P({tuple(split_axes)})"
        )


def index_among_sharers(value: jax.Array, handle: jax.Array) -> jax.Array | int:
    """This device's number among those that have other rows, but the same `value`."""
    shared = _varying_axes(handle) - _varying_axes(value)
    axes = tuple(axis for axis in jax.sharding.get_abstract_mesh().axis_names if axis in shared)
    return jax.lax.axis_index(axes) if axes else 0


def varying_like(value: jax.Array, others: Sequence[jax.Array]) -> jax.Array:
    """Under shard_map, marks `value` as varying along each mesh axis that any of `others` does."""
    missing = frozenset().union(*map(_varying_axes, others)) - _varying_axes(value)
    if not missing:
        return value
    if hasattr(jax.lax, "pcast"):
        return jax.lax.pcast(value, tuple(sorted(missing)), to="varying")
    return jax.lax.pvary(value, tuple(sorted(missing)))  # type: ignore[attr-defined]


def check_lowering(context: Any) -> None:
    axes = context.module_context.axis_context
    if isinstance(axes, mlir.ShardingContext):
        automatic_devices = axes.num_devices
    elif isinstance(axes, mlir.SPMDAxisContext):
        sizes = [size for axis, size in axes.mesh.shape.items() if axis not in axes.manual_axes]
        automatic_devices = int(np.prod(sizes))
    else:
        return
    if automatic_devices > 1:
        raise ValueError(_USE_SHARD_MAP)


def local_devices(context: Any) -> int:
    """How many of this process's devices will run the program that is being lowered."""
    axes = context.module_context.axis_context
    if isinstance(axes, mlir.ShardingContext):
        total = axes.num_devices
    elif isinstance(axes, mlir.SPMDAxisContext):
        if isinstance(axes.mesh, jax.sharding.Mesh) and jax.process_count() > 1:
            return len(axes.mesh.local_devices)
        total = axes.mesh.size
    else:
        total = axes.axis_env.nreps  # an old JAX's pmap
    return total if jax.process_count() == 1 else min(total, jax.local_device_count())


def spread_rows(rows: np.ndarray, mesh: jax.sharding.Mesh) -> tuple[jax.Array, np.ndarray]:
    """A global array of every process's rows, and where in it this process's rows are."""
    local_devices = len(mesh.local_devices)
    if local_devices == 0 or len(rows) % local_devices != 0:
        raise ValueError(
            f"{len(rows)} envs cannot be split evenly over "
            f"the {local_devices} devices that this process has in the mesh"
        )
    per_device = len(rows) // local_devices
    sharding = jax.NamedSharding(mesh, jax.sharding.PartitionSpec(mesh.axis_names))
    shape = (per_device * mesh.size, *rows.shape[1:])
    starts = {
        device: index[0].start or 0
        for device, index in sharding.addressable_devices_indices_map(shape).items()
        if index is not None
    }
    devices = sorted(starts, key=starts.__getitem__)
    shards = map(jax.device_put, np.split(rows, local_devices), devices)
    positions = np.concatenate([starts[device] + np.arange(per_device) for device in devices])
    return jax.make_array_from_single_device_arrays(shape, sharding, list(shards)), positions


def _varying_axes(array: jax.Array) -> frozenset[str]:
    aval = jax.typeof(array)
    return aval.manual_axis_type.varying if hasattr(aval, "manual_axis_type") else aval.vma
