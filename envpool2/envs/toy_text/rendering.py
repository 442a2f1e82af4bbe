"""Hands a saved state to Gymnasium's own renderer."""

import struct
from typing import Any

import gymnasium
import numpy as np

from envpool2._spec.extras import import_pygame

_GENERATOR_BYTES = 37


class Renderer:
    def __init__(self, task_id: str, options: dict[str, Any]) -> None:
        import_pygame()
        self._task_id = task_id
        self._env: Any = gymnasium.make(task_id, render_mode="rgb_array", **options).unwrapped

    def draw(self, named: dict[str, Any], params: dict[str, Any]) -> np.ndarray:
        snapshot: np.ndarray = named["_bytes"]
        state = snapshot[_GENERATOR_BYTES:].tobytes()
        if self._task_id == "Blackjack-v1":
            self._deal(*state)
        else:
            (self._env.s,) = struct.unpack_from("<I", state)
        if self._task_id == "Taxi-v4":
            self._env.lastaction = state[-1]
        return self._env.render()

    def close(self) -> None:
        self._env.close()

    def _deal(self, points: int, has_ace: int, _: int, *dealer: int) -> None:
        shown, hidden, suit, face = dealer
        self._env.player = [1, points - 1] if has_ace else [points]
        self._env.dealer = [shown, hidden]
        self._env.dealer_top_card_suit = "CDHS"[suit]
        self._env.dealer_top_card_value_str = {1: "A", 10: "JQK"[face]}.get(shown, str(shown))
