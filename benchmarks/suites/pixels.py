"""Observations from pixels, beside EnvPool's on Mesa's software OpenGL."""

import ctypes
import os
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks import drivers
from benchmarks.harness import Bench, ours, peer
from benchmarks.worker import Trial

_TASKS = ("WalkerWalk-v1", "CheetahRun-v1", "FingerSpin-v1")
_SIZES = ((84, 84), (320, 240), (640, 480))

# A ring of 50,000 triangles, which shades itself and shows in the floor.
_RING = """
<mujoco>
  <asset>
    <mesh name="ring" builtin="supertorus" params="158 .3 1 1" scale=".7 .7 .7"/>
    <material name="floor" rgba=".3 .4 .5 1" reflectance=".2"/>
  </asset>
  <worldbody>
    <light pos="1 -1 4" dir="-1 1 -4"/>
    <camera pos="0 -3 2" xyaxes="1 0 0 0 .45 1"/>
    <geom type="plane" size="2 2 .3" material="floor"/>
    <body pos="0 0 .8" euler="40 0 0">
      <joint name="tilt" axis="0 1 0" damping="100"/>
      <joint name="turn" damping="100"/>
      <geom type="mesh" mesh="ring" rgba=".8 .5 .3 1" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <actuator><motor joint="tilt" ctrlrange="-1 1"/></actuator>
</mujoco>
"""


def scan(task_id: str, num_envs: int = 32, length: int = 16, **options: Any) -> Trial:
    options = {"from_pixels": True, "camera_id": 0, **options}
    return drivers.scan("envpool2", task_id, num_envs, length=length, **options)


def envpool_scan(task_id: str) -> Trial:
    # MuJoCo takes its OpenGL from the library that it finds loaded.
    os.environ |= {"MUJOCO_GL": "osmesa", "LIBGL_ALWAYS_SOFTWARE": "1"}
    ctypes.CDLL("libOSMesa.so.8", ctypes.RTLD_GLOBAL)
    # Each env has OpenGL buffers of its own, and more envs than cores gain nothing.
    num_envs = len(os.sched_getaffinity(0))
    options: dict[str, Any] = {"from_pixels": True, "render_camera_id": 0}
    return drivers.scan("envpool", task_id, num_envs, length=2, x64=True, **options)


def microseconds_a_frame(task_id: str, width: int, height: int) -> float:
    """The CPU time of drawing alone, on one thread, a few steps into an episode."""
    with tempfile.TemporaryDirectory() as folder:
        options: dict[str, Any] = {"width": width, "height": height, "camera_id": 0}
        if task_id == "ring":
            task_id, options["xml_file"] = "InvertedPendulum-v5", Path(folder, "ring.xml")
            options["xml_file"].write_text(_RING)
        options |= {"render_mode": "rgb_array", "renderer": "native"}
        env = drivers.make("envpool2", task_id, num_envs=8, num_threads=1, **options)
    env.reset()
    times = []
    for action in drivers.random_actions(env, 8, env.num_envs):
        env.step(action)
        start = time.process_time()
        env.render()
        times.append((time.process_time() - start) / env.num_envs * 1e6)
    return statistics.median(times[1:])


def measure(bench: Bench) -> None:
    if not bench.has("envpool2/sim/mujoco/pixels.h"):
        return
    results = [
        bench.race(
            f"{task}, 84x84, scan",
            {"envpool2": ours(scan, task), "EnvPool": peer(envpool_scan, task)},
        )
        for task in _TASKS
    ]
    bench.geometric_mean("Geometric mean, 84x84, scan", results)
    for task in ("WalkerWalk-v1", "ring"):
        for width, height in _SIZES:
            contender = ours(microseconds_a_frame, task, width, height)
            bench.probe(f"{task}, {width}x{height}, drawing", "µs", {"envpool2": contender})
