"""The console's screen, with which a snapshot begins, in ALE's colours."""

import ctypes
from typing import Any

import numpy as np

from envpool2.envs.atari import FAMILY, rom_path
from envpool2.envs.atari.games import GAME_OF

_WIDTH = 160


class Renderer:
    def __init__(self, task_id: str, options: dict[str, Any]) -> None:
        game = GAME_OF[task_id]
        library = ctypes.CDLL(str(FAMILY.folder / "libbaseline.so"))
        self._palette = np.zeros((256, 3), np.uint8)
        self._rows = library.envpool2_atari_screen(
            game.encode(), bytes(rom_path(game)), self._palette.ctypes
        )
        if self._rows == 0:
            raise ValueError(f"cannot load the ROM {rom_path(game)}")

    def draw(self, named: dict[str, Any], params: dict[str, Any]) -> np.ndarray:
        snapshot: np.ndarray = named["_bytes"]
        return self._palette[snapshot[: self._rows * _WIDTH].reshape(self._rows, _WIDTH)]

    def close(self) -> None:
        pass
