"""Hands a saved state to the renderer of the Gymnasium env."""

import warnings
from typing import Any

import gymnasium
import numpy as np

from envpool2.envs.mujoco.models import model_path
from envpool2.sim.mujoco.opengl import needing_opengl, show_params, take_context


class Renderer:
    def __init__(self, task_id: str, options: dict[str, Any]) -> None:
        given = {name: value for name, value in options.items() if value is not None}
        for ours in ("engine", "from_pixels", "pixels_only", "depth", "renderer"):
            del given[ours]
        self._extra_params = given.pop("extra_params")
        if "xml_file" in options:
            given["xml_file"] = str(model_path(options["xml_file"]))
        with needing_opengl(), warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # Of version 4.
            self._env: Any = gymnasium.make(task_id, render_mode="rgb_array", **given).unwrapped

    def draw(self, snapshot: dict[str, Any], params: dict[str, Any]) -> np.ndarray:
        show_params(self._env.model, params, self._extra_params)
        self._env.set_state(snapshot["qpos"], snapshot["qvel"])
        with needing_opengl():
            take_context(self._env.mujoco_renderer)
            return np.ascontiguousarray(self._env.render())

    def close(self) -> None:
        take_context(self._env.mujoco_renderer)
        self._env.close()
