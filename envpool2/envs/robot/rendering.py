"""Hands a saved state to MuJoCo's own renderer."""

from typing import Any

import numpy as np

from envpool2.envs.robot.models import compile_model
from envpool2.sim.mujoco.library import import_bindings
from envpool2.sim.mujoco.opengl import make_room_for_frames, needing_opengl, show_params

_STATE = ("qpos", "qvel", "act", "mocap_pos", "mocap_quat")


class Renderer:
    def __init__(self, task_id: str, options: dict[str, Any]) -> None:
        self._mujoco = import_bindings()
        self._model = compile_model(None, options["model"]).load()
        self._data = self._mujoco.MjData(self._model)
        self._camera, self._extra_params = options["camera_id"], options["extra_params"]
        make_room_for_frames(self._model, options)
        with needing_opengl():
            self._renderer = self._mujoco.Renderer(
                self._model, height=options["height"], width=options["width"]
            )

    def draw(self, snapshot: dict[str, Any], params: dict[str, Any]) -> np.ndarray:
        show_params(self._model, params, self._extra_params)
        for name in _STATE:
            if name in snapshot:
                setattr(self._data, name, snapshot[name])
        with needing_opengl():
            self._mujoco.mj_fwdKinematics(self._model, self._data)
            self._renderer.update_scene(self._data, camera=self._camera)
            return self._renderer.render()

    def close(self) -> None:
        self._renderer.close()
