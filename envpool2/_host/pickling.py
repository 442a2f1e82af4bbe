"""What the pickle of a pool holds.

Pickles are users' data: they hold plain values alone, and every version of the format that was
released must go on loading. docs/reference/stored-format.md describes them.
"""

from typing import Any

import numpy as np

from envpool2._host.pool import HostPool
from envpool2._registry.families import resolve
from envpool2._spec import params as _params
from envpool2._spec.arguments import check_states
from envpool2._spec.columns import Column
from envpool2._spec.resolved import ResolvedSpec

_VERSION = 2


def take_snapshot(pool: HostPool) -> dict[str, Any]:
    spec = pool.spec
    if spec.state_bytes == 0:
        raise TypeError(f"cannot pickle or copy a pool of {spec.task_id}: it has no saved states")
    snapshot = pool.native.take_snapshot()
    rows = len(snapshot["pending"])
    return snapshot | {
        "version": _VERSION,
        "task_id": spec.task_id,
        "options": spec.portable_options,
        "first_seeds": spec.first_seeds,
        "params": _params.by_name(snapshot["params"], spec.param_fields),
        "states": snapshot["states"].reshape(-1, spec.state_bytes),
        "pending_results": {
            column.name: flat.view(column.field.dtype).reshape(rows, *column.field.shape)
            for column, flat in zip(spec.columns, snapshot["pending_results"], strict=True)
        },
    }


def spec_of_snapshot(snapshot: dict[str, Any]) -> ResolvedSpec:
    if snapshot["version"] not in range(1, _VERSION + 1):
        raise ValueError(
            f"the pickled pool has the unknown format version {snapshot['version']}: "
            f"this release reads versions 1 to {_VERSION}"
        )
    spec = resolve(snapshot["task_id"], snapshot["options"] | {"params": snapshot["params"]})
    spec.first_seeds = snapshot["first_seeds"]
    return spec


def load_snapshot(pool: HostPool, snapshot: dict[str, Any]) -> None:
    """Loads the states and the pending results into a new pool of `spec_of_snapshot`."""
    started, last_batch, pending = (
        snapshot[key].astype(np.int64) for key in ("started", "last_batch", "pending")
    )
    check_states(snapshot["states"], started.shape, pool.spec.state_bytes)
    pool.native.set_state(np.ascontiguousarray(snapshot["states"]), started, None, None)
    results = snapshot["pending_results"]
    if snapshot["version"] == 1:
        results = _named_format_1_results(results, pool.spec.columns, len(pending))
    arrays = [_stored_column(results, column, len(pending)) for column in pool.spec.columns]
    pool.native.restore_queue(last_batch, pending, arrays)


def _stored_column(results: dict[str, np.ndarray], column: Column, rows: int) -> np.ndarray:
    """As bytes. Info that the task has gained since the pickle was made is zero."""
    field = column.field
    shape = (rows, *field.shape)
    values = results.get(column.name)
    if rows == 0 or (values is None and column.part in ("info", "final_info")):
        values = np.zeros(shape, field.dtype)
    if values is None or values.shape != shape or values.dtype != field.dtype:
        raise ValueError(
            f"the pickled pool's pending results have no {column.name} "
            f"of {field.dtype} and shape {shape}"
        )
    return np.ascontiguousarray(values).reshape(-1).view(np.uint8)


def _named_format_1_results(
    packed: np.ndarray, columns: list[Column], rows: int
) -> dict[str, np.ndarray]:
    """Format 1 has no names: it is all columns of one env after another, without padding.

    A column that is added to the results of a released task must be left out here.
    """
    formats = [(column.field.dtype, column.field.shape) for column in columns]
    record = np.dtype([("", *each) for each in formats])
    if packed.size != rows * record.itemsize:
        raise ValueError("the pickled pool's pending results do not fit its task")
    records = np.frombuffer(packed.tobytes(), record)
    return {column.name: records[f"f{i}"] for i, column in enumerate(columns)}
