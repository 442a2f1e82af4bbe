"""Hands a saved state to MiniGrid's own renderer."""

from typing import Any

import numpy as np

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

    def draw(self, snapshot: dict[str, Any], params: dict[str, Any]) -> np.ndarray:
        env = self._env
        env.width, env.height = int(snapshot["width"]), int(snapshot["height"])
        env.agent_pos = int(snapshot["x"]), int(snapshot["y"])
        env.agent_dir = int(snapshot["direction"])
        env.carrying = self._core.world_object.WorldObj.decode(
            *_codes(snapshot["carried"]).tolist()
        )
        cells = np.stack([row["cells"] for row in snapshot["rows"]])
        env.grid, _ = self._core.grid.Grid.decode(_codes(cells).swapaxes(0, 1))
        return env.render()

    def close(self) -> None:
        self._env.close()


def _codes(cells: np.ndarray) -> np.ndarray:
    """From a cell's two bytes to its type, colour and state."""
    return np.stack([cells[..., 0] & 15, cells[..., 0] >> 4, cells[..., 1] & 3], axis=-1)
