"""Hands a saved state to the renderer of the dm_control task."""

import contextlib
import functools
import importlib
import os
import threading
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np

from envpool2._spec.family import NoOpenGLError
from envpool2.envs.dmc import FAMILY
from envpool2.sim.mujoco.opengl import make_room_for_frames, needing_opengl, show_params

_open_physics: weakref.WeakSet[Any] = weakref.WeakSet()
_parents_physics: list[Any] = []
# dm_control deadlocks if one thread frees a physics while another draws it.
_using_physics = threading.RLock()
_script_has_ended = threading.Event()


def _leave_physics_to_parent() -> None:
    """A forked child has no drawing thread, so freeing or collecting one would wait for ever."""
    global _using_physics
    _using_physics = threading.RLock()
    _parents_physics.extend(_open_physics)
    _open_physics.clear()


os.register_at_fork(after_in_child=_leave_physics_to_parent)


@functools.cache
def _prepare_opengl() -> None:
    """Raises if there is none. dm_control would print tracebacks in both cases that this avoids."""
    import mujoco
    from dm_control import _render

    # Its wrapper of a context that could not be made fails again when it is collected.
    model = mujoco.MjModel.from_xml_string(
        '<mujoco><visual><quality shadowsize="0"/></visual></mujoco>'
    )
    opengl = _render.Renderer(max_width=1, max_height=1)
    try:
        with opengl.make_current() as context:
            context.call(
                lambda: mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50).free()
            )
    finally:
        opengl.free()


@functools.cache
def _free_physics_at_exit() -> None:
    """dm_control frees contexts on a thread of its own, which has ended by the time of `atexit`."""
    # The hook that ends that thread comes with this module, and the later hook runs first.
    importlib.import_module("concurrent.futures.thread")
    threading._register_atexit(_free_open_physics)  # type: ignore[attr-defined]  # noqa: SLF001


def _free_open_physics() -> None:
    _script_has_ended.set()  # The main thread counts as alive until this has returned.
    with _using_physics:
        while _open_physics:
            _open_physics.pop().free()


@contextlib.contextmanager
def _drawing() -> Iterator[None]:
    """The end of the script waits for this block, which cannot be entered afterwards."""
    with _using_physics:
        if _script_has_ended.is_set() or not threading.main_thread().is_alive():
            raise NoOpenGLError(
                "dm_control cannot draw: the main script has ended, and with it dm_control's "
                'drawing thread. Join this thread before the script ends, or use renderer="native".'
            )
        yield


class Renderer:
    def __init__(self, task_id: str, options: dict[str, Any]) -> None:
        self._domain, self._task = FAMILY.suite_names(task_id)
        self._camera = {name: options[name] for name in ("height", "width", "camera_id")}
        self._extra_params = options["extra_params"]
        poles = {"num_poles": options["num_poles"]} if "num_poles" in options else {}
        with _drawing(), needing_opengl():
            _free_physics_at_exit()
            from dm_control import suite

            _prepare_opengl()
            env = suite.load(self._domain, self._task, poles)
            self._physics = env.physics
            _open_physics.add(self._physics)
            make_room_for_frames(self._physics.model, options)
            env.reset()  # Some tasks size or hide their targets here.

    def draw(self, snapshot: dict[str, Any], params: dict[str, Any]) -> np.ndarray:
        import mujoco

        with _drawing():
            model, data = self._physics.model.ptr, self._physics.data.ptr
            show_params(model, params, self._extra_params)
            data.qpos, data.qvel, data.act = snapshot["qpos"], snapshot["qvel"], snapshot["act"]
            with needing_opengl():
                self._arrange(snapshot["scene"])
                mujoco.mj_forward(model, data)
                return np.ascontiguousarray(self._physics.render(**self._camera))

    def close(self) -> None:
        with _using_physics:
            if self._physics in _open_physics:
                _open_physics.discard(self._physics)
                self._physics.free()

    def _arrange(self, scene: np.ndarray) -> None:
        """The visible part of the task's native Arrange."""
        model, xz = self._physics.named.model, ["x", "z"]
        match self._domain, self._task.split("_"):
            case "finger", ["turn", _]:
                model.site_pos["target", xz] = scene
            case "fish", ["swim"]:
                model.geom_pos["target"] = scene
            case "reacher", _:
                model.geom_pos["target", :2] = scene
            case "swimmer", _:
                model.geom_pos["target", :2] = model.light_pos["target_light", :2] = scene
            case "stacker", _:
                model.body_pos["target", xz] = scene
            case "manipulator", [goal, prop]:
                receptacle = ["slot" if prop == "peg" else "cup"] if goal == "insert" else []
                for body in (f"target_{prop}", *receptacle):
                    model.body_pos[body, xz] = scene[:2]
                    model.body_quat[body] = np.cos(scene[2] / 2), 0, np.sin(scene[2] / 2), 0
            case "quadruped", ["escape"]:
                self._shape_terrain(scene)

    def _shape_terrain(self, scene: np.ndarray) -> None:
        import mujoco
        from scipy import ndimage  # type: ignore[import-untyped]

        model, contexts = self._physics.model.ptr, self._physics.contexts
        side, count = model.hfield_nrow[0], int(model.hfield_size[0, 0])
        bumps = ndimage.zoom(scene.reshape(count, count), side / count)
        axis = np.linspace(-1, 1, side)
        radius = np.hypot(axis, axis[:, None]).clip(0.04, 1)
        model.hfield_data = (np.sin(np.pi * radius) ** 2 * bumps).ravel()
        with contexts.gl.make_current() as context:
            context.call(mujoco.mjr_uploadHField, model, contexts.mujoco.ptr, 0)
