"""Gymnasium's MuJoCo tasks, and MaMuJoCo's, in which several agents share their robots."""

from pathlib import Path
from typing import Any

from envpool2 import _core
from envpool2._spec.family import Renderer
from envpool2.envs.mujoco import mamujoco
from envpool2.envs.mujoco.models import assets_folder, lasting_name, model_identity, model_path
from envpool2.envs.mujoco.options import from_native, to_native
from envpool2.sim.mujoco.library import load_plugins
from envpool2.sim.mujoco.physics_family import PhysicsFamily


class _Mujoco(PhysicsFamily):
    def configure(self, task_id: str, options: dict[str, Any]) -> tuple[_core.Task, dict[str, Any]]:
        if not task_id.startswith(mamujoco.PREFIX):
            return self._configure_robot(task_id, options)
        options = {"agent_conf": self.attributes(task_id)["agent_conf"]} | options
        options |= mamujoco.native_options(task_id, options)
        with mamujoco.own_model(task_id, options["agent_conf"]) as path:
            return self._configure_robot(task_id, options, path)

    def _configure_robot(
        self, task_id: str, options: dict[str, Any], own_model: str | None = None
    ) -> tuple[_core.Task, dict[str, Any]]:
        files = {"_folder": str(assets_folder())}
        if own_model is not None:
            files["_path"] = own_model
        elif "xml_file" in options:
            load_plugins()
            name = options["xml_file"]
            files |= {"_path": str(model_path(name)), "xml_file": lasting_name(name)}
        task, in_force = super().configure(task_id, to_native(options) | files)
        return task, from_native(in_force)

    def renderer(self, task_id: str, options: dict[str, Any]) -> Renderer:
        if not task_id.startswith(mamujoco.PREFIX):
            return super().renderer(task_id, options)
        of_robot = {name: options[name] for name in options if name not in mamujoco.OPTIONS}
        with mamujoco.own_model(task_id, options["agent_conf"]) as path:
            of_robot |= {"xml_file": path} if path else {}
            return super().renderer(self.attributes(task_id)["task"], of_robot)

    def identity(self, options: dict[str, Any]) -> dict[str, Any]:
        if "xml_file" not in options:
            return options
        return options | {"xml_file": model_identity(options["xml_file"])}


FAMILY = _Mujoco(Path(__file__).parent)
