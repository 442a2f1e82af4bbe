"""Explains the many ways in which drawing fails for want of OpenGL."""

import contextlib
from collections.abc import Iterator

from envpool2.sim.mujoco.library import BrokenMujocoError


@contextlib.contextmanager
def needing_opengl() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, BrokenMujocoError):
        raise
    except Exception as error:
        raise RuntimeError(
            f"MuJoCo could not draw: {error}\n"
            'Drawing needs pip install ".[render]" and OpenGL. Without a display, install '
            "libosmesa6 and set MUJOCO_GL=osmesa, or with a GPU set MUJOCO_GL=egl."
        ) from error
