"""EnvPool's terms for Meta-World."""

import functools
from typing import Any

import numpy as np

from envpool2._spec.fields import Field
from envpool2._spec.translation import bounded, unbounded
from envpool2.envs.metaworld import FAMILY
from envpool2.sim.mujoco.translation import PhysicsTranslation

# EnvPool draws a new goal for each episode. This is the most that a pool can have.
_GOALS = 10_000
_FLAGS = ("success", "grasp_success")


def _envpool_id(env_name: str) -> str:
    return f"MetaWorld/{env_name.removesuffix('-v3').title().replace('-', '')}-v3"


class MetaWorldTranslation(PhysicsTranslation):
    @classmethod
    def envpool_ids(cls, native_id: str) -> list[str]:
        return [_envpool_id(name) for name in FAMILY.names_in("MT50")]

    def honoured(self) -> dict[str, Any]:
        return {
            "max_episode_steps": 500,
            "reward_threshold": 10.0,
            "frame_stack": 1,
            "partially_observable": True,
        }

    def fixed(self) -> dict[str, Any]:
        return {"frame_skip": 5, "task_name": FAMILY.names_in("MT50")[self._number]}

    @functools.cached_property
    def _number(self) -> int:
        return self.envpool_ids(self.native_id).index(self.task_id)

    def _task_options(self) -> dict[str, Any]:
        same = {name: self.config[name] for name in ("max_episode_steps", "partially_observable")}
        return same | {"env_name": self.config["task_name"], "num_goals": _GOALS}

    def _task_fields(self, native: list[Field]) -> list[Field]:
        return [unbounded(field.path, np.float64, *field.shape) for field in native]

    def _task_observation(self, xp: Any, obs: Any) -> Any:
        return obs

    def _info_fields(self) -> list[Field]:
        own = [unbounded(field.path, np.float64) for field in self.native.info_fields]
        own = [bounded(field, 0, 1) if field.path in _FLAGS else field for field in own]
        return [*own, unbounded("task_id", np.int32)]

    def _info(self, xp: Any, obs: Any, reward: Any, info: dict[str, Any]) -> dict[str, Any]:
        # A reset gives none of the task's info.
        zeros = {field.path: xp.zeros_like(reward) for field in self.info_fields}
        return zeros | info | {"task_id": xp.full_like(info["env_id"], self._number)}


TRANSLATION = MetaWorldTranslation
