"""MuJoCo-v0: any model that MuJoCo compiles, as physics alone."""

import hashlib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from envpool2 import _core
from envpool2.envs.robot.models import compile_model
from envpool2.sim.mujoco.physics_family import PhysicsFamily


class _Robot(PhysicsFamily):
    extra = "mujoco"

    def all_ids(self) -> Collection[str]:
        """The task behind the adapter for MJX is not for users."""
        return [task_id for task_id in super().all_ids() if not task_id.startswith("_")]

    def has_task(self, task_id: str) -> bool:
        return task_id in super().all_ids()

    def configure(self, task_id: str, options: dict[str, Any]) -> tuple[_core.Task, dict[str, Any]]:
        """The compiled model takes the place of its file, so a pickle needs no file."""
        self.entry(task_id)  # It explains a missing or broken MuJoCo.
        xml_file, given = options.get("xml_file"), options.get("model")
        model = compile_model(xml_file, given)
        native = options | {"xml_file": None, "model": bytes(model)}
        task, in_force = super().configure(task_id, native)
        is_default = xml_file is None and given is None
        return task, in_force | {"model": None if is_default else model}

    def identity(self, options: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(options.get("model"), bytes):
            return options
        return options | {"model": hashlib.sha256(options["model"]).hexdigest()}

    def model(self, options: dict[str, Any]) -> Any:
        return compile_model(None, options["model"]).load()


FAMILY = _Robot(Path(__file__).parent)
