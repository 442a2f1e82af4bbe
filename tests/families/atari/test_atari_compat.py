"""The Atari games of envpool2.compat, side by side with EnvPool's."""

import envpool
import pytest

from envpool2.envs.atari.games import GAME_OF
from families.beside_envpool import (
    SHARED_IDS,
    assert_equal,
    assert_runs_agree,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*precision lowered")


def test_every_game_of_envpools_has_its_id():
    assert GAME_OF.keys() & set(envpool.list_all_envs()) <= set(SHARED_IDS)


@pytest.mark.parametrize(
    "options",
    [
        {"episodic_life": True, "reward_clip": True},
        {"episodic_life": True, "max_episode_steps": 48, "noop_max": 1},
        {"repeat_action_probability": 0.25, "full_action_space": True, "max_episode_steps": 40},
        {"seed": [-5, 3], "stack_num": 1, "frame_skip": 3, "gray_scale": False, "img_width": 40},
    ],
    ids=["cleanrl", "limit over lives", "cleanba", "pictures"],
)
def test_atari_gives_envpools_run_seed_for_seed(options):
    _, reward, terminated, truncated, info = assert_runs_agree(
        "Breakout-v5", 250, assert_equal, **options
    )
    assert (terminated | truncated).any() and info["lives"].min() < 5 and reward.any()
