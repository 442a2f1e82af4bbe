"""Explains the many ways in which drawing fails for want of OpenGL."""

import contextlib
from collections.abc import Iterator

from envpool2._spec.family import NoOpenGLError
from envpool2.sim.mujoco.library import BrokenMujocoError

# Once MuJoCo has looked for OpenGL's library and found none, a second look aborts the process.
_NO_LIBRARY = "OpenGL platform library has not been loaded"
_lasting_errors: list[str] = []


@contextlib.contextmanager
def needing_opengl() -> Iterator[None]:
    try:
        if _lasting_errors:
            raise RuntimeError(_lasting_errors[0])
        yield
    except (ValueError, TypeError, BrokenMujocoError):
        raise
    except Exception as error:
        if _NO_LIBRARY in str(error):
            _lasting_errors[:] = [str(error)]
        raise NoOpenGLError(
            f"MuJoCo could not draw: {error}\n"
            'Its renderer needs pip install ".[render]" and OpenGL. Without a display, install '
            "libosmesa6 and set MUJOCO_GL=osmesa, or with a GPU set MUJOCO_GL=egl. "
            'renderer="native" needs neither.'
        ) from error
