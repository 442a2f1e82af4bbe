"""Hands a saved state to Gymnasium's own renderer."""

from typing import Any

import gymnasium
import numpy as np

from envpool2._spec.extras import import_pygame

_GENERATOR_BYTES = 32
# Where Gymnasium's `state` is among the members of each task's State.
_STATE_MEMBERS = {"CartPole": [0, 1, 2, 3], "Pendulum": [3, 2], "Acrobot": [6, 7, 4, 5]}


class Renderer:
    def __init__(self, task_id: str, options: dict[str, Any]) -> None:
        import_pygame()
        entry_point: Any = gymnasium.spec(task_id).entry_point
        make = gymnasium.envs.registration.load_env_creator(entry_point)
        self._env: Any = make(render_mode="rgb_array", **options)
        self._env.reset(seed=0)
        self._members = _STATE_MEMBERS.get(task_id.split("-")[0], [0, 1])

    def draw(self, named: dict[str, Any], params: dict[str, Any]) -> np.ndarray:
        snapshot: np.ndarray = named["_bytes"]
        vars(self._env).update(params)
        self._env.state = snapshot[_GENERATOR_BYTES:].view(np.float64)[self._members]
        return self._env.render()

    def close(self) -> None:
        self._env.close()
