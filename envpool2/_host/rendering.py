"""Frames of a pool. A task draws its own, or its family's Python code draws its saved states.

Either way, drawing changes no trajectory.
"""

import math
import os
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from envpool2._host.pool import HostPool
from envpool2._spec.extras import import_pygame
from envpool2._spec.family import Renderer
from envpool2._spec.resolved import ResolvedSpec

# pygame and OpenGL have state of the whole process, so all pools draw in turn.
_drawing = threading.RLock()


class PoolRenderer:
    """Any thread may use it."""

    def __init__(self, spec: ResolvedSpec) -> None:
        self._spec = spec
        self._renderer: Renderer | None = None
        self._window: _Window | None = None

    def render(self, pool: HostPool, ids: np.ndarray | None) -> tuple[np.ndarray, ...] | None:
        """The pool's options may differ from this spec's in those that only a renderer reads."""
        pool.begin_call()
        if self._spec.task.draws():
            frames = tuple(pool.native.render(ids))
        else:
            frames = self._draw_states(pool, ids)
        if self._spec.render_mode != "human":
            return frames
        with _drawing:
            self._window = self._window or _Window(self._spec)
            if frames:
                self._window.show(tile(frames))
        return None

    def close(self) -> None:
        if self._renderer is None and self._window is None:
            return
        with _drawing:
            for opened in (self._renderer, self._window):
                if opened is not None:
                    opened.close()
            self._renderer = self._window = None

    def _draw_states(self, pool: HostPool, ids: np.ndarray | None) -> tuple[np.ndarray, ...]:
        spec = self._spec
        with _drawing:
            renderer = self._renderer or spec.family.renderer(spec.task_id, spec.options)
            self._renderer = renderer
            return tuple(
                renderer.draw(spec.state.snapshot(row), spec.state.params(row))
                for row in pool.native.get_state(ids)
            )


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
