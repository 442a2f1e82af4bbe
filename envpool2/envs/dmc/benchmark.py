"""The DeepMind Control Suite, beside the bare physics and EnvPool."""

import os
from typing import Any

from benchmarks import mujoco_drivers
from benchmarks.harness import Bench

_GENERATOR_BYTES = 2512
# Both stay within one episode when they are replayed, since a reset is no work of mj_step's.
_LENGTHS = {"WalkerWalk-v1": 100, "CheetahRun-v1": 900}


def model_of(task_id: str) -> tuple[Any, int]:
    os.environ["MUJOCO_GL"] = "disable"
    from dm_control import suite

    from envpool2.envs.dmc import FAMILY

    env = suite.load(*FAMILY.suite_names(task_id))
    return env.physics.model.ptr, round(env.control_timestep() / env.physics.timestep())


def measure(bench: Bench) -> None:
    for task_id, length in _LENGTHS.items():
        mujoco_drivers.measure_speeds(bench, task_id, length, model_of, _GENERATOR_BYTES)
    for task_id in (*_LENGTHS, "PendulumSwingup-v1"):
        mujoco_drivers.measure_saved_states(bench, task_id)
    mujoco_drivers.measure_start(bench, "WalkerWalk-v1", 32)
