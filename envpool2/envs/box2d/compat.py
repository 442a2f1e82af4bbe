"""EnvPool's terms for the Box2D tasks."""

from typing import Any

from envpool2._spec.translation import Translation


class Box2DTranslation(Translation):
    @classmethod
    def envpool_ids(cls, native_id: str) -> list[str]:
        if native_id.startswith(("CarRacing", "LunarLander")):
            return [native_id, native_id.replace("-v3", "-v2")]
        return [native_id]

    def honoured(self) -> dict[str, Any]:
        return super().honoured() | self._native_defaults("hardcore", "lap_complete_percent")


TRANSLATION = Box2DTranslation
