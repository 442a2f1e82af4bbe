"""Blackjack, FrozenLake, CliffWalking and Taxi."""

from pathlib import Path
from typing import Any

from envpool2 import _core
from envpool2._spec.family import Family
from envpool2.envs.toy_text import _frozen_lake


class _ToyText(Family):
    def configure(self, task_id: str, options: dict[str, Any]) -> tuple[_core.Task, dict[str, Any]]:
        if not task_id.startswith("FrozenLake"):
            return super().configure(task_id, options)
        task, native = super().configure(task_id, _frozen_lake.to_native(options))
        return task, _frozen_lake.from_native(native)


FAMILY: Family = _ToyText(Path(__file__).parent)
