"""Hands a saved state to Gymnasium's own renderer."""

from typing import Any

import gymnasium
import numpy as np

from envpool2._spec.extras import import_pygame


class Renderer:
    def __init__(self, task_id: str, options: dict[str, Any]) -> None:
        import_pygame()
        self._task_id = task_id
        self._env: Any = gymnasium.make(task_id, render_mode="rgb_array", **options).unwrapped

    def draw(self, snapshot: dict[str, Any], params: dict[str, Any]) -> np.ndarray:
        if self._task_id == "Blackjack-v1":
            self._deal(snapshot)
        else:
            self._env.s = int(snapshot["position"])
        if self._task_id == "Taxi-v4":
            self._env.lastaction = int(snapshot["heading"])
        return self._env.render()

    def close(self) -> None:
        self._env.close()

    def _deal(self, snapshot: dict[str, Any]) -> None:
        points, shown = int(snapshot["points"]), int(snapshot["shown_card"])
        pictures = {1: "A", 10: "JQK"[snapshot["face"]]}
        self._env.player = [1, points - 1] if snapshot["has_ace"] else [points]
        self._env.dealer = [shown, int(snapshot["hidden_card"])]
        self._env.dealer_top_card_suit = "CDHS"[snapshot["suit"]]
        self._env.dealer_top_card_value_str = pictures.get(shown, str(shown))
