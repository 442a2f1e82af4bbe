"""Gymnasium's MuJoCo tasks."""

from pathlib import Path
from typing import Any

from envpool2 import _core
from envpool2.envs.mujoco.models import assets_folder, lasting_name, model_identity, model_path
from envpool2.envs.mujoco.options import from_native, to_native
from envpool2.sim.mujoco.library import load_plugins
from envpool2.sim.mujoco.physics_family import PhysicsFamily


class _Mujoco(PhysicsFamily):
    def configure(self, task_id: str, options: dict[str, Any]) -> tuple[_core.Task, dict[str, Any]]:
        files = {"_folder": str(assets_folder())}
        if "xml_file" in options:
            load_plugins()
            name = options["xml_file"]
            files |= {"_path": str(model_path(name)), "xml_file": lasting_name(name)}
        task, in_force = super().configure(task_id, to_native(options) | files)
        return task, from_native(in_force)

    def identity(self, options: dict[str, Any]) -> dict[str, Any]:
        if "xml_file" not in options:
            return options
        return options | {"xml_file": model_identity(options["xml_file"])}


FAMILY = _Mujoco(Path(__file__).parent)
