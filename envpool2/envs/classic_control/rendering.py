"""Hands a saved state to Gymnasium's own renderer."""

from typing import Any

import gymnasium
import numpy as np

from envpool2._spec.extras import import_pygame

# The fields that make up Gymnasium's `state`.
_STATE = {
    "Acrobot": ["angle1", "angle2", "speed1", "speed2"],
    "CartPole": ["x", "x_dot", "theta", "theta_dot"],
    "MountainCar": ["position", "velocity"],
    "MountainCarContinuous": ["position", "velocity"],
    "Pendulum": ["theta", "theta_dot"],
}


class Renderer:
    def __init__(self, task_id: str, options: dict[str, Any]) -> None:
        import_pygame()
        entry_point: Any = gymnasium.spec(task_id).entry_point
        make = gymnasium.envs.registration.load_env_creator(entry_point)
        self._env: Any = make(render_mode="rgb_array", **options)
        self._env.reset(seed=0)
        self._names = _STATE[task_id.split("-")[0]]

    def draw(self, snapshot: dict[str, Any], params: dict[str, Any]) -> np.ndarray:
        vars(self._env).update(params)
        self._env.state = np.array([snapshot[name] for name in self._names])
        return self._env.render()

    def close(self) -> None:
        self._env.close()
