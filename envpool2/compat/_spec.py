"""What EnvPool calls an `EnvSpec`: the options in force, and the spaces of one env."""

import collections
import functools
import importlib
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np

from envpool2._spec.fields import Field
from envpool2.compat._settings import Settings, has_old_gym


class EnvSpec:
    """`config` has every option under EnvPool's name. The spaces are those of one env."""

    def __init__(self, settings: Settings) -> None:
        self._translation = settings.translation
        self.config = settings.config
        self.reward_threshold = getattr(self.config, "reward_threshold", None)

    @functools.cached_property
    def observation_space(self) -> Any:
        return _space(_default_spaces(), self._translation.observation_fields)

    @functools.cached_property
    def action_space(self) -> Any:
        return _space(_default_spaces(), [self._translation.action_field])

    @functools.cached_property
    def gymnasium_observation_space(self) -> gymnasium.Space:
        return _space(gymnasium.spaces, self._translation.observation_fields)

    @functools.cached_property
    def gymnasium_action_space(self) -> gymnasium.Space:
        return _space(gymnasium.spaces, [self._translation.action_field])

    def observation_spec(self) -> Any:
        from envpool2.compat._dm_specs import observation_spec

        return observation_spec(self._translation)

    def action_spec(self) -> Any:
        from envpool2.compat._dm_specs import array_spec

        return array_spec("action", self._translation.action_field)

    def __repr__(self) -> str:
        return f"EnvSpec({self._translation.task_id!r}, {self.config})"


def _default_spaces() -> Any:
    return importlib.import_module("gym.spaces") if has_old_gym() else gymnasium.spaces


def _space(spaces: Any, fields: Sequence[Field]) -> Any:
    """In the `spaces` module of gym or of Gymnasium."""
    leaves = collections.OrderedDict()
    for field in fields:
        low, high = (
            np.resize(bound, field.shape).astype(field.dtype) for bound in (field.low, field.high)
        )
        if field.discrete:
            leaves[field.path] = spaces.Discrete(int(high) + 1)
        else:
            leaves[field.path] = spaces.Box(low, high, field.shape, field.dtype)
    return next(iter(leaves.values())) if len(leaves) == 1 else spaces.Dict(leaves)
