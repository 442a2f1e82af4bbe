"""What the families need to draw with MuJoCo's own renderer, which takes OpenGL."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from typing import Any

from envpool2._spec.extras import install_command
from envpool2._spec.family import NoOpenGLError
from envpool2.sim.mujoco.library import BrokenMujocoError, import_bindings

# Once MuJoCo has looked for OpenGL's library and found none, a second look aborts the process.
_NO_LIBRARY = "OpenGL platform library has not been loaded"
_lasting_errors: list[str] = []
# OpenGL's threads do not survive a fork, and a child that draws would wait for them for ever.
_drawing_processes: set[int] = set()


@contextlib.contextmanager
def needing_opengl() -> Iterator[None]:
    """Explains the many ways in which drawing fails for want of it."""
    _drawing_processes.add(os.getpid())
    if len(_drawing_processes) > 1 and not _lasting_errors:
        raise NoOpenGLError(
            "MuJoCo cannot draw: this process was forked from one that has used OpenGL. Start it "
            'with "spawn", or use renderer="native".'
        )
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
            f"Its renderer needs OpenGL, and these packages: {install_command('render')}\n"
            "Without a display, install libosmesa6 and set MUJOCO_GL=osmesa, or with a GPU set "
            'MUJOCO_GL=egl. renderer="native" needs neither.'
        ) from error


def make_room_for_frames(model: Any, options: dict[str, Any]) -> None:
    """An MjModel limits the size of the frames that are drawn off the screen."""
    frame = model.vis.global_
    frame.offwidth = max(frame.offwidth, options["width"])
    frame.offheight = max(frame.offheight, options["height"])


def show_params(model: Any, params: dict[str, Any], extra_params: Iterable[str]) -> None:
    """Gives an MjModel one env's sizes, places and colours. The usual parameters do not show."""
    arrays = [name for name in extra_params if hasattr(model, name)]
    for name in arrays:
        setattr(model, name, params[name])
    if arrays:
        mujoco = import_bindings()
        mujoco.mj_setConst(model, mujoco.MjData(model))


def take_context(renderer: Any) -> None:
    """Gymnasium's `MujocoRenderer` assumes that nobody else has drawn since it did."""
    if renderer.viewer is not None:
        renderer.viewer.make_context_current()
