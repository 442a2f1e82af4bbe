"""Frames of a pool. They are drawn from saved states, so drawing changes no trajectory."""

import math
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from envpool2._spec import params as _params
from envpool2._spec.extras import import_pygame
from envpool2._spec.resolved import ResolvedSpec

_STATE_HEADER_BYTES = 48


class PoolRenderer:
    def __init__(self, spec: ResolvedSpec) -> None:
        self._spec = spec
        self._renderer = spec.family.renderer(spec.task_id, spec.options)
        self._window = _Window(spec) if spec.render_mode == "human" else None

    def render(self, states: np.ndarray) -> tuple[np.ndarray, ...] | None:
        frames = tuple(self._draw(state) for state in states)
        if self._window is None:
            return frames
        if frames:
            self._window.show(tile(frames))
        return None

    def close(self) -> None:
        self._renderer.close()
        if self._window is not None:
            self._window.close()

    def _draw(self, state: np.ndarray) -> np.ndarray:
        fields = self._spec.param_fields
        end = _STATE_HEADER_BYTES + 8 * sum(math.prod(field.shape) for field in fields)
        params = _params.by_name(state[_STATE_HEADER_BYTES:end].copy().view(np.float64), fields)
        snapshot = state[end:].copy()
        return self._renderer.draw(snapshot, {name: each[0] for name, each in params.items()})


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
