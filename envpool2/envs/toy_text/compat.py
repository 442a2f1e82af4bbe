"""EnvPool's terms for the toy text tasks."""

from typing import Any

import numpy as np

from envpool2._spec.fields import Field
from envpool2._spec.translation import Translation, bounded, cast, unbounded

# By a task's name, EnvPool's other ids for the same simulator.
_OLDER_IDS = {
    "Blackjack": ["tabular/Blackjack-v0"],
    "CliffWalking": ["CliffWalking-v0", "tabular/CliffWalking-v0"],
    "Taxi": ["Taxi-v3"],
}


class ToyTextTranslation(Translation):
    @classmethod
    def envpool_ids(cls, native_id: str) -> list[str]:
        return [native_id, *_OLDER_IDS.get(native_id.split("-")[0], [])]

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


TRANSLATION = ToyTextTranslation
