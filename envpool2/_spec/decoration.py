"""The options that any task takes: the core wraps the task, and Gymnasium gives the spaces."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space

from envpool2 import _core
from envpool2._spec.agents import padded_box
from envpool2._spec.arguments import check_integer
from envpool2._spec.fields import ARRAY_SPACES, Field, FieldTree

# In the order in which they apply.
DECORATION_DEFAULTS: dict[str, Any] = {
    "action_repeat": 1,
    "flatten_observation": False,
    "frame_stack": None,
}
_MOST_REPEATS = 10_000
_MOST_FRAMES = 10_000
# Each field's index and space, in the order of the whole space.
_Leaves = list[tuple[int, spaces.Space]]


class Observed(NamedTuple):
    """A task, with the nesting and the space of its observations."""

    task: _core.Task
    tree: FieldTree
    space: spaces.Space
    # Each agent's own space. With agents, the options apply to each one's observation.
    of_agents: dict[str, spaces.Space]


def checked_decoration(given: Mapping[str, Any]) -> dict[str, Any]:
    """Those of these options in `given` that differ from their defaults."""
    repeats, flatten, depth = (given.get(*each) for each in DECORATION_DEFAULTS.items())
    if not isinstance(flatten, bool | np.bool_):
        raise TypeError(f"flatten_observation must be a bool, got {flatten!r}")
    checked = {
        "action_repeat": check_integer("action_repeat", repeats, 1, _MOST_REPEATS),
        "flatten_observation": bool(flatten),
        "frame_stack": depth
        if depth is None
        else check_integer("frame_stack", depth, 1, _MOST_FRAMES),
    }
    return {name: value for name, value in checked.items() if value != DECORATION_DEFAULTS[name]}


def decorate(observed: Observed, options: Mapping[str, Any]) -> Observed:
    """`options` come from `checked_decoration`."""
    if "action_repeat" in options:
        repeating = _core.repeat_actions(observed.task, options["action_repeat"])
        observed = observed._replace(task=repeating)
    if "flatten_observation" in options:
        observed = _flattened(observed)
    if "frame_stack" in options:
        observed = _stacked(observed, options["frame_stack"])
    return observed


def _flattened(observed: Observed) -> Observed:
    wholes = observed.of_agents.values() or [observed.space]
    of_each = [_array_leaves(observed.tree, whole, "flatten_observation") for whole in wholes]
    leaves = of_each[0]
    if not all(_differ_only_in_length(leaves, other) for other in of_each[1:]):
        raise ValueError(
            "flatten_observation would put padding inside an agent's vector, since the agents' "
            f"spaces differ in more than their last part's first axis: {observed.of_agents}"
        )
    pieces = [(index, *_one_hot(leaf)) for index, leaf in leaves]
    # The core refuses a vector that is too long, before its space would fill the memory.
    dtype = np.result_type(*(np.dtype(leaf.dtype) for _, leaf in leaves))
    task = _core.flatten_observations(observed.task, pieces, dtype)
    # By leaves, since Gymnasium cannot flatten a Dict with nothing in it.
    flat: list[Any] = [spaces.flatten_space(spaces.Tuple(dict(each).values())) for each in of_each]
    space = padded_box(flat) if observed.of_agents else flat[0]
    field = Field("", dtype, space.shape, space.low, space.high, discrete=False, step_only=False)
    of_agents = dict(zip(observed.of_agents, flat, strict=False))
    return Observed(task, FieldTree([field], 0), space, of_agents)


def _differ_only_in_length(one: _Leaves, other: _Leaves) -> bool:
    """Whether the two flat vectors are laid out alike, up to the end of the shorter."""

    def layout(leaves: _Leaves) -> list[Any]:
        return [
            ((leaf.shape or ())[index == leaves[-1][0] :], _one_hot(leaf)) for index, leaf in leaves
        ]

    return layout(one) == layout(other)


def _one_hot(space: spaces.Space) -> tuple[list[int], list[int]]:
    """The first value and the number of values of each element, if the space is discrete."""
    if isinstance(space, spaces.Discrete):
        return [int(space.start)], [int(space.n)]
    if isinstance(space, spaces.MultiDiscrete):
        return space.start.ravel().tolist(), space.nvec.ravel().tolist()
    return [], []


def _stacked(observed: Observed, depth: int) -> Observed:
    _array_leaves(observed.tree, observed.space, "frame_stack")
    task = _core.stack_frames(observed.task, depth)
    before = (len(observed.of_agents),) if observed.of_agents else ()

    def stacked(field: Field) -> Field:
        low, high = (
            bound if bound.size == 1 else np.tile(bound.reshape(*before, -1), depth).ravel()
            for bound in (field.low, field.high)
        )
        shape = (*before, depth, *field.shape[len(before) :])
        return dataclasses.replace(field, shape=shape, low=low, high=high)

    tree = observed.tree.with_fields([stacked(field) for field in observed.tree.fields])
    of_agents = {name: batch_space(own, depth) for name, own in observed.of_agents.items()}
    space = tree.space() if of_agents else batch_space(observed.space, depth)
    return Observed(task, tree, space, of_agents)


def _array_leaves(tree: FieldTree, whole: spaces.Space, option: str) -> _Leaves:
    def leaves(space: spaces.Space, indices: Any) -> Iterator[tuple[int, spaces.Space]]:
        if isinstance(space, spaces.Dict):
            for key, part in space.items():
                yield from leaves(part, indices[key])
        elif isinstance(space, spaces.Tuple):
            for part, inner in zip(space, indices, strict=True):
                yield from leaves(part, inner)
        elif isinstance(space, ARRAY_SPACES):
            yield indices, space
        else:
            raise TypeError(
                f"{option} needs observations that are arrays of one size, and the observation "
                f"space has a {type(space).__name__}, {space}. Convert it with a wrapper"
            )

    return list(leaves(whole, tree.nest(range(len(tree.fields)))))
