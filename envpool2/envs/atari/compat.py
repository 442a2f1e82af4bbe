"""The Atari games, whose ids without "ALE/" have EnvPool's options and rules already."""

from typing import Any

import numpy as np

from envpool2._spec.fields import Field
from envpool2._spec.translation import Translation, bounded, unbounded

_OPTIONS = (
    "stack_num frame_skip noop_max episodic_life reward_clip use_fire_reset img_height img_width "
    "mode difficulty full_action_space repeat_action_probability use_inter_area_resize gray_scale"
)


class AtariTranslation(Translation):
    @classmethod
    def envpool_ids(cls, native_id: str) -> list[str]:
        return [] if native_id.startswith("ALE/") else [native_id]

    def honoured(self) -> dict[str, Any]:
        return super().honoured() | self._native_defaults(*_OPTIONS.split())

    def fixed(self) -> dict[str, Any]:
        game = self._family.attributes(self.native_id)["game"]
        return {"task": game, "zero_discount_on_life_loss": False}

    def native_options(self) -> dict[str, Any]:
        # With episodic_life EnvPool counts and limits the steps of a game, not those of a life.
        limit = {"max_game_steps": self.config["max_episode_steps"], "max_episode_steps": -1}
        return super().native_options() | limit | {"ram_info": True}

    def _info_fields(self) -> list[Field]:
        return [
            unbounded("lives", np.int32),
            unbounded("reward", np.float32),
            bounded(unbounded("terminated", np.int32), 0, 1, discrete=True),
            unbounded("ram", np.uint8, 128),
        ]

    def _info(self, xp: Any, obs: Any, reward: Any, info: dict[str, Any]) -> dict[str, Any]:
        return info | {"reward": info["raw_reward"], "terminated": info["game_over"]}

    def _elapsed_step(self, info: dict[str, Any]) -> Any:
        return info["game_step"]


TRANSLATION = AtariTranslation
