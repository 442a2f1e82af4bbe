"""MiniGrid's grid worlds, and the BabyAI tasks that play in them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from envpool2 import _core
from envpool2._spec.family import Family

__all__ = ["decode_mission"]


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
        return super().configure(task_id, {name: _plain(name, options[name]) for name in options})


def _plain(name: str, value: Any) -> Any:
    """MiniGrid takes a class as `obstacle_type`, and any sequence as a point."""
    if name == "obstacle_type" and isinstance(value, type | str):
        return (value.__name__ if isinstance(value, type) else value).lower()
    is_sequence = isinstance(value, Sequence) and not isinstance(value, str | bytes)
    return list(value) if is_sequence and len(value) == 2 else value


FAMILY: Family = _MiniGrid(Path(__file__).parent)
