"""Has Gymnasium build a saved state's level, poses its bodies, and lets it draw them."""

import functools
import importlib.util
from collections.abc import Iterable
from typing import Any

import gymnasium
import numpy as np

from envpool2._spec.extras import import_pygame
from envpool2.envs.box2d import FAMILY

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

    def draw(self, snapshot: dict[str, Any], params: dict[str, Any]) -> np.ndarray:
        level = snapshot["level"]
        env = self._level(
            state=_from_words(level["state"]),
            increment=_from_words(level["increment"]),
            spare=int(level["spare"]),
            has_spare=int(level["has_spare"]),
        )
        if self._task_id.startswith("CarRacing"):
            _stage_race(env, snapshot)
        elif self._task_id.startswith("LunarLander"):
            _pose([env.lander, *env.legs], snapshot["bodies"])
        else:
            _pose([env.hull, *env.legs], snapshot["bodies"])
            env.scroll = env.hull.position.x - _WALKER_FROM_LEFT_EDGE
            env.lidar_render = _LIDAR_OFF
        return env.render()

    def close(self) -> None:
        self._level.cache_clear()

    def _build_level(self, state: int, increment: int, spare: int, has_spare: int) -> Any:
        bits = np.random.PCG64()
        bits.state = {
            "bit_generator": "PCG64",
            "state": {"state": state, "inc": increment},
            "has_uint32": has_spare,
            "uinteger": spare,
        }
        env: Any = gymnasium.make(self._task_id, render_mode="rgb_array", **self._options).unwrapped
        env.verbose = False
        env.np_random = np.random.Generator(bits)
        env.reset(options={"randomize": False})
        return env


def tiles_and_bodies(snapshot: dict[str, Any], env: Any) -> tuple[np.ndarray, np.ndarray]:
    """The states of the tiles and of the car's bodies. Gymnasium's `env` has the same track."""
    fields = FAMILY.attributes("CarRacing-v3")["body_fields"]
    body = np.dtype([(name, dtype, tuple(shape)) for name, dtype, shape in fields])
    tiles, scene = np.split(snapshot["tiles_and_scene"], [len(env.road)])
    return tiles, np.frombuffer(scene, body, count=1 + len(env.car.wheels))


def _from_words(words: np.ndarray) -> int:
    low, high = words.tolist()
    return high << 64 | low


def _pose(bodies: list[Any], states: Iterable[Any]) -> None:
    for body, state in zip(bodies, states, strict=True):
        body.angle = state["angle"].item()
        body.position = -body.GetWorldVector(body.localCenter) + state["centre"].tolist()
        body.linearVelocity = state["velocity"].tolist()
        body.angularVelocity = state["spin"].item()


def _stage_race(env: Any, snapshot: dict[str, Any]) -> None:
    tiles, bodies = tiles_and_bodies(snapshot, env)
    _pose([env.car.hull, *env.car.wheels], bodies)
    for wheel, state in zip(env.car.wheels, snapshot["car"]["wheels"], strict=True):
        wheel.omega, wheel.phase = state["spin"], state["phase"]
    for tile, is_touched in zip(env.road, tiles, strict=True):
        tile.color[:] = snapshot["road_colors"][0 if is_touched else tile.idx % 3]["rgb"]
    env.bg_color = snapshot["field_color"].tolist()
    env.grass_color = snapshot["grass_color"].tolist()
    env.t, env.reward = snapshot["seconds"], snapshot["score"]
