"""Has Gymnasium build a saved state's level, poses its bodies, and lets it draw them."""

import functools
import importlib.util
from typing import Any

import gymnasium
import numpy as np

from envpool2._spec.extras import import_pygame
from envpool2.envs.box2d import _snapshots

_LEVELS_KEPT = 64
_LIDAR_OFF = 50  # Gymnasium flashes its rays by a count of frames.
_WALKER_FROM_LEFT_EDGE = 4


class Renderer:
    def __init__(self, task_id: str, options: dict[str, Any]) -> None:
        import_pygame()
        if importlib.util.find_spec("Box2D") is None:
            raise ImportError(f"rendering {task_id} needs: pip install box2d==2.3.10")
        self._task_id = task_id
        self._options = options
        self._level = functools.lru_cache(_LEVELS_KEPT)(self._build_level)

    def draw(self, named: dict[str, Any], params: dict[str, Any]) -> np.ndarray:
        snapshot: np.ndarray = named["_bytes"]
        env = self._level(snapshot[: _snapshots.GENERATOR.itemsize].tobytes())
        if self._task_id.startswith("CarRacing"):
            _stage_race(env, _snapshots.read_race(snapshot, len(env.road)))
        elif self._task_id.startswith("LunarLander"):
            _pose([env.lander, *env.legs], _snapshots.read_legged(snapshot, 3))
        else:
            _pose([env.hull, *env.legs], _snapshots.read_legged(snapshot, 5))
            env.scroll = env.hull.position.x - _WALKER_FROM_LEFT_EDGE
            env.lidar_render = _LIDAR_OFF
        return env.render()

    def close(self) -> None:
        self._level.cache_clear()

    def _build_level(self, generator: bytes) -> Any:
        env: Any = gymnasium.make(self._task_id, render_mode="rgb_array", **self._options).unwrapped
        env.verbose = False
        env.np_random = _snapshots.generator_of(generator)
        env.reset(options={"randomize": False})
        return env


def _pose(bodies: list[Any], saved: np.void) -> None:
    for body, state in zip(bodies, saved["bodies"], strict=True):
        body.angle = state["angle"].item()
        body.position = -body.GetWorldVector(body.localCenter) + state["centre"].tolist()
        body.linearVelocity = state["velocity"].tolist()
        body.angularVelocity = state["spin"].item()


def _stage_race(env: Any, saved: np.void) -> None:
    race = saved["race"]
    _pose([env.car.hull, *env.car.wheels], saved)
    for wheel, state in zip(env.car.wheels, race["wheels"], strict=True):
        wheel.omega, wheel.phase = state["spin"], state["phase"]
    for tile, is_touched in zip(env.road, saved["tiles"], strict=True):
        tile.color[:] = race["road"][0 if is_touched else tile.idx % 3]
    env.bg_color, env.grass_color = race["field"].tolist(), race["grass"].tolist()
    env.t, env.reward = race["seconds"], race["score"]
