"""Blackjack, FrozenLake, CliffWalking and Taxi."""

from collections.abc import Iterable
from numbers import Real
from pathlib import Path
from typing import Any

from envpool2 import _core
from envpool2._spec.family import Family


class _ToyText(Family):
    def configure(self, task_id: str, options: dict[str, Any]) -> tuple[_core.Task, dict[str, Any]]:
        if not task_id.startswith("FrozenLake"):
            return super().configure(task_id, options)
        task, in_force = super().configure(task_id, _lake_options(options))
        if in_force["desc"] is not None:
            in_force["desc"] = list(in_force["desc"])
        return task, in_force


def _lake_options(given: dict[str, Any]) -> dict[str, Any]:
    """Draws a random map, and turns any iterable or real number into one that the library takes."""
    options = dict(given)
    if given.get("desc") is not None:
        options["desc"] = _as_lists(given["desc"])
    elif given.get("map_name", "") is None:
        from gymnasium.envs.toy_text.frozen_lake import generate_random_map

        options["desc"] = generate_random_map()
    if isinstance(rewards := _as_lists(given.get("reward_schedule")), list):
        options["reward_schedule"] = [float(x) if isinstance(x, Real) else x for x in rewards]
    return options


def _as_lists(value: Any) -> Any:
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        return value
    return [_as_lists(item) for item in value]


FAMILY: Family = _ToyText(Path(__file__).parent)
