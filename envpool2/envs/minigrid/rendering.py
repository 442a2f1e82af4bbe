"""Hands a saved state to MiniGrid's own renderer."""

from typing import Any

import numpy as np

_SIZE_AT, _CELLS_AT = 37, 144
_SETTINGS = ["agent_view_size", "see_through_walls", "highlight", "tile_size", "agent_pov"]


class Renderer:
    def __init__(self, task_id: str, options: dict[str, Any]) -> None:
        try:
            import minigrid.envs
        except ImportError:
            raise ImportError("rendering MiniGrid needs: pip install minigrid==3.3.0") from None
        self._core = minigrid.core
        # Every task is drawn alike.
        self._env: Any = minigrid.envs.EmptyEnv(render_mode="rgb_array")
        vars(self._env).update({name: options[name] for name in _SETTINGS})

    def draw(self, named: dict[str, Any], params: dict[str, Any]) -> np.ndarray:
        snapshot: np.ndarray = named["_bytes"]
        env = self._env
        env.width, env.height, x, y, env.agent_dir, *carried = snapshot[_SIZE_AT:][:7].tolist()
        env.agent_pos = x, y
        env.carrying = self._core.world_object.WorldObj.decode(*_codes(np.array(carried)))
        cells = snapshot[_CELLS_AT:][: 2 * env.width * env.height].reshape(env.height, -1, 2)
        env.grid, _ = self._core.grid.Grid.decode(_codes(cells).swapaxes(0, 1))
        return env.render()

    def close(self) -> None:
        self._env.close()


def _codes(cells: np.ndarray) -> np.ndarray:
    """From a cell's two bytes to its type, colour and state."""
    return np.stack([cells[..., 0] & 15, cells[..., 0] >> 4, cells[..., 1] & 3], axis=-1)
