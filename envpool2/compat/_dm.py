"""env_type="dm"."""

from typing import Any

import dm_env
import numpy as np
from dm_env import StepType, TimeStep, specs

from envpool2._spec.fields import StepResult
from envpool2.compat._dm_specs import state_tuple
from envpool2.compat._pool import EnvPool


class DmEnvPool(EnvPool, dm_env.Environment):
    """The `observation` of a time step is a named tuple that holds the info too."""

    def observation_spec(self) -> Any:
        return self.spec.observation_spec()

    def action_spec(self) -> specs.Array:
        return self.spec.action_spec()

    def _step_result(self, xp: Any, results: StepResult) -> TimeStep:
        is_first = results[-1]["elapsed_step"] == 0
        obs, reward, terminated, truncated, info = self._translation.translate(xp, results)
        done = terminated | truncated
        going_on = xp.where(is_first, int(StepType.FIRST), int(StepType.MID))
        is_final = done if self._translation.discounts_at_time_limit else terminated
        only_key = self._translation.observation_fields[0].path or "obs"
        return TimeStep(
            xp.where(done, int(StepType.LAST), going_on).astype(np.int32),
            reward,
            (~is_final).astype(np.float32),
            state_tuple(
                info["env_id"],
                info["players"]["env_id"],
                (obs if isinstance(obs, dict) else {only_key: obs})
                | {field.path: info[field.path] for field in self._translation.info_fields},
            ),
        )

    def _reset_result(self, results: StepResult) -> TimeStep:
        return self._step_result(np, results)
