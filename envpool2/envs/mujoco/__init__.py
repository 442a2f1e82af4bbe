"""Gymnasium's MuJoCo tasks."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from envpool2 import _core
from envpool2.envs.mujoco.library import PhysicsFamily, load_plugins
from envpool2.envs.mujoco.options import (
    RENDER_DEFAULTS,
    from_native,
    model_digest,
    render_defaults,
    to_native,
)

_IN_BOTH_VERSIONS = (
    "Ant",
    "HalfCheetah",
    "Hopper",
    "Humanoid",
    "HumanoidStandup",
    "InvertedDoublePendulum",
    "InvertedPendulum",
    "Reacher",
    "Swimmer",
    "Walker2d",
)
# Gymnasium refuses Pusher-v4 from MuJoCo 3 on.
_TASK_IDS = ("Pusher-v5", *(f"{name}-v{n}" for name in _IN_BOTH_VERSIONS for n in (4, 5)))


class _Mujoco(PhysicsFamily):
    def task_ids(self) -> Collection[str]:
        return _TASK_IDS

    def configure(self, task_id: str, options: dict[str, Any]) -> tuple[_core.Task, dict[str, Any]]:
        if "xml_file" in options:
            load_plugins()
        task, native = super().configure(task_id, to_native(options))
        in_force = from_native(native) | render_defaults(task_id)
        as_given = in_force.keys() & options.keys() & {"xml_file", *RENDER_DEFAULTS}
        return task, in_force | {name: options[name] for name in as_given}

    def identity(self, options: dict[str, Any]) -> dict[str, Any]:
        simulated = {name: options[name] for name in options if name not in RENDER_DEFAULTS}
        if "xml_file" in simulated:
            simulated["xml_file"] = model_digest(simulated["xml_file"])
        return simulated


FAMILY = _Mujoco(Path(__file__).parent)
