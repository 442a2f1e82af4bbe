"""What the families that run on MuJoCo have in common."""

from typing import Any

from envpool2 import _core
from envpool2._spec.family import Family, Renderer, usable_instruction_sets
from envpool2.sim.mujoco.library import import_bindings, load_library
from envpool2.sim.mujoco.opengl import needing_opengl
from envpool2.sim.mujoco.simd.engine import describe_kernel
from envpool2.sim.mujoco.simd.request import UnsupportedError


class PhysicsFamily(Family):
    # The extra that installs what it needs, if it is not named after the family.
    extra: str | None = None

    def entry(self, task_id: str) -> _core.Entry:
        # The family's library names MuJoCo's without a path, so that must be loaded first.
        load_library(self.extra or self.folder.name)
        return super().entry(task_id)

    def configure(self, task_id: str, options: dict[str, Any]) -> tuple[_core.Task, dict[str, Any]]:
        options = options | {"_instruction_set": usable_instruction_sets()[0]}
        task, in_force = super().configure(task_id, options)
        if in_force["engine"] == "mujoco":
            return task, in_force
        try:
            engine = {"engine": "simd", "_kernel": describe_kernel(task.options()["_request"])}
        except UnsupportedError as error:
            if in_force["engine"] == "simd":
                raise ValueError(f"{task_id}: {error}") from None
            engine = {"engine": "mujoco"}
        return super().configure(task_id, options | engine)

    def bytes_of_own_params(self, task: _core.Task) -> int:
        return task.options().get("_bytes_of_own_params", 0)

    def renderer(self, task_id: str, options: dict[str, Any]) -> Renderer:
        with needing_opengl():
            import_bindings()
        return super().renderer(task_id, options)
