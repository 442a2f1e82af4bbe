"""The DeepMind Control Suite."""

import math
from pathlib import Path
from typing import Any, ClassVar

from envpool2 import _core
from envpool2._spec.arguments import check_integer
from envpool2.envs.dmc.tasks import SUITE_NAMES
from envpool2.sim.mujoco.library import package_folder
from envpool2.sim.mujoco.physics_family import PhysicsFamily

_MOST_POLES = 100
_MOST_STEPS = 2**31 - 1


class _Dmc(PhysicsFamily):
    render_options: ClassVar[dict[str, Any]] = {"width": 320, "height": 240, "camera_id": 0}

    def configure(self, task_id: str, options: dict[str, Any]) -> tuple[_core.Task, dict[str, Any]]:
        from envpool2.envs.dmc.models import model_xml

        domain, name = SUITE_NAMES[task_id]
        path = package_folder("dm_control", "dmc") / "suite" / f"{domain}.xml"
        poles = check_integer("num_poles", options.get("num_poles", 3), 1, _MOST_POLES)
        model = {"_path": str(path), "_xml": model_xml(path, name, poles)}
        task, in_force = super().configure(task_id, options | model)
        return task, in_force | ({"num_poles": poles} if name == "three_poles" else {})

    def max_episode_steps(self, task_id: str, task: _core.Task) -> int:
        options = task.options()
        steps = options["time_limit"] / options["_frame_seconds"] / options["frame_skip"]
        return math.ceil(steps) if steps <= _MOST_STEPS else 0


FAMILY = _Dmc(Path(__file__).parent)
