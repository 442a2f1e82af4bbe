"""What the two families that run on MuJoCo have in common."""

from typing import Any

from envpool2 import _core
from envpool2._spec.family import Family, Renderer
from envpool2.sim.mujoco.library import import_bindings, load_library
from envpool2.sim.mujoco.opengl import needing_opengl


class PhysicsFamily(Family):
    """A family named after its extra."""

    def entry(self, task_id: str) -> _core.Entry:
        # The family's library names MuJoCo's without a path, so that must be loaded first.
        load_library(self.folder.name)
        return super().entry(task_id)

    def renderer(self, task_id: str, options: dict[str, Any]) -> Renderer:
        with needing_opengl():
            import_bindings()
        return super().renderer(task_id, options)
