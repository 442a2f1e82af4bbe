"""What the pickle of a pool holds.

Pickles are users' data: they hold plain values alone, and every version of the format that was
released must go on loading. docs/reference/stored-format.md describes them.
"""

import contextlib
from typing import Any

import numpy as np

from envpool2._host.pool import HostPool
from envpool2._registry.families import resolve
from envpool2._spec import params as _params
from envpool2._spec.arguments import check_states
from envpool2._spec.columns import Column, stored_names
from envpool2._spec.resolved import ResolvedSpec

_VERSION = 2


def take_snapshot(pool: HostPool) -> dict[str, Any]:
    spec = pool.spec
    if spec.state_bytes == 0:
        raise TypeError(f"cannot pickle or copy a pool of {spec.task_id}: it has no saved states")
    snapshot = pool.native.take_snapshot()
    rows = len(snapshot["pending"])
    results = zip(
        stored_names(spec.columns), spec.columns, snapshot["pending_results"], strict=True
    )
    return snapshot | {
        "version": _VERSION,
        "task_id": spec.task_id,
        "state_version": spec.task.state_version(),
        "options": spec.portable_options,
        "first_seeds": spec.first_seeds,
        "params": _params.by_name(snapshot["params"], spec.param_fields),
        "states": snapshot["states"].reshape(-1, spec.state_bytes),
        "broken_states": snapshot["broken_states"].reshape(-1, spec.state_bytes),
        "pending_results": {
            name: flat.view(column.field.dtype).reshape(rows, *column.field.shape)
            for name, column, flat in results
        },
    }


def check_version(snapshot: dict[str, Any]) -> None:
    if snapshot["version"] not in range(1, _VERSION + 1):
        raise ValueError(
            f"the pickled pool has the unknown format version {snapshot['version']}: "
            f"this release reads versions 1 to {_VERSION}"
        )


def spec_of_snapshot(snapshot: dict[str, Any]) -> ResolvedSpec:
    check_version(snapshot)
    spec = resolve(snapshot["task_id"], snapshot["options"])
    params = snapshot["params"]
    if snapshot.get("state_version", 0) < spec.task.state_version():
        # The task may have changed its parameters. Started envs get theirs from the upgraded rows.
        shapes = {field.path: field.shape for field in spec.param_fields}
        params = {name: each for name, each in params.items() if each.shape[1:] == shapes.get(name)}
    spec.first_params = _params.host_arrays(params, spec.param_fields, spec.num_envs)
    spec.first_seeds = snapshot["first_seeds"]
    return spec


def load_snapshot(pool: HostPool, snapshot: dict[str, Any]) -> None:
    """Loads the states and the pending results into a new pool of `spec_of_snapshot`."""
    started, last_batch, pending = (
        snapshot[key].astype(np.int64) for key in ("started", "last_batch", "pending")
    )
    check_states(snapshot["states"], started.shape, pool.spec.state_bytes)
    pool.native.set_state(np.ascontiguousarray(snapshot["states"]), started, None, None)
    _load_broken(pool, snapshot)
    results = snapshot["pending_results"]
    if snapshot["version"] == 1:
        results = _named_format_1_results(results, pool.spec, len(pending))
    named = zip(stored_names(pool.spec.columns), pool.spec.columns, strict=True)
    arrays = [_stored_column(results.get(name), column, len(pending)) for name, column in named]
    pool.native.restore_queue(last_batch, pending, arrays)


def _load_broken(pool: HostPool, snapshot: dict[str, Any]) -> None:
    """They need a reset, which goes on with their random streams if their rows load."""
    ids = np.asarray(snapshot.get("broken", ()), np.int64)
    for row in range(len(ids)):
        state = np.ascontiguousarray(snapshot["broken_states"][row : row + 1])
        with contextlib.suppress(ValueError):
            pool.native.set_state(state, ids[row : row + 1], None, None)
    pool.native.mark_broken(ids)


def _stored_column(values: np.ndarray | None, column: Column, rows: int) -> np.ndarray:
    """As bytes. Info that the task has gained since the pickle was made is zero."""
    field = column.field
    shape = (rows, *field.shape)
    if rows == 0 or (values is None and column.part in ("info", "final_info")):
        values = np.zeros(shape, field.dtype)
    if values is None or values.shape != shape or values.dtype != field.dtype:
        raise ValueError(
            f"the pickled pool's pending results have no {column.part} {field.path!r} "
            f"of {field.dtype} and shape {shape}"
        )
    return np.ascontiguousarray(values).reshape(-1).view(np.uint8)


def _named_format_1_results(
    packed: np.ndarray, spec: ResolvedSpec, rows: int
) -> dict[str, np.ndarray]:
    """Format 1 has no names: it is all columns of one env after another, without padding.

    The task may since have gained info, after its older keys. The size tells how much.
    """
    info = [field.path for field in spec.info_fields]
    for kept in range(len(info), -1, -1):
        formats = {
            name: (column.field.dtype, column.field.shape)
            for name, column in zip(stored_names(spec.columns), spec.columns, strict=True)
            if not (column.part in ("info", "final_info") and column.field.path in info[kept:])
        }
        record = np.dtype([(name, *each) for name, each in formats.items()])
        if packed.size == rows * record.itemsize:
            records = np.frombuffer(packed.tobytes(), record)
            return {name: records[name] for name in formats}
    raise ValueError("the pickled pool's pending results do not fit its task")
