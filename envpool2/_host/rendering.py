"""Frames of a pool. A task draws its own, or its family's Python code draws its saved states.

Either way, drawing changes no trajectory.
"""

import atexit
import functools
import math
import os
import threading
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from envpool2._host.fallback import fallback_pool
from envpool2._host.pool import HostPool
from envpool2._spec.extras import import_pygame
from envpool2._spec.family import NoOpenGLError, Renderer
from envpool2._spec.mixed import MixedSpec
from envpool2._spec.resolved import ResolvedSpec

# pygame and OpenGL have state of the whole process, so all pools draw in turn.
_drawing = threading.RLock()


def _forget_parents_turn() -> None:
    """A thread that was drawing at a fork does not exist in the child."""
    global _drawing
    _drawing = threading.RLock()


os.register_at_fork(after_in_child=_forget_parents_turn)


class PoolRenderer:
    """Any thread may use it."""

    def __init__(self, spec: ResolvedSpec) -> None:
        self._spec = spec
        # For each task that does not draw itself.
        self._renderers: dict[ResolvedSpec, Renderer] = {}
        self._fallback: HostPool | None = None
        self._window: _Window | None = None

    def render(self, pool: HostPool, ids: np.ndarray | None) -> tuple[np.ndarray, ...] | None:
        """The pool's options may differ from this spec's in those that only a renderer reads."""
        pool.begin_call()
        try:
            frames = self._frames(pool, ids)
        except NoOpenGLError as cause:
            with _drawing:
                self._fallback = self._fallback or fallback_pool(self._spec, cause)
            frames = self._frames(pool, ids)
        if self._spec.render_mode != "human":
            return frames
        with _drawing:
            self._window = self._window or _Window(self._spec)
            if frames:
                self._window.show(tile(frames))
        return None

    def close(self) -> None:
        if not (self._renderers or self._fallback or self._window):
            return
        with _drawing:
            fallback = self._fallback.native if self._fallback else None
            for opened in (*self._renderers.values(), fallback, self._window):
                if opened is not None:
                    opened.close()
            self._renderers, self._fallback, self._window = {}, None, None

    def _frames(self, pool: HostPool, ids: np.ndarray | None) -> tuple[np.ndarray, ...]:
        if (fallback := self._fallback) is None:
            return self._draw_pool(self._spec, pool, ids)
        with _drawing:
            fallback.native.set_state(pool.native.get_state(ids), ids, None, None)
            return self._draw_pool(fallback.spec, fallback, ids)

    def _draw_pool(
        self, spec: ResolvedSpec, pool: HostPool, ids: np.ndarray | None
    ) -> tuple[np.ndarray, ...]:
        if isinstance(spec, MixedSpec):
            return self._draw_several_tasks(spec, pool, ids)
        if spec.task.draws():
            return tuple(pool.native.render(ids))
        with _drawing:
            self._renderer_of(spec)  # A task without one says so before all else.
            return tuple(self._draw(spec, row) for row in pool.native.get_state(ids))

    def _renderer_of(self, spec: ResolvedSpec) -> Renderer:
        if spec not in self._renderers:
            self._renderers[spec] = spec.family.renderer(spec.task_id, spec.own_options)
        return self._renderers[spec]

    def _draw(self, spec: ResolvedSpec, row: np.ndarray) -> np.ndarray:
        with _drawing:
            frame = self._renderer_of(spec).draw(spec.state.snapshot(row), spec.state.params(row))
            _closed_at_exit().add(self)
            return frame

    def _draw_several_tasks(
        self, spec: MixedSpec, pool: HostPool, ids: np.ndarray | None
    ) -> tuple[np.ndarray, ...]:
        """Each frame has the size that its own task gives it."""
        drawn: Any = pool.native.render(ids) if spec.task.draws() else None
        rows: Any = None
        if not all(part.task.draws() for part in spec.parts):
            rows = pool.native.get_state(ids)
        frames = []
        for row, env in enumerate(range(spec.num_envs) if ids is None else ids.tolist()):
            part = spec.parts[spec.task_index(env)]
            if part.task.draws():
                shape = (*part.task.frame_size(), 3)
                frames.append(drawn[row].reshape(-1)[: math.prod(shape)].reshape(shape))
            else:
                frames.append(self._draw(part, spec.own_row(rows[row])))
        return tuple(frames)


@functools.cache
def _closed_at_exit() -> weakref.WeakSet[PoolRenderer]:
    """A renderer that is only collected at exit finds its OpenGL gone, and prints a traceback.

    This is first called after a frame, so its handler runs before those that OpenGL has added.
    """
    renderers: weakref.WeakSet[PoolRenderer] = weakref.WeakSet()
    process = os.getpid()

    @atexit.register
    def close_all() -> None:
        # A forked child lacks the threads of its parent's OpenGL.
        for renderer in list(renderers) if os.getpid() == process else ():
            renderer.close()

    return renderers


def tile(frames: Sequence[np.ndarray]) -> np.ndarray:
    """The frames in a grid with about as many columns as rows. Its cells fit the largest."""
    columns = math.ceil(math.sqrt(len(frames)))
    height, width = (max(frame.shape[axis] for frame in frames) for axis in (0, 1))
    size = math.ceil(len(frames) / columns) * height, columns * width
    grid = np.zeros((*size, *frames[0].shape[2:]), frames[0].dtype)
    for i, frame in enumerate(frames):
        top, left = i // columns * height, i % columns * width
        grid[top : top + frame.shape[0], left : left + frame.shape[1]] = frame
    return grid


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
