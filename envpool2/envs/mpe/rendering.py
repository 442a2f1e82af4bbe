"""Hands a saved state to MPE2's own renderer."""

import importlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from envpool2._spec.extras import import_pygame, install_command

_TREASURE = "collect_treasure_v1"


class _Replay:
    """Stands in for the generator of a reset, which colours the entities by what it draws."""

    def __init__(self, choices: Iterable[int]) -> None:
        self._choices = iter(choices)

    def integers(self, *bounds: int) -> int:
        return next(self._choices)

    def uniform(self, low: float, high: float, size: int | None = None) -> Any:
        return 0.0 if size is None else np.zeros(size)


class Renderer:
    def __init__(self, task_id: str, options: dict[str, Any]) -> None:
        import_pygame()
        self._name = task_id.removeprefix("MPE/")
        try:
            module = importlib.import_module(f"mpe2.{self._name}")
        except ImportError:
            raise ImportError(f"rendering this task needs MPE2: {install_command('mpe')}") from None
        options = {name: value for name, value in options.items() if name != "state_info"}
        self._env = module.raw_env(render_mode="rgb_array", **options)

    def draw(self, snapshot: dict[str, Any], params: dict[str, Any]) -> np.ndarray:
        world, choices = self._env.world, snapshot.get("choices", ())
        if self._name == _TREASURE:
            _show_types(world, choices - 1)
        else:
            self._env.scenario.reset_world(world, _Replay(choices))
        for entity, position in zip(world.entities, snapshot["position"], strict=True):
            entity.state.p_pos = position
        for agent, message in zip(world.agents, snapshot.get("message", ()), strict=False):
            agent.state.c = message
        self._env.original_cam_range = snapshot["start_extent"].item()
        return np.ascontiguousarray(self._env.render())

    def close(self) -> None:
        """MPE2's `close` would shut down pygame for every other env as well."""


def _show_types(world: Any, types: np.ndarray) -> None:
    """Each entity has the type of treasure that it is or holds, or -1."""
    colors = world.treasure_colors
    for agent, held in zip(world.agents, types, strict=False):
        if agent.collector:
            agent.color = 0.85 * (colors[held] if held >= 0 else np.ones(3))
    for treasure, kind in zip(world.landmarks, types[len(world.agents) :], strict=True):
        treasure.alive, treasure.color = kind >= 0, colors[kind]
