"""Classic control, toy text and Box2D."""

from typing import Any

import numpy as np

from envpool2._spec.fields import Field
from envpool2.compat._task import Task, bounded, cast, unbounded


class ClassicControl(Task):
    def fixed(self) -> dict[str, Any]:
        return {"version": 1} if self.native_id == "Pendulum-v1" else {}

    def _info_fields(self) -> list[Field]:
        return [unbounded("state", np.float32, 2)] if self.native_id == "Acrobot-v1" else []

    def _info(self, xp: Any, obs: Any, reward: Any, info: dict[str, Any]) -> dict[str, Any]:
        return {"state": xp.arctan2(obs[..., 1:4:2], obs[..., 0:4:2])}


class ToyText(Task):
    def honoured(self) -> dict[str, Any]:
        options = super().honoured()
        if self.native_id.startswith("FrozenLake"):
            return options | {"size": 8 if "8x8" in self.native_id else 4}
        return options | self._native_defaults("is_slippery", "natural", "sab")

    def native_options(self) -> dict[str, Any]:
        options = super().native_options()
        if "size" in self.config:
            size = self.config["size"]
            if size not in (4, 8):
                raise ValueError(f"size must be 4 or 8, got {size!r}")
            options["map_name"] = f"{size}x{size}"
        return options

    def _observation_fields(self) -> list[Field]:
        if self.native_id != "Blackjack-v1":
            return super()._observation_fields()
        return [bounded(unbounded("", np.int32, 3), 0, 31)]

    def _info_fields(self) -> list[Field]:
        return [unbounded("prob", np.float32)] if self.native_id.startswith("Cliff") else []

    def _observation(self, xp: Any, obs: Any) -> Any:
        return cast(xp, xp.stack(obs, axis=-1) if isinstance(obs, tuple) else obs, np.int32)


class Box2D(Task):
    def honoured(self) -> dict[str, Any]:
        return super().honoured() | self._native_defaults("hardcore", "lap_complete_percent")
