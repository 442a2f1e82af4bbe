"""env_type="gymnasium"."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import VectorEnv

from envpool2._host.results import StepResult
from envpool2.compat._pool import EnvPool
from envpool2.compat._spec import EnvSpec


class GymnasiumEnvPool(EnvPool, VectorEnv, gymnasium.Env):  # type: ignore[misc]
    """Both kinds of env, as in EnvPool, so that both kinds of wrapper take it."""

    def __init__(self, spec: EnvSpec) -> None:
        super().__init__(spec)
        self.metadata = self._env.metadata
        self.observation_space = self.single_observation_space = spec.gymnasium_observation_space
        self.action_space = self.single_action_space = spec.gymnasium_action_space

    def _step_result(self, xp: Any, results: StepResult) -> StepResult:
        return self._task.translate(xp, results)

    def _reset_result(self, results: StepResult) -> tuple[Any, dict[str, Any]]:
        obs, *_, info = self._step_result(np, results)
        return obs, info
