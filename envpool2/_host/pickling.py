"""Copies of a pool. Pickles are users' data: they name `restore`, and hold only plain values."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from envpool2._spec import params as _params

if TYPE_CHECKING:
    from envpool2._host.vector_env import PoolEnv

_VERSION = 1


def take_image(env: PoolEnv) -> dict[str, Any]:
    spec = env._pool_spec
    if spec.state_bytes == 0:
        raise TypeError(f"cannot pickle or copy a pool of {spec.task_id}: it has no saved states")
    image = env._pool.take_image()
    return image | {
        "version": _VERSION,
        "task_id": spec.task_id,
        "options": spec._portable_options,
        "first_seeds": spec._first_seeds,
        "params": _params.by_name(image["params"], spec._params),
        "states": image["states"].reshape(-1, spec.state_bytes),
    }


def restore(image: dict[str, Any]) -> PoolEnv:
    from envpool2._host.vector_env import PoolEnv
    from envpool2._spec.config import PoolSpec

    if image["version"] != _VERSION:
        raise ValueError(
            f"the pickled pool has the unknown format version {image['version']}: "
            f"this release reads version {_VERSION}"
        )
    spec = PoolSpec(image["task_id"], image["options"] | {"params": image["params"]})
    spec._first_seeds = image["first_seeds"]
    env = PoolEnv(spec)
    env.set_state(image["states"], image["started"])
    last_batch, pending = (image[key].astype(np.int64) for key in ("last_batch", "pending"))
    env._pool.restore_flights(last_batch, pending, image["pending_results"])
    return env


# Pickles outlive the layout of the package, so they name a module that never moves.
restore.__module__ = "envpool2._pickling"
