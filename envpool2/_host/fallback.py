"""Draws a pool's states where there is no OpenGL."""

import warnings

import numpy as np

from envpool2._host.pool import HostPool
from envpool2._registry.families import resolve
from envpool2._spec.family import NoOpenGLError
from envpool2._spec.resolved import ResolvedSpec


class FallbackRenderer:
    """Loads the states into a second pool, whose options have the task draw itself."""

    def __init__(self, spec: ResolvedSpec, cause: NoOpenGLError) -> None:
        options = spec.portable_options | {"renderer": "native", "batch_size": None}
        try:
            self._pool = HostPool(resolve(spec.task_id, options))
        except (TypeError, ValueError) as refusal:
            raise RuntimeError(f"{cause}\nrenderer='native' cannot stand in: {refusal}") from cause
        warnings.warn(f"{spec.task_id} is drawn with renderer='native'. {cause}", stacklevel=4)

    def draw(self, pool: HostPool, ids: np.ndarray | None) -> tuple[np.ndarray, ...]:
        self._pool.native.set_state(pool.native.get_state(ids), ids, None, None)
        return tuple(self._pool.native.render(ids))

    def close(self) -> None:
        self._pool.native.close()
