"""Draws a pool's states where there is no OpenGL."""

import warnings
from typing import Any

from envpool2._host.pool import HostPool
from envpool2._registry.families import resolve
from envpool2._spec.family import NoOpenGLError
from envpool2._spec.mixed import MixedSpec
from envpool2._spec.resolved import ResolvedSpec


def fallback_pool(spec: ResolvedSpec, cause: NoOpenGLError) -> HostPool:
    """A second pool to load the states into, whose options have the tasks draw themselves.

    Raises `cause` if a task was told to use OpenGL, or if none has another renderer.
    """
    parts = spec.parts if isinstance(spec, MixedSpec) else [spec]
    renderers = {part.options.get("renderer") for part in parts}
    if "opengl" in renderers or "auto" not in renderers:
        raise cause
    options: dict[str, Any] = _drawing_natively(spec.portable_options) | {"batch_size": None}
    if isinstance(spec, MixedSpec):
        options["tasks"] = [(task, _drawing_natively(own)) for task, own in options["tasks"]]
    try:
        pool = HostPool(resolve(spec.task_id, options))
    except (TypeError, ValueError) as refusal:
        raise RuntimeError(f"{cause}\nrenderer='native' cannot stand in: {refusal}") from cause
    name = "The pool" if isinstance(spec, MixedSpec) else spec.task_id
    warnings.warn(f"{name} is drawn with renderer='native'. {cause}", stacklevel=4)
    return pool


def _drawing_natively(options: dict[str, Any]) -> dict[str, Any]:
    return options | {"renderer": "native"} if options.get("renderer") == "auto" else options
