"""The DeepMind Control Suite."""

from pathlib import Path
from typing import Any

from envpool2 import _core
from envpool2.sim.mujoco.library import package_folder
from envpool2.sim.mujoco.physics_family import PhysicsFamily
from envpool2.sim.mujoco.textures import needs_textures


class _Dmc(PhysicsFamily):
    def suite_names(self, task_id: str) -> tuple[str, str]:
        """The domain and the task, as `suite.load` takes them."""
        attributes = self.attributes(task_id)
        return attributes["domain"], attributes["task"]

    def configure(self, task_id: str, options: dict[str, Any]) -> tuple[_core.Task, dict[str, Any]]:
        is_drawn = needs_textures(options)
        task, in_force = super().configure(task_id, options | self._model(task_id, is_drawn))
        if "num_poles" not in in_force:
            return task, in_force
        # The model depends on this option, which the task has now checked or filled in.
        model = self._model(task_id, is_drawn, in_force["num_poles"])
        return super().configure(task_id, options | model)

    def _model(self, task_id: str, is_drawn: bool, num_poles: int = 1) -> dict[str, str]:
        from envpool2.envs.dmc.models import model_xml

        domain, task = self.suite_names(task_id)
        path = package_folder("dm_control", "dmc") / "suite" / f"{domain}.xml"
        return {"_path": str(path), "_xml": model_xml(path, task, num_poles, is_drawn)}


FAMILY = _Dmc(Path(__file__).parent)
