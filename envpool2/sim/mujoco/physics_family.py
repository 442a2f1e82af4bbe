"""What the two families that run on MuJoCo have in common."""

from typing import Any, ClassVar

from envpool2 import _core
from envpool2._spec.arguments import check_integer
from envpool2._spec.family import Family, Renderer
from envpool2.sim.mujoco.library import import_bindings, load_library
from envpool2.sim.mujoco.opengl import needing_opengl

_LONGEST_SIDE = 16_384


class PhysicsFamily(Family):
    """A family named after its extra. Native options that begin with _ are not the user's."""

    # Options that only the renderer reads, with their defaults.
    render_options: ClassVar[dict[str, Any]]

    def entry(self, task_id: str) -> _core.Entry:
        # The family's library names MuJoCo's without a path, so that must be loaded first.
        load_library(self.folder.name)
        return super().entry(task_id)

    def configure(self, task_id: str, options: dict[str, Any]) -> tuple[_core.Task, dict[str, Any]]:
        drawing = {name: options.get(name, value) for name, value in self.render_options.items()}
        for side in ("width", "height"):
            check_integer(side, drawing[side], 1, _LONGEST_SIDE)
        task, native = super().configure(task_id, self._without_render_options(options))
        return task, {name: native[name] for name in native if not name.startswith("_")} | drawing

    def identity(self, options: dict[str, Any]) -> dict[str, Any]:
        return self._without_render_options(options)

    def render_fps(self, task_id: str, task: _core.Task) -> int:
        return max(1, round(1 / task.options()["_step_seconds"]))

    def renderer(self, task_id: str, options: dict[str, Any]) -> Renderer:
        with needing_opengl():
            import_bindings()
        return super().renderer(task_id, options)

    def _without_render_options(self, options: dict[str, Any]) -> dict[str, Any]:
        return {name: options[name] for name in options if name not in self.render_options}
