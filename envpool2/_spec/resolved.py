"""A pool's checked options and its spaces, without any simulator."""

import copy
import functools
import math
import os
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space

from envpool2 import _core
from envpool2._spec.agents import spaces_of_agents
from envpool2._spec.columns import columns_of
from envpool2._spec.decoration import DECORATION_DEFAULTS, Observed, checked_decoration, decorate
from envpool2._spec.family import Family
from envpool2._spec.fields import FieldTree, fields_of
from envpool2._spec.identity import Identity
from envpool2._spec.names import unknown_name
from envpool2._spec.options import POOL_DEFAULTS, PoolOptions, time_limit
from envpool2._spec.params import host_arrays
from envpool2._spec.seeds import first_seeds
from envpool2._spec.state import StateLayout


class ResolvedSpec(PoolOptions):
    """All that the package needs to know to build and run a pool.

    Users never get one: they get a `PoolSpec`, which shows a part of it. `options` holds the
    task's own options, defaults included, and those of `decoration` that are not at their defaults.
    """

    # How many bits a seed has that is drawn from a JAX key: 128, or at most 32.
    key_seed_bits = 128
    observation: FieldTree

    def __init__(self, task_id: str, given: dict[str, Any], family: Family) -> None:
        self.family = family
        super().__init__(given)
        pool = {name: given.get(name, default) for name, default in POOL_DEFAULTS.items()}
        entry = family.entry(task_id)
        self.task_id = task_id
        self.reward_threshold = (
            None if math.isnan(entry.reward_threshold) else entry.reward_threshold
        )

        task_options = {name: _builtin(given[name]) for name in given if name not in pool}
        self.task, self.own_options = family.configure(task_id, task_options)
        self.bytes_of_own_params = family.bytes_of_own_params(self.task)
        # An option that the task has itself is the task's, whatever its name.
        others = {name: task_options[name] for name in task_options if name not in self.own_options}
        for name in others.keys() - DECORATION_DEFAULTS.keys():
            known = {*self.own_options, *DECORATION_DEFAULTS, *pool}
            raise TypeError(unknown_name(f"{task_id} option", name, known))
        self.decoration = checked_decoration(others)
        self.options = self.own_options | self.decoration
        of_agents, self.action_spaces = spaces_of_agents(self.task)
        self.agents = tuple(of_agents)
        # Without the keys that joining the agents adds.
        self.own_info = [field.path for field in fields_of(self.task.info())]
        self.takes_turns = bool(self.agents) and "to_act" in self.own_info
        if self.takes_turns and "action_repeat" in self.decoration:
            raise ValueError(f"{task_id} has no action_repeat, since its agents take turns")
        if self.agents:
            self.task = _core.join_agents(self.task)
        space, self.single_action_space = self._shape_fields()
        self.task, self.observation, self.single_observation_space, self.observation_spaces = (
            decorate(Observed(self.task, self.observation, space, of_agents), self.decoration)
        )
        self.reset_options = self.task.reset_options()
        self.max_episode_steps = time_limit(
            pool["max_episode_steps"], self.task.max_episode_steps()
        )
        self.render_fps = self.task.render_fps()
        self.state_bytes = self.task.state_bytes()
        # What makes the same pool on any machine, but for its seeds and parameters.
        self.portable_options = copy.deepcopy(self.options) | {
            "num_envs": self.num_envs,
            "batch_size": self.batch_size,
            "num_threads": int(pool["num_threads"]),
            "autoreset_mode": self.autoreset_mode.value,
            "max_episode_steps": self.max_episode_steps or -1,
            "render_mode": self.render_mode,
            "on_error": self.on_error,
        }

        self.autoreset = getattr(_core.Autoreset, self.autoreset_mode.name)
        self.error_mode = getattr(_core.OnError, self.on_error.upper())
        self.columns = columns_of(self.task, self.autoreset, self.error_mode)
        self.info_fields = fields_of(self.task.info())
        # For an info field that lies in dicts within the info, the keys that lead to it.
        self.nested_info: dict[str, tuple[Any, ...]] = {}
        self.param_fields = fields_of(self.task.params())
        self.param_spec = {field.path: field.space() for field in self.param_fields}
        self.state = StateLayout(self.task, self.param_fields)
        self.field_spec = {name: each.field.space() for name, each in self.state.readable.items()}
        self.first_params = None
        if pool["params"] is not None:
            self.first_params = host_arrays(pool["params"], self.param_fields, self.num_envs)

    def _shape_fields(self) -> tuple[spaces.Space, spaces.Space]:
        self.observation = FieldTree.from_paths(self.task.observation())
        self.action = FieldTree.from_paths(self.task.action())
        return self.observation.space(), self.action.space()

    def has_step_info(self, key: str, info: dict[str, Any]) -> np.ndarray:
        """The rows of `info` that have a key which the reference leaves out after a reset."""
        return info["elapsed_step"] != 0

    def nest_info(self, by_path: dict[str, Any]) -> dict[str, Any]:
        info: dict[str, Any] = {}
        for path, value in by_path.items():
            *outer, last = self.nested_info.get(path, (path,))
            inner = info
            for key in outer:
                inner = inner.setdefault(key, {})
            inner[last] = value
        return info

    @functools.cached_property
    def first_seeds(self) -> np.ndarray:
        return first_seeds(self.seed, self.num_envs)

    def identity(self) -> Identity:
        if self.state_bytes == 0:
            return Identity({}, {})
        flags = self.task.option_flags()

        def in_state(options: dict[str, Any]) -> dict[str, Any]:
            names = (name for name in self.options if name in options and not flags.get(name))
            return self.family.identity({name: options[name] for name in names})

        declared = self.task.option_defaults()
        defaults = self._options_if_none_given() if declared is None else declared
        return Identity(in_state(self.options), in_state(defaults), declared is not None)

    def _options_if_none_given(self) -> dict[str, Any]:
        try:
            return self.family.configure(self.task_id, {})[1]
        except (TypeError, ValueError):  # The task has an option that must be given.
            return {}

    # Built on demand: their bounds are as large as a batch.
    @functools.cached_property
    def observation_space(self) -> spaces.Space:
        return batch_space(self.single_observation_space, self.num_envs)

    @functools.cached_property
    def action_space(self) -> spaces.Space:
        return batch_space(self.single_action_space, self.num_envs)


def _builtin(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return np.asarray(value).item() if getattr(value, "shape", None) == () else value
