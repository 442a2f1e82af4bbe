"""env_type="dm"."""

from typing import Any

import dm_env
import numpy as np
from dm_env import StepType, TimeStep, specs

from envpool2._host.results import StepResult
from envpool2._spec.fields import Field
from envpool2.compat._pool import EnvPool
from envpool2.compat._spec import named_tuple_type
from envpool2.compat._task import Task, unbounded


class DmEnvPool(EnvPool, dm_env.Environment):
    """The `observation` of a time step is a named tuple that holds the info too."""

    def observation_spec(self) -> Any:
        return self.spec.observation_spec()

    def action_spec(self) -> specs.Array:
        return self.spec.action_spec()

    def _step_result(self, xp: Any, results: StepResult) -> TimeStep:
        is_first = results[-1]["elapsed_step"] == 0
        obs, reward, terminated, truncated, info = self._task.translate(xp, results)
        done = terminated | truncated
        going_on = xp.where(is_first, int(StepType.FIRST), int(StepType.MID))
        is_final = done if self._task.discounts_at_time_limit else terminated
        return TimeStep(
            xp.where(done, int(StepType.LAST), going_on).astype(np.int32),
            reward,
            (~is_final).astype(np.float32),
            _state(
                info["env_id"],
                info["players"]["env_id"],
                (obs if isinstance(obs, dict) else {"obs": obs})
                | {field.path: info[field.path] for field in self._task.info_fields},
            ),
        )

    def _reset_result(self, results: StepResult) -> TimeStep:
        return self._step_result(np, results)


def observation_spec(task: Task) -> Any:
    env_id = array_spec("env_id", unbounded("", np.int32))
    fields = {field.path or "obs": field for field in task.observation_fields + task.info_fields}
    return _state(env_id, env_id, {name: array_spec(name, each) for name, each in fields.items()})


def array_spec(name: str, field: Field) -> specs.Array:
    if field.discrete:
        return specs.DiscreteArray(int(field.high.item()) + 1, field.dtype, name)
    # EnvPool gives a bound that all items share as one number.
    low, high = (
        bound.flat[0] if (bound == bound.flat[0]).all() else bound.reshape(field.shape)
        for bound in (field.low, field.high)
    )
    return specs.BoundedArray(field.shape, field.dtype, low, high, name)


def _state(env_id: Any, players_env_id: Any, members: dict[str, Any]) -> Any:
    players = named_tuple_type("players", ("env_id",))(players_env_id)
    state = named_tuple_type("State", ("env_id", "players", *members))
    return state(env_id, players, *members.values())
