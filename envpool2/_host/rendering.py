"""Frames of a pool. A task draws its own, or its family's Python code draws its saved states.

Either way, drawing changes no trajectory.
"""

import math
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from envpool2._host.pool import HostPool
from envpool2._spec.extras import import_pygame
from envpool2._spec.resolved import ResolvedSpec


class PoolRenderer:
    def __init__(self, spec: ResolvedSpec) -> None:
        self._spec = spec
        self._renderer = (
            None if spec.task.draws() else spec.family.renderer(spec.task_id, spec.options)
        )
        self._window = _Window(spec) if spec.render_mode == "human" else None

    def render(self, pool: HostPool, ids: np.ndarray | None) -> tuple[np.ndarray, ...] | None:
        """The pool's options may differ from this spec's in those that only a renderer reads."""
        pool.begin_call()
        frames = self._draw(pool, ids)
        if self._window is None:
            return frames
        if frames:
            self._window.show(tile(frames))
        return None

    def close(self) -> None:
        if self._renderer is not None:
            self._renderer.close()
        if self._window is not None:
            self._window.close()

    def _draw(self, pool: HostPool, ids: np.ndarray | None) -> tuple[np.ndarray, ...]:
        if self._renderer is None:
            return tuple(pool.native.render(ids))
        layout = self._spec.state
        return tuple(
            self._renderer.draw(layout.snapshot(row) | _bytes(layout, row), layout.params(row))
            for row in pool.native.get_state(ids)
        )


def _bytes(layout: Any, row: np.ndarray) -> dict[str, np.ndarray]:
    """For the renderers that do not yet read their snapshots by name."""
    size = 8 * sum(np.size(value) for value in layout.params(row).values())
    return {"_bytes": row[48 + size :].copy()}


def tile(frames: Sequence[np.ndarray]) -> np.ndarray:
    """The frames in a grid that is about as wide as it is high."""
    columns = math.ceil(math.sqrt(len(frames)))
    padded = [*frames, *[np.zeros_like(frames[0])] * (-len(frames) % columns)]
    return np.vstack([np.hstack(padded[i : i + columns]) for i in range(0, len(padded), columns)])


class _Window:
    _LONGEST_SIDE = 1000

    def __init__(self, spec: ResolvedSpec) -> None:
        self._pygame = import_pygame()
        self._title = spec.task_id
        self._fps = spec.render_fps
        self._clock = self._pygame.time.Clock()

    def show(self, picture: np.ndarray) -> None:
        surface = self._pygame.surfarray.make_surface(picture.swapaxes(0, 1))
        scale = min(1, self._LONGEST_SIDE / max(surface.get_size()))
        size = tuple(max(1, round(side * scale)) for side in surface.get_size())
        self._screen(size).blit(self._pygame.transform.smoothscale(surface, size), (0, 0))
        self._pygame.event.pump()
        self._pygame.display.flip()
        self._clock.tick(self._fps)

    def close(self) -> None:
        self._pygame.display.quit()

    def _screen(self, size: tuple[int, ...]) -> Any:
        display = self._pygame.display
        screen = display.get_surface()
        if screen is not None and screen.get_size() == size:
            return screen
        display.init()
        # Without a display SDL quietly picks a driver that shows nothing.
        if display.get_driver() in ("offscreen", "dummy") and "SDL_VIDEODRIVER" not in os.environ:
            raise RuntimeError(
                'render_mode="human" needs a display: set DISPLAY, install xvfb and use xvfb-run, '
                'or use render_mode="rgb_array"'
            )
        display.set_caption(self._title)
        return display.set_mode(size)
