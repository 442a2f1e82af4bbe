"""A pool of several tasks. The core sees one task, which is made of these."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from envpool2 import _core
from envpool2._spec import params
from envpool2._spec.decoration import DECORATION_DEFAULTS
from envpool2._spec.family import Family
from envpool2._spec.identity import Identity
from envpool2._spec.options import POOL_DEFAULTS, PoolOptions
from envpool2._spec.resolved import ResolvedSpec

# Each entry is an id, or a pair of an id and its options.
TaskList = list[Any] | tuple[Any, ...]

# The id that specs and pickles have, beside the option "tasks", which holds the list.
MIXED_ID = "SeveralTasks"
# The one option of a pool that may differ between its tasks.
_LIMIT = "max_episode_steps"
_LONGEST_SPACE_SHOWN = 200


class MixedSpec(ResolvedSpec):
    """`parts` has the spec of each task, as of a pool with one env."""

    def __init__(
        self, entries: TaskList, given: dict[str, Any], family_of: Callable[[str], Family]
    ) -> None:
        listed = [_checked_entry(index, entry) for index, entry in enumerate(entries)]
        if not listed:
            raise ValueError("the list of tasks is empty")
        pool = {"num_envs": len(listed)} | {
            name: given[name] for name in given if name in POOL_DEFAULTS
        }
        num_envs = PoolOptions(pool).num_envs
        if num_envs < len(listed):
            raise ValueError(
                f"num_envs is {num_envs}, and each of the {len(listed)} tasks needs an env"
            )
        shared = {name: given[name] for name in given if name not in pool or name == _LIMIT}
        self.parts = [
            ResolvedSpec(task_id, shared | own, family_of(task_id).for_lists())
            for task_id, own in listed
        ]
        for part in self.parts:
            if part.agents:
                raise ValueError(
                    f"{part.task_id} has several agents, and cannot be in a list of tasks: "
                    "give it a pool of its own with make_multi_agent"
                )
        for index in range(1, len(self.parts)):
            _require_same_spaces(self.parts, index)

        limits = [part.max_episode_steps or 0 for part in self.parts]
        tasks = [(part.task, limit) for part, limit in zip(self.parts, limits, strict=True)]
        task, offset = _core.mix_tasks(tasks, num_envs)
        family = _Mixture(task, self.parts)
        super().__init__(MIXED_ID, pool | {_LIMIT: _common(limits) or -1}, family)
        self.reward_threshold = _common([part.reward_threshold for part in self.parts])
        self._own_row_start = params.row_bytes(self.param_fields) + offset
        # A key that one task gives only after a step, another may give after a reset too.
        at_reset = [{each.path for each in p.info_fields if not each.step_only} for p in self.parts]
        self._given_at_reset = {
            field.path: np.array([field.path in keys for keys in at_reset])
            for field in self.info_fields
            if field.step_only
        }

    def has_step_info(self, key: str, info: dict[str, Any]) -> np.ndarray:
        return super().has_step_info(key, info) | self._given_at_reset[key][info["task_index"]]

    def task_index(self, env: int) -> int:
        return env * len(self.parts) // self.num_envs

    def own_row(self, row: np.ndarray) -> np.ndarray:
        """The part of a saved row in which its task's `StateLayout` finds its fields."""
        return row[self._own_row_start :]

    def identity(self) -> Identity:
        tasks = [
            [part.task_id, part.identity().digest(), part.max_episode_steps] for part in self.parts
        ]
        return Identity({"tasks": tasks}, {})

    def _shape_fields(self) -> tuple[spaces.Space, spaces.Space]:
        first = self.parts[0]
        self.observation, self.action = first.observation, first.action
        return first.single_observation_space, first.single_action_space


class _Mixture(Family):
    """The family of one pool."""

    def __init__(self, task: _core.Task, parts: list[ResolvedSpec]) -> None:
        super().__init__(parts[0].family.folder)
        self._task, self._parts = task, parts

    def bytes_of_own_params(self, task: _core.Task) -> int:
        return max(part.bytes_of_own_params for part in self._parts)

    def entry(self, task_id: str) -> _core.Entry:
        return self._parts[0].family.entry(self._parts[0].task_id)

    def configure(self, task_id: str, options: dict[str, Any]) -> tuple[_core.Task, dict[str, Any]]:
        entries = [
            (part.task_id, part.options | {_LIMIT: part.max_episode_steps or -1})
            for part in self._parts
        ]
        return self._task, {"tasks": entries}


def _checked_entry(index: int, entry: Any) -> tuple[str, dict[str, Any]]:
    if isinstance(entry, str):
        return entry, {}
    is_pair = isinstance(entry, tuple | list) and len(entry) == 2
    if not (is_pair and isinstance(entry[0], str) and isinstance(entry[1], Mapping)):
        raise TypeError(
            f"task {index} of the list must be an id, or a pair of an id and a dict of options, "
            f"got {entry!r}"
        )
    task_id, options = entry
    for name in options:
        if name in POOL_DEFAULTS and name != _LIMIT:
            raise TypeError(
                f"{name} is an option of the whole pool: give it to make, not to {task_id}"
            )
    return task_id, dict(options)


def _common(values: list[Any]) -> Any:
    return values[0] if len(set(values)) == 1 else None


def _require_same_spaces(parts: list[ResolvedSpec], index: int) -> None:
    first, other = parts[0], parts[index]
    for role, one, another in [
        ("action", first.single_action_space, other.single_action_space),
        ("observation", first.single_observation_space, other.single_observation_space),
    ]:
        if difference := _difference(one, another):
            raise ValueError(
                f"{first.task_id} (task 0) and {other.task_id} (task {index}) have different "
                f"{role} spaces{difference}. {_cure(first, other, role)}"
            )


def _difference(one: Any, other: Any, where: str = "") -> str | None:
    """Words on the first part in which two spaces differ."""
    keys = _keys(one)
    if keys is not None and keys == _keys(other):
        inner = (_difference(one[key], other[key], f"{where}[{key!r}]") for key in sorted(keys))
        return next(filter(None, inner), None)
    if keys is None and one == other and one.dtype == other.dtype:
        return None
    return f"{where and f' at {where}'}: {_shown(one)} and {_shown(other)}"


def _keys(space: spaces.Space) -> set[Any] | None:
    if isinstance(space, spaces.Dict):
        return set(space.keys())
    return set(range(len(space))) if isinstance(space, spaces.Tuple) else None


def _shown(space: spaces.Space) -> str:
    text = " ".join(str(space).split())
    if len(text) <= _LONGEST_SPACE_SHOWN:
        return text
    half = _LONGEST_SPACE_SHOWN // 2
    return f"{text[:half]} ... {text[-half:]}"


def _cure(first: ResolvedSpec, other: ResolvedSpec, role: str) -> str:
    options = [DECORATION_DEFAULTS | part.options for part in (first, other)]
    unequal = [
        name for name in options[0] if options[1].get(name, options[0][name]) != options[0][name]
    ]
    # The options of two tasks differ in many ways that have nothing to do with their spaces.
    if first.task_id != other.task_id:
        unequal = [name for name in unequal if name in ("flatten_observation", "frame_stack")]
    if first.family is other.family and (known := first.family.cure_for_spaces(role, options)):
        return known
    if unequal and (role == "observation" or first.task_id == other.task_id):
        return f"Give both the same {' and '.join(unequal)}, or give them separate pools."
    return "Choose options that make the spaces equal, or give the tasks separate pools."
