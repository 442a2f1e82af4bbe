"""env_type="gymnasium"."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import VectorEnv

from envpool2._spec.fields import StepResult
from envpool2.compat._pool import EnvPool
from envpool2.compat._settings import Settings


class GymnasiumEnvPool(EnvPool, VectorEnv, gymnasium.Env):  # type: ignore[misc]
    """Both kinds of env, as in EnvPool, so that both kinds of wrapper take it."""

    def __init__(self, settings: Settings, remake: Callable[[], Any]) -> None:
        super().__init__(settings, remake)
        self.metadata = self._env.metadata
        self.observation_space = self.single_observation_space = (
            self.spec.gymnasium_observation_space
        )
        self.action_space = self.single_action_space = self.spec.gymnasium_action_space

    def _step_result(self, xp: Any, results: StepResult) -> StepResult:
        return self._translation.translate(xp, results)

    def _reset_result(self, results: StepResult) -> tuple[Any, dict[str, Any]]:
        obs, *_, info = self._step_result(np, results)
        return obs, info
