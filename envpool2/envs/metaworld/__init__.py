"""Meta-World's 50 tasks for a Sawyer arm."""

from pathlib import Path
from typing import Any
from xml.etree.ElementTree import parse, tostring

from envpool2 import _core
from envpool2._spec.arguments import is_integer
from envpool2._spec.names import unknown_name
from envpool2._spec.options import PoolOptions
from envpool2.sim.mujoco.physics_family import PhysicsFamily
from envpool2.sim.mujoco.textures import drop_textures, needs_textures

MT1 = "Meta-World/MT1"
# The ids that stand for a list of tasks.
_BENCHMARKS = {"Meta-World/MT10": "MT10", "Meta-World/MT50": "MT50"}


class _MetaWorld(PhysicsFamily):
    def has_task(self, task_id: str) -> bool:
        return super().has_task(MT1 if task_id in _BENCHMARKS else task_id)

    def names_in(self, benchmark: str) -> list[str]:
        """The values of `env_name` in "MT10" or "MT50", in the reference's order."""
        return self.attributes(MT1)[benchmark]

    def scene(self, env_name: str) -> dict[str, Any]:
        """The model's "file", and the body and site that a goal moves: "fixture" and "marker"."""
        scenes = self.attributes(MT1)["scenes"]
        if not isinstance(env_name, str):
            raise TypeError(f"env_name must be a string such as 'reach-v3', got {env_name!r}")
        if env_name not in scenes:
            raise ValueError(unknown_name("env_name", env_name, scenes))
        return scenes[env_name]

    def model_path(self, env_name: str) -> Path:
        from envpool2.envs.metaworld.models import models_folder

        name = self.scene(env_name)["file"]
        return models_folder() / "sawyer_xyz" / f"{name}.xml"

    def meaning(self, task_id: str, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        if task_id == MT1:
            return task_id, _seeded(options, 1)
        for name in options.keys() & {"env_name", "benchmark", "env_id"}:
            raise TypeError(f"{task_id} sets {name} for each of its tasks: give it to {MT1}")
        benchmark = _BENCHMARKS[task_id]
        names = self.names_in(benchmark)
        tasks = [
            (MT1, {"env_name": name, "benchmark": benchmark, "env_id": index})
            for index, name in enumerate(names)
        ]
        return tasks, _seeded({"num_tasks": len(names)} | options, len(names))

    def entry(self, task_id: str) -> _core.Entry:
        if task_id in _BENCHMARKS:
            raise ValueError(f"{task_id} is a list of tasks, and cannot be an entry of another")
        return super().entry(task_id)

    def configure(self, task_id: str, options: dict[str, Any]) -> tuple[_core.Task, dict[str, Any]]:
        path = self.model_path(options.get("env_name", "reach-v3"))
        model = parse(path).getroot()
        if not needs_textures(options):
            drop_textures(model, path.parent)
        files = {"_path": str(path), "_xml": tostring(model, "unicode")}
        return super().configure(task_id, options | files)


def _seeded(options: dict[str, Any], num_tasks: int) -> dict[str, Any]:
    """The reference's one seed also picks among the goals, so `task_seed` stands in for `seed`.

    The first env of each task gets it, and the others the numbers that follow.
    """
    seed: Any = options.get("task_seed")
    if options.get("seed") is not None or not is_integer(seed) or not 0 <= seed < 2**32:
        return options
    if num_tasks == 1:
        return options | {"seed": seed}
    count = PoolOptions({"num_envs": options.get("num_envs", num_tasks)}).num_envs
    firsts = [-(-task * count // num_tasks) for task in range(num_tasks)]
    seeds = [int(seed) + env - firsts[env * num_tasks // count] for env in range(count)]
    return options | {"seed": seeds}


FAMILY = _MetaWorld(Path(__file__).parent)
