"""What the pickle of a pool holds. Pickles are users' data, so it is plain values alone."""

from typing import Any

import numpy as np

from envpool2._host.pool import HostPool
from envpool2._registry.families import resolve
from envpool2._spec import params as _params
from envpool2._spec.arguments import check_states
from envpool2._spec.resolved import ResolvedSpec

_VERSION = 1


def take_snapshot(pool: HostPool) -> dict[str, Any]:
    spec = pool.spec
    if spec.state_bytes == 0:
        raise TypeError(f"cannot pickle or copy a pool of {spec.task_id}: it has no saved states")
    snapshot = pool.native.take_image()
    return snapshot | {
        "version": _VERSION,
        "task_id": spec.task_id,
        "options": spec.portable_options,
        "first_seeds": spec.first_seeds,
        "params": _params.by_name(snapshot["params"], spec.param_fields),
        "states": snapshot["states"].reshape(-1, spec.state_bytes),
    }


def spec_of_snapshot(snapshot: dict[str, Any]) -> ResolvedSpec:
    if snapshot["version"] != _VERSION:
        raise ValueError(
            f"the pickled pool has the unknown format version {snapshot['version']}: "
            f"this release reads version {_VERSION}"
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
    pool.native.set_state(np.ascontiguousarray(snapshot["states"]), started)
    pool.native.restore_flights(last_batch, pending, snapshot["pending_results"])
