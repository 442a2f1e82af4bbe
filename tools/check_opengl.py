"""Stops `make test` before it starts, if the tests could not draw MuJoCo's frames."""

import ctypes.util
import os

ADVICE = """\
The tests draw MuJoCo's frames with OSMesa, which is not installed. On Debian or Ubuntu:
  sudo apt-get install libosmesa6
With a GPU you can set MUJOCO_GL=egl instead, and with a display MUJOCO_GL=glfw."""

if __name__ == "__main__":
    is_wanted = os.environ.get("MUJOCO_GL", "osmesa") == "osmesa"
    if is_wanted and ctypes.util.find_library("OSMesa") is None:
        raise SystemExit(ADVICE)
