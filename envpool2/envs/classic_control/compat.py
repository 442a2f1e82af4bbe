"""EnvPool's terms for the classic control tasks."""

from typing import Any, ClassVar

import numpy as np

from envpool2._spec.fields import Field
from envpool2._spec.translation import Translation, unbounded


class ClassicControlTranslation(Translation):
    nearest_tasks: ClassVar = dict.fromkeys(["Pendulum-v0", "phys2d/Pendulum-v0"], "Pendulum-v1")

    @classmethod
    def envpool_ids(cls, native_id: str) -> list[str]:
        if native_id.startswith("CartPole"):
            return [native_id, f"phys2d/{native_id}"]
        return [native_id]

    def fixed(self) -> dict[str, Any]:
        return {"version": 1} if self.native_id == "Pendulum-v1" else {}

    def _info_fields(self) -> list[Field]:
        return [unbounded("state", np.float32, 2)] if self.native_id == "Acrobot-v1" else []

    def _info(self, xp: Any, obs: Any, reward: Any, info: dict[str, Any]) -> dict[str, Any]:
        return {"state": xp.arctan2(obs[..., 1:4:2], obs[..., 0:4:2])}


TRANSLATION = ClassicControlTranslation
