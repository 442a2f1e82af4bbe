"""A pool's checked options and its spaces, without any simulator."""

import functools
import hashlib
import json
import math
import os
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from envpool2 import _core
from envpool2._registry.families import family_of
from envpool2._spec import machine
from envpool2._spec.arguments import check_integer, is_integer
from envpool2._spec.family import Family
from envpool2._spec.fields import FieldTree, fields_of
from envpool2._spec.names import unknown_name
from envpool2._spec.params import host_arrays
from envpool2._spec.seeds import first_seeds, host_seeds

RENDER_MODES = ("human", "rgb_array")
POOL_DEFAULTS: dict[str, Any] = {
    "num_envs": 1,
    "batch_size": None,
    "num_threads": 0,
    "thread_affinity_offset": -1,
    "seed": None,
    "autoreset_mode": AutoresetMode.NEXT_STEP,
    "max_episode_steps": None,
    "render_mode": None,
    "params": None,
}
_LARGEST_INT32 = 2**31 - 1


class PoolOptions:
    """The options that every pool has, checked as far as they can be without its task."""

    def __init__(self, given: dict[str, Any]) -> None:
        pool = POOL_DEFAULTS | given
        self.num_envs = check_integer("num_envs", pool["num_envs"], 1, _core.MAX_ENVS)
        self.batch_size = check_integer(
            "batch_size", _or_else(pool["batch_size"], self.num_envs), 1, self.num_envs
        )
        asked = check_integer("num_threads", pool["num_threads"], 0, _core.MAX_THREADS)
        self.num_threads = min(
            asked or machine.usable_cpu_count(), _core.MAX_THREADS, self.num_envs
        )
        self.thread_affinity_offset = _affinity_offset(pool["thread_affinity_offset"])
        self.seed = pool["seed"]
        host_seeds(self.seed, self.num_envs)
        self.autoreset_mode = _autoreset_mode(pool["autoreset_mode"])
        self.render_mode = pool["render_mode"]
        if self.render_mode not in (None, *RENDER_MODES):
            raise ValueError(unknown_name("render_mode", self.render_mode, RENDER_MODES))
        _time_limit(pool["max_episode_steps"], 0)


class PoolSpec(PoolOptions):
    """What `make` would build. `options` holds the task's own, defaults included."""

    def __init__(self, task_id: str, given: dict[str, Any], family: Family | None = None) -> None:
        self._family = family = family or family_of(task_id)
        super().__init__(given)
        pool = {name: given.get(name, default) for name, default in POOL_DEFAULTS.items()}
        entry = family.entry(task_id)
        self.task_id = task_id
        self.reward_threshold = (
            None if math.isnan(entry.reward_threshold) else entry.reward_threshold
        )

        task_options = {name: _builtin(given[name]) for name in given if name not in pool}
        self._task, self.options = family.configure(task_id, task_options)
        for name in task_options.keys() - self.options.keys():
            raise TypeError(unknown_name(f"{task_id} option", name, [*self.options, *pool]))
        self.reset_options = self._task.reset_options()
        self.max_episode_steps = _time_limit(
            pool["max_episode_steps"], family.max_episode_steps(task_id, self._task)
        )
        self.render_fps = family.render_fps(task_id, self._task)
        self.state_bytes = self._task.state_bytes()
        # What makes the same pool on any machine, but for its seeds and parameters.
        self._portable_options = task_options | {
            "num_envs": self.num_envs,
            "batch_size": self.batch_size,
            "num_threads": int(pool["num_threads"]),
            "autoreset_mode": self.autoreset_mode.value,
            "max_episode_steps": self.max_episode_steps or -1,
            "render_mode": self.render_mode,
        }

        self._autoreset = getattr(_core.Autoreset, self.autoreset_mode.name)
        self._info = fields_of(self._task.info())
        self.single_observation_space, self.single_action_space = self._shape_fields()
        self._params = fields_of(self._task.params())
        self.param_spec = {field.path: field.space() for field in self._params}
        self._first_params = None
        if pool["params"] is not None:
            self._first_params = host_arrays(pool["params"], self._params, self.num_envs)

    def _shape_fields(self) -> tuple[spaces.Space, spaces.Space]:
        self._observation = FieldTree.from_paths(self._task.observation())
        self._action = FieldTree.from_paths(self._task.action())
        return self._observation.space(), self._action.space()

    @functools.cached_property
    def _first_seeds(self) -> np.ndarray:
        return first_seeds(self.seed, self.num_envs)

    @property
    def _options_digest(self) -> int:
        """Stored in saved states, so it may never change for the same options."""
        if self.state_bytes == 0:
            return 0
        text = json.dumps(self._family.identity(self.options), sort_keys=True)
        return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "little")

    # Built on demand: their bounds are as large as a batch.
    @functools.cached_property
    def observation_space(self) -> spaces.Space:
        return batch_space(self.single_observation_space, self.num_envs)

    @functools.cached_property
    def action_space(self) -> spaces.Space:
        return batch_space(self.single_action_space, self.num_envs)

    def __repr__(self) -> str:
        return f"PoolSpec({self.task_id!r}, num_envs={self.num_envs}, options={self.options})"


def make_spec(task_id: str, **options: Any) -> PoolSpec:
    """Checks the options of `make`, and gives the spaces without building a pool."""
    return PoolSpec(task_id, options)


def _or_else(value: Any, default: Any) -> Any:
    return default if value is None else value


def _builtin(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return np.asarray(value).item() if getattr(value, "shape", None) == () else value


def _autoreset_mode(mode: Any) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        valid = [each.value for each in AutoresetMode]
        raise ValueError(unknown_name("autoreset_mode", mode, valid)) from None


def _time_limit(steps: Any, default: int) -> int | None:
    if steps is None:
        return default or None
    if is_integer(steps) and steps == -1:  # As in gymnasium.make.
        return None
    return check_integer("max_episode_steps", steps, 1, _LARGEST_INT32)


def _affinity_offset(given: Any) -> int:
    offset = check_integer("thread_affinity_offset", given, -1, _LARGEST_INT32)
    if offset != -1 and offset not in machine.allowed_cpus():
        raise ValueError(
            f"thread_affinity_offset is {offset}, "
            f"but this process may only use the CPUs {machine.allowed_cpus()}"
        )
    return offset
