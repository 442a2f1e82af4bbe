"""Gymnasium's MuJoCo tasks."""

from pathlib import Path
from typing import Any, ClassVar

from envpool2 import _core
from envpool2.envs.mujoco.options import from_native, model_identity, to_native
from envpool2.sim.mujoco.library import load_plugins
from envpool2.sim.mujoco.physics_family import PhysicsFamily


class _Mujoco(PhysicsFamily):
    # None stands for the reference's own default.
    render_options: ClassVar[dict[str, Any]] = {
        "width": 480,
        "height": 480,
        "camera_id": None,
        "camera_name": None,
        "default_camera_config": None,
        "max_geom": 1000,
        "visual_options": None,
    }

    def configure(self, task_id: str, options: dict[str, Any]) -> tuple[_core.Task, dict[str, Any]]:
        if "xml_file" in options:
            load_plugins()
        task, native = super().configure(task_id, to_native(options))
        in_force = from_native(native)
        if "xml_file" in in_force and "xml_file" in options:
            in_force["xml_file"] = options["xml_file"]
        return task, in_force

    def identity(self, options: dict[str, Any]) -> dict[str, Any]:
        simulated = super().identity(options)
        if "xml_file" in simulated:
            simulated["xml_file"] = model_identity(simulated["xml_file"])
        return simulated


FAMILY = _Mujoco(Path(__file__).parent)
