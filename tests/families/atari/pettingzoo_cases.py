"""The games for several players, against PettingZoo and SuperSuit."""

import functools
import platform
from dataclasses import replace

import numpy as np
import pytest
from agent_parity import AgentCase
from benchmarks.suites.atari import USUAL_WRAPPERS, pettingzoo_env
from gymnasium.vector import AutoresetMode
from parity import ALL_MODES

# Without -m long, the others are compared with digests alone.
QUICK = (
    *("boxing_v2", "double_dunk_v3", "ice_hockey_v2", "mario_bros_v3", "pong_v3"),
    *("space_invaders_v2", "surround_v2", "tennis_v3", "wizard_of_wor_v3"),
)
GAMES = (
    *QUICK,
    *("basketball_pong_v3", "combat_plane_v2", "combat_tank_v2", "entombed_competitive_v3"),
    *("entombed_cooperative_v3", "flag_capture_v2", "foozpong_v3", "joust_v3", "maze_craze_v3"),
    *("othello_v3", "quadrapong_v4", "space_war_v2", "video_checkers_v4", "volleyball_pong_v3"),
    "warlords_v3",
)
IDS = [f"PettingZoo/{game}" for game in GAMES]


def reference(game, **options):
    """The env that the family's benchmark.py races too."""
    if platform.machine() != "x86_64":
        pytest.skip("PettingZoo's emulator has wheels for x86-64 alone; the digests stand in")
    return pettingzoo_env(game, **options)


def same_ram(pool, references):
    theirs = [env.unwrapped.ale.getRAM() for env in references]
    np.testing.assert_array_equal(pool.get_fields(["ram"])["ram"], theirs)


def case(game, name, steps=70, *, long=False, **options):
    """Screen and RAM at each step, across a reset."""
    return AgentCase(
        f"PettingZoo/{game}",
        steps,
        functools.partial(reference, game),
        name=name,
        options={"max_cycles": 60} | options,
        modes=(AutoresetMode.NEXT_STEP,),
        num_envs=1,
        min_episodes=1,
        long=long,
        also_compare=same_ram,
    )


def mode(game, **options):
    return case(game, "-".join(map(str, options.values())), long=True, **options)


PONGS = ("two_paddles", "soccer", "foozpong", "hockey", "handball", "volleyball", "basketball")
INVADERS = ("alternating_control", "zigzaging_bombs", "fast_bomb", "invisible_invaders")
VARIANTS = [
    replace(
        case("pong_v3", "usual", 45, **USUAL_WRAPPERS, max_cycles=150),
        modes=(AutoresetMode.SAME_STEP,),
    ),
    replace(case("pong_v3", "modes", 45, **USUAL_WRAPPERS, long=True), modes=ALL_MODES, num_envs=2),
    case("pong_v3", "four", num_players=4, obs_type="ram", agent_indicator=True),
    # Only the first episode's sticky actions follow from the seed.
    replace(
        case("boxing_v2", "sticky", 30, repeat_action_probability=0.4, frame_skip=2, max_cycles=99),
        min_episodes=0,
    ),
    case("surround_v2", "gray", obs_type="grayscale_image", maxpool=True, full_action_space=True),
    case("tennis_v3", "rgb", 30, max_cycles=20, img_height=50, img_width=67, stack_num=3),
    case("space_invaders_v2", "usual", 320, long=True, **USUAL_WRAPPERS, max_cycles=1201),
    case(
        "ice_hockey_v2", "enlarged", long=True, color_reduction="R", img_height=256, img_width=160
    ),
    case("warlords_v3", "marked", long=True, agent_indicator=True, stack_num=2),
    *(mode("pong_v3", game_version=each, num_players=n) for each in PONGS for n in (2, 4)),
    mode("pong_v3", game_version="quadrapong", num_players=4),
    mode("basketball_pong_v3", num_players=4),
    mode("foozpong_v3", num_players=2),
    mode("volleyball_pong_v3", num_players=2),
    mode("combat_plane_v2", game_version="jet", guided_missile=False),
    mode("combat_tank_v2", has_maze=False, is_invisible=True),
    mode("combat_tank_v2", billiard_hit=False),
    mode("combat_tank_v2", is_invisible=True, billiard_hit=False),
    mode("maze_craze_v3", game_version="race", visibilty_level=2),
    mode("maze_craze_v3", game_version="capture"),
    mode("space_invaders_v2", moving_shields=False),
    *(case("space_invaders_v2", each, long=True, **{each: True}) for each in INVADERS),
]


def parity_cases(task_id):
    game = task_id.removeprefix("PettingZoo/")
    variants = [each for each in VARIANTS if each.task_id == task_id]
    return [case(game, "default", long=game not in QUICK), *variants]
