"""EnvPool's terms for Gymnasium's MuJoCo tasks."""

import dataclasses
from typing import Any, ClassVar

import numpy as np

from envpool2._spec.family import Family
from envpool2._spec.fields import Field
from envpool2._spec.translation import unbounded
from envpool2.envs.mujoco import compat_tables as tables
from envpool2.sim.mujoco.translation import PhysicsTranslation

# The contact forces that end an observation of Ant or of a humanoid below version 5.
_NUM_FORCES = 84
# EnvPool runs the version before 4 on the same simulator. These tasks never had a version 3.
_WITHOUT_V3 = ("HumanoidStandup", "InvertedDoublePendulum", "InvertedPendulum", "Reacher")
# The first camera of these models follows the robot, and EnvPool's pixels are its view.
_TRACKED = ("Ant", "HalfCheetah", "Hopper", "Humanoid", "HumanoidStandup", "Swimmer", "Walker2d")


class MujocoTranslation(PhysicsTranslation):
    """Without `post_constraint` EnvPool computes no contact forces, so it shows zeros for them."""

    nearest_tasks: ClassVar = dict.fromkeys(["Pusher-v2", "Pusher-v4"], "Pusher-v5")

    @classmethod
    def envpool_ids(cls, native_id: str) -> list[str]:
        name, _, version = native_id.rpartition("-")
        if name not in tables.DEFAULTS:
            return []
        if version == "v4":
            return [native_id, f"{name}-v{2 if name in _WITHOUT_V3 else 3}"]
        return [native_id]

    def __init__(self, family: Family, task_id: str, native_id: str) -> None:
        super().__init__(family, task_id, native_id)
        self._name, version = task_id.split("-")
        self._is_v5 = version == "v5"
        defaults = tables.SHARED_DEFAULTS | tables.DEFAULTS[self._name]
        changes = tables.VERSION_DEFAULTS.get(version, {}) | self._native_defaults("xml_file")
        self._defaults = {name: changes.get(name, value) for name, value in defaults.items()}

    def honoured(self) -> dict[str, Any]:
        options = super().honoured()
        if self._name == "Hopper":
            options["reward_threshold"] = 6000.0
        switches = () if self._is_v5 else ("post_constraint", "use_contact_force")
        return options | {
            name: value
            for name, value in self._defaults.items()
            if name in (*switches, "frame_stack") or self._native_name(name)
        }

    def fixed(self) -> dict[str, Any]:
        honoured = self.honoured()
        return {name: value for name, value in self._defaults.items() if name not in honoured}

    def _task_options(self) -> dict[str, Any]:
        options = {"max_episode_steps": self.config["max_episode_steps"]}
        for name in self._defaults:
            native = self._native_name(name)
            if native and native.endswith("_range"):
                pair = options.setdefault(native, list(self._usual.options[native]))
                pair[name.endswith("_max")] = self.config[name]
            elif native:
                options[native] = self.config[name]

        uses_forces = self.config.get("use_contact_force", False) and not self._is_v5
        has_forces = self._is_v5 or self.config["post_constraint"]
        self._appends_zeros = self._name == "Ant" and uses_forces and not has_forces
        self._hides_forces = self._name.startswith("Humanoid") and not has_forces
        if uses_forces and has_forces:
            if self._name != "Ant":
                raise ValueError(
                    f"envpool2 has no contact cost in {self.task_id}, which use_contact_force and "
                    "post_constraint ask for together: Humanoid-v5 has it"
                )
            options["use_contact_forces"] = True
        return options

    def _native_name(self, name: str) -> str | None:
        if name.endswith(("_min", "_max")):
            name = f"{name[:-4]}_range"
        names = (name, tables.OTHER_OPTION_NAMES.get(name))
        return next((each for each in names if each in self._usual.options), None)

    def _usual_camera(self) -> int:
        return 0 if self._name in _TRACKED else -1

    def _task_fields(self, native: list[Field]) -> list[Field]:
        (size,) = native[0].shape
        return [unbounded("", np.float64, size + _NUM_FORCES * self._appends_zeros)]

    def _action_field(self) -> Field:
        field = super()._action_field()
        # The bounds as they were written, before float32 rounded them.
        low, high = (np.float32(each).astype(str).astype(float) for each in (field.low, field.high))
        return dataclasses.replace(field, dtype=np.dtype(np.float64), low=low, high=high)

    def _info_fields(self) -> list[Field]:
        return [unbounded(key, np.float64) for key in tables.INFO_KEYS[self._name].split()]

    def _task_observation(self, xp: Any, obs: Any) -> Any:
        if not (self._hides_forces or self._appends_zeros):
            return obs
        kept = obs[..., :-_NUM_FORCES] if self._hides_forces else obs
        return xp.concatenate([kept, xp.zeros((*obs.shape[:-1], _NUM_FORCES), obs.dtype)], axis=-1)

    def _reward(self, reward: Any, info: dict[str, Any]) -> Any:
        return reward - info.get("reward_impact", 0) if self._hides_forces else reward

    def _info(self, xp: Any, obs: Any, reward: Any, info: dict[str, Any]) -> dict[str, Any]:
        """EnvPool has zeros where an env has only been reset."""
        has_stepped = info["elapsed_step"] != 0
        values = {}
        for key in (field.path for field in self.info_fields):
            value = info.get(key, info.get(tables.NEWER_INFO_KEYS.get(key, key), 0.0))
            values[key] = xp.where(has_stepped, value, 0)
        if self._hides_forces:
            values["reward_impact"] = xp.zeros_like(reward)
        if self._name == "HumanoidStandup":
            values["reward_alive"] = xp.ones_like(reward)
        if self.native.options.get("use_contact_forces"):
            # Gymnasium's Ant-v4 then has the contact cost under the control cost's key.
            contact = values["reward_contact"] = values["reward_ctrl"]
            gains = values["reward_forward"] + values["reward_survive"]
            values["reward_ctrl"] = reward - gains - contact
        return values


TRANSLATION = MujocoTranslation
