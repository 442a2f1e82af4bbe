"""MiniGrid's grid worlds."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from envpool2 import _core
from envpool2._spec.arguments import is_integer
from envpool2._spec.family import Family

__all__ = ["decode_mission"]

# The library takes these as the text "x,y", or "" for None.
_POINTS = {"agent_start_pos", "agent_pos", "goal_pos", "agent_room"}
_NO_EFFECT_ON_STATE = {"highlight", "tile_size", "agent_pov", "position_info"}


def decode_mission(mission: ArrayLike) -> Any:
    """The text of `obs["mission"]`: a string for one env, nested lists of them for a batch."""
    codes = np.asarray(mission)
    if codes.dtype != np.uint8 or codes.ndim == 0:
        raise TypeError(f"mission must be an array of uint8, got {codes.dtype} {codes.shape}")
    if codes.ndim > 1:
        return [decode_mission(row) for row in codes]
    return codes.tobytes().rstrip(b"\0").decode()


class _MiniGrid(Family):
    def configure(self, task_id: str, options: dict[str, Any]) -> tuple[_core.Task, dict[str, Any]]:
        native = {
            name: _to_native(name, value)
            for name, value in options.items()
            if not (name == "max_steps" and value is None)
        }
        task, values = super().configure(task_id, native)
        for name in _POINTS & values.keys():
            values[name] = tuple(map(int, values[name].split(","))) if values[name] else None
        return task, values

    def identity(self, options: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in options.items() if name not in _NO_EFFECT_ON_STATE}


def _to_native(name: str, value: Any) -> Any:
    if name == "obstacle_type" and isinstance(value, type | str):
        return (value.__name__ if isinstance(value, type) else value).lower()
    if name not in _POINTS:
        return value
    if value is None:
        return ""
    if np.shape(value) != (2,) or not all(map(is_integer, value)):
        raise TypeError(f"{name} must be a pair of integers, got {value!r}")
    return f"{value[0]},{value[1]}"


FAMILY: Family = _MiniGrid(Path(__file__).parent)
