"""The spaces of a task's agents, each by itself and together in dense arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from envpool2 import _core
from envpool2._spec.fields import FieldTree


def spaces_of_agents(task: _core.Task) -> tuple[dict[str, spaces.Space], dict[str, spaces.Space]]:
    """The observation spaces and the action spaces, by name. Empty for a task without agents."""
    agents = task.agents()
    return (
        {name: FieldTree.from_paths(observed).space() for name, observed, _ in agents},
        {name: FieldTree.from_paths(acted).space() for name, _, acted in agents},
    )


def padded_box(boxes: Sequence[spaces.Box]) -> spaces.Box:
    """These along a new first axis. Padding has the bounds zero."""
    shape = (len(boxes), *np.max([box.shape for box in boxes], axis=0).tolist())
    low, high = np.zeros((2, *shape), boxes[0].dtype)
    for agent, box in enumerate(boxes):
        low[agent][own_part(box)], high[agent][own_part(box)] = box.low, box.high
    return spaces.Box(low, high, dtype=low.dtype.type)


def own_part(space: spaces.Space) -> tuple[slice, ...]:
    """Indexes the values of this space in one agent's padded array."""
    return tuple(map(slice, space.shape or ()))


def unpadded(space: spaces.Space, of_all: Any, index: tuple[int, ...]) -> Any:
    """One agent's value of `space`, from dense arrays in which `index` leads to that agent."""
    if isinstance(space, spaces.Dict):
        return {key: unpadded(part, of_all[key], index) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(unpadded(*each, index) for each in zip(space, of_all, strict=True))
    return of_all[(*index, *own_part(space))]
