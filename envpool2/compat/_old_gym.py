"""env_type="gym" with a gym below 0.26, as in EnvPool 0.8."""

from collections.abc import Callable
from typing import Any

import gym
import numpy as np

from envpool2._spec.fields import StepResult
from envpool2.compat._pool import EnvPool
from envpool2.compat._settings import Settings


class GymEnvPool(EnvPool, gym.Env):
    """`step` gives `(obs, reward, done, info)`, and `reset` by default the observation alone."""

    def __init__(self, settings: Settings, remake: Callable[[], Any]) -> None:
        super().__init__(settings, remake)
        self.observation_space = self.single_observation_space = self.spec.observation_space
        self.action_space = self.single_action_space = self.spec.action_space

    def _step_result(self, xp: Any, results: StepResult) -> tuple[Any, Any, Any, dict[str, Any]]:
        obs, reward, terminated, truncated, info = self._translation.translate(xp, results)
        info["TimeLimit.truncated"] = truncated
        return obs, reward, terminated | truncated, info

    def _reset_result(self, results: StepResult) -> Any:
        obs, *_, info = self._step_result(np, results)
        return (obs, info) if self.spec.config.gym_reset_return_info else obs
