"""Hands a saved state to PettingZoo's own renderer."""

from typing import Any

import numpy as np

from envpool2._spec.extras import import_pettingzoo, import_pygame


class Renderer:
    def __init__(self, task_id: str, options: dict[str, Any]) -> None:
        import_pygame()
        import_pettingzoo("rendering this game")
        from pettingzoo.classic.connect_four import connect_four
        from pettingzoo.classic.tictactoe import tictactoe

        self._is_connect_four = "connect_four" in task_id
        game: Any = connect_four if self._is_connect_four else tictactoe
        self._env = game.raw_env(render_mode="rgb_array", **options)

    def draw(self, snapshot: dict[str, Any], params: dict[str, Any]) -> np.ndarray:
        bits = np.unpackbits(snapshot["pieces"].view(np.uint8), bitorder="little")
        first, second = bits.reshape(2, 8, 8)
        board = first + 2 * second
        if self._is_connect_four:
            self._env.board = board[:6, :7].ravel().tolist()
        else:
            self._env.board.squares = board[:3, :3].ravel().tolist()
        return self._env.render()

    def close(self) -> None:
        """The reference's `close` would quit pygame for the whole process."""
