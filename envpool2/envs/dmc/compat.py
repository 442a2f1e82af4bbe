"""EnvPool's terms for the DeepMind Control Suite."""

from typing import Any

import numpy as np

from envpool2._spec.fields import Field
from envpool2._spec.translation import unbounded
from envpool2.envs.dmc import FAMILY
from envpool2.sim.mujoco.translation import PhysicsTranslation

# EnvPool's frame_skip is the number of physics steps in one of dm_control's steps.
_FRAME_SKIPS = {
    "ball_in_cup": 10,
    "dog": 3,
    "finger": 2,
    "fish": 10,
    "hopper": 4,
    "humanoid": 5,
    "humanoid_CMU": 10,
    "manipulator": 10,
    "quadruped": 4,
    "stacker": 10,
    "swimmer": 15,
    "walker": 10,
}
# EnvPool gives all tasks of a domain the same keys, and zeros where a task has no such value.
# These are the last keys of each domain, in order, with their shapes.
_LAST_KEYS: dict[str, dict[str, tuple[int, ...]]] = {
    "dog": {"ball_state": (6,), "target_position": (3,)},
    "finger": {"target_position": (2,), "dist_to_target": ()},
    "fish": {"target": (3,)},
    "humanoid": {
        "joint_angles": (21,),
        "head_height": (),
        "extremities": (12,),
        "torso_vertical": (3,),
        "com_velocity": (3,),
        "position": (28,),
        "velocity": (27,),
    },
    "quadruped": {"rangefinder": (20,), "ball_state": (9,), "target_position": (3,)},
}


class DmcTranslation(PhysicsTranslation):
    discounts_at_time_limit = False

    def honoured(self) -> dict[str, Any]:
        return {"max_episode_steps": 1000, "frame_stack": 1}

    def fixed(self) -> dict[str, Any]:
        domain, name = FAMILY.suite_names(self.native_id)
        return {"frame_skip": _FRAME_SKIPS.get(domain, 1), "task_name": name}

    def _task_options(self) -> dict[str, Any]:
        return {"max_episode_steps": self.config["max_episode_steps"]}

    def _task_fields(self, native: list[Field]) -> list[Field]:
        last = _LAST_KEYS.get(FAMILY.suite_names(self.native_id)[0], {})
        first = [each for each in native if each.path not in last]
        return first + [unbounded(key, np.float64, *shape) for key, shape in last.items()]

    def _task_observation(self, xp: Any, obs: Any) -> Any:
        some = next(iter(obs.values()))
        return {
            field.path: obs[field.path]
            if field.path in obs
            else xp.zeros((len(some), *field.shape), some.dtype)
            for field in self.observation_fields
        }


TRANSLATION = DmcTranslation
