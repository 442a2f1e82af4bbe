"""Hands a saved state to Gymnasium's renderer, which the reference draws with."""

from typing import Any

import numpy as np

from envpool2._spec.names import unknown_name
from envpool2.envs.metaworld import FAMILY
from envpool2.sim.mujoco.library import import_bindings
from envpool2.sim.mujoco.opengl import (
    make_room_for_frames,
    needing_opengl,
    show_params,
    take_context,
)


class Renderer:
    def __init__(self, task_id: str, options: dict[str, Any]) -> None:
        self._mujoco = import_bindings()
        self._scene = FAMILY.scene(options["env_name"])
        self._extra_params = options["extra_params"]
        self._model = self._mujoco.MjModel.from_xml_path(
            str(FAMILY.model_path(options["env_name"]))
        )
        self._data = self._mujoco.MjData(self._model)
        make_room_for_frames(self._model, options)
        cameras = [self._model.camera(index).name for index in range(self._model.ncam)]
        if options["camera_name"] not in (None, *cameras):
            raise ValueError(unknown_name("camera_name", options["camera_name"], cameras))
        view = {name: options[name] for name in ("width", "height", "camera_id", "camera_name")}
        with needing_opengl():
            from gymnasium.envs.mujoco.mujoco_rendering import MujocoRenderer

            self._renderer: Any = MujocoRenderer(self._model, self._data, **view)

    def draw(self, snapshot: dict[str, Any], params: dict[str, Any]) -> np.ndarray:
        model, data = self._model, self._data
        show_params(model, params, self._extra_params)
        if body := self._scene["fixture"]:
            model.body(body).pos = snapshot["fixture"]
        if site := self._scene["marker"]:
            model.site(site).pos = snapshot["marker"]
        data.qpos, data.mocap_pos = snapshot["qpos"], snapshot["mocap_pos"]
        self._mujoco.mj_fwdKinematics(model, data)
        with needing_opengl():
            take_context(self._renderer)
            return np.ascontiguousarray(self._renderer.render("rgb_array"))

    def close(self) -> None:
        take_context(self._renderer)
        self._renderer.close()
