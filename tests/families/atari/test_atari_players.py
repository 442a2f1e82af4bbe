"""The games for several players: whole games, recorded runs, saved states and refusals."""

import shutil
import zlib

import numpy as np
import pytest

import envpool2
from envpool2.envs.atari import rom_path
from families.atari.pettingzoo_cases import GAMES, USUAL_WRAPPERS, reference
from families.snapshots import assert_defaults_count_as_not_given

SEED = 3
# Of PettingZoo's screens and rewards. They also hold where its emulator has no wheel.
DIGESTS = {
    "basketball_pong_v3": 636724292,
    "boxing_v2": 3622579592,
    "combat_plane_v2": 2325704294,
    "combat_tank_v2": 928086108,
    "double_dunk_v3": 2695599976,
    "entombed_competitive_v3": 2938801389,
    "entombed_cooperative_v3": 2938801389,
    "flag_capture_v2": 914617331,
    "foozpong_v3": 369803150,
    "ice_hockey_v2": 1336219903,
    "joust_v3": 1258296598,
    "mario_bros_v3": 1073733576,
    "maze_craze_v3": 131308762,
    "othello_v3": 3222823695,
    "pong_v3": 3248469019,
    "quadrapong_v4": 337665706,
    "space_invaders_v2": 3683776787,
    "space_war_v2": 504828169,
    "surround_v2": 680248471,
    "tennis_v3": 588516480,
    "video_checkers_v4": 384747553,
    "volleyball_pong_v3": 4168479566,
    "warlords_v3": 3323366118,
    "wizard_of_wor_v3": 391489760,
}


class Ours:
    def __init__(self, game, **options):
        self.pool = envpool2.make_multi_agent(f"PettingZoo/{game}", seed=SEED, **options)
        self.players = len(self.pool.agents)
        self.choices = self.pool.action_spaces["first_0"].n
        self.pool.reset()

    def step(self, actions):
        """The observation, each player's reward, and whether each is out."""
        obs, reward, terminated, _, _ = self.pool.step(actions[None])
        return obs[0, 0], reward[0].tolist(), terminated[0].tolist()

    def write(self, values):
        ram = self.pool.get_fields(["ram"])["ram"].copy()
        for address, value in values.items():
            ram[0, address - 0x80] = value
        return self.pool.set_fields({"ram": ram})[0]


class Theirs:
    def __init__(self, game, **options):
        self.env = reference(game, **options).unwrapped
        self.names = self.env.possible_agents
        self.players = len(self.names)
        self.choices = self.env.action_space("first_0").n
        self.env.reset(seed=SEED)

    def step(self, actions):
        playing = {name: actions[self.names.index(name)] for name in self.env.agents}
        obs, reward, terminated, _, _ = self.env.step(playing)
        return (
            next(iter(obs.values())),
            [reward.get(name, 0) for name in self.names],
            [terminated.get(name, True) for name in self.names],
        )

    def write(self, values):
        for address, value in values.items():
            self.env.ale.setRAM(address - 0x80, value)


def digest(game):
    crc = 0
    for frame in range(250):
        actions = (frame // 9 * 7 + 3 * np.arange(game.players)) % game.choices
        screen, rewards, _ = game.step(actions)
        crc = zlib.crc32(np.float64(rewards), zlib.crc32(screen, crc))
    return crc


@pytest.mark.parametrize("game", GAMES)
def test_a_game_repeats_the_recorded_run(game):
    assert digest(Ours(game)) == DIGESTS[game]


@pytest.mark.long
@pytest.mark.parametrize("game", GAMES)
def test_the_recorded_run_is_pettingzoos(game):
    assert digest(Theirs(game)) == DIGESTS[game]


# Scores that random players do not reach in time, by their addresses, and an empty half of a board.
SHORTCUTS = {
    "basketball_pong_v3": {0x8D: 20, 0x8E: 21},
    "double_dunk_v3": {0xF6: 0x23, 0xF7: 0x23},
    "flag_capture_v2": {0xAB: 0x12, 0xEB: 0x99},
    "mario_bros_v3": {0x89: 0x01, 0x8A: 0x23, 0x8C: 0x45},
    "quadrapong_v4": {0x8D: 19, 0x8E: 19},
    "tennis_v3": {0xC7: 5, 0xC8: 3},
    "video_checkers_v4": dict.fromkeys(range(0x80, 0x91), 0),
}
# Nor do they fill this board.
ENDLESS = {"othello_v3": 6000}


@pytest.mark.long
@pytest.mark.parametrize("game", GAMES)
def test_a_whole_game_is_pettingzoos(game):
    theirs = Theirs(game, obs_type="ram")
    ours = Ours(game, obs_type="ram", render_mode="rgb_array")
    generator = np.random.default_rng(SEED)
    actions = np.zeros(ours.players, int)
    for frame in range(ENDLESS.get(game, 16_000)):
        # Held actions get further than jitter. A pause draws the penalties for stalling.
        changes = generator.random(ours.players) < 0.2
        actions = np.where(changes, generator.integers(ours.choices, size=ours.players), actions)
        actions *= not 300 <= frame < 1000
        if frame == 2000:
            for side in (ours, theirs):
                side.write(SHORTCUTS.get(game, {}))
        ram, *outcome = ours.step(actions)
        their_ram, *their_outcome = theirs.step(actions)
        assert (ram.tolist(), outcome) == (their_ram.tolist(), their_outcome), frame
        if frame % 50 == 0:
            assert np.array_equal(ours.pool.render()[0], theirs.env.ale.getScreenRGB()), frame
        if all(outcome[1]):
            break
    assert all(outcome[1]) != (game in ENDLESS)


@pytest.mark.parametrize("options", [{}, USUAL_WRAPPERS | {"repeat_action_probability": 0.25}])
def test_a_run_goes_on_in_another_pool_after_every_step(options):
    steady, *pools = (
        envpool2.make_multi_agent("PettingZoo/pong_v3", seed=seed, max_cycles=30, **options)
        for seed in (SEED, SEED, 9)
    )
    for pool in (steady, *pools):
        pool.reset()
    for actions in np.random.default_rng(0).integers(6, size=(40, 1, 2)):
        pools[1].set_state(pools[0].get_state())
        pools.reverse()
        np.testing.assert_equal(pools[0].step(actions), steady.step(actions))


def test_the_game_scores_what_is_written_to_its_ram():
    game = Ours("pong_v3", obs_type="ram")
    obs = game.write({0x8D: 2, 0x8E: 21})
    assert obs[0, :, 0x0D:0x0F].tolist() == [[2, 21], [2, 21]]
    assert game.step(np.array([0, 0]))[1:] == ([19, -19], [True, True])


def test_the_return_is_not_clipped():
    game = Ours("pong_v3", obs_type="ram", reward_clip=True)
    game.write({0x8E: 5})
    _, reward, _, _, info = game.pool.step([[0, 0]])
    assert (reward.tolist(), info["episode_return"].tolist()) == ([[1, -1]], [[5, -5]])


def test_a_frame_is_the_whole_screen_whatever_is_observed():
    raw, small = (
        Ours("boxing_v2", frame_skip=4),
        Ours("boxing_v2", render_mode="rgb_array", **USUAL_WRAPPERS),
    )
    small.step(np.array([2, 5]))
    np.testing.assert_array_equal(small.pool.render()[0], raw.step(np.array([2, 5]))[0])


def test_the_rom_may_lie_where_autorom_puts_it(tmp_path):
    options = {"auto_rom_install_path": tmp_path}
    with pytest.raises(ValueError, match=r"pong\.bin"):
        envpool2.make_multi_agent("PettingZoo/pong_v3", **options)
    (tmp_path / "roms").mkdir()
    shutil.copy(rom_path("boxing"), tmp_path / "roms/pong.bin")
    with pytest.raises(ValueError, match="is not the ROM of pong"):
        envpool2.make_multi_agent("PettingZoo/pong_v3", **options)
    shutil.copy(rom_path("pong"), tmp_path / "roms")
    Ours("pong_v3").pool.set_state(Ours("pong_v3", **options).pool.get_state())


def test_defaults_count_as_not_given():
    assert_defaults_count_as_not_given("PettingZoo/pong_v3")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"num_players": 3}, ValueError, "num_players must be 2 or 4"),
        ({"game_version": "quadrapong"}, ValueError, "game_version must be one of 'classic'"),
        ({"obs_type": "image"}, ValueError, "obs_type must be 'rgb_image'"),
        ({"obs_type": "ram", "stack_num": 4}, ValueError, "frame_stack stacks the RAM"),
        ({"color_reduction": "full"}, ValueError, "use obs_type='grayscale_image'"),
        ({"color_reduction": "B", "obs_type": "grayscale_image"}, ValueError, "needs obs_type"),
        ({"img_height": 0}, ValueError, "img_height must be from 1 to 1024"),
        ({"img_width": "84"}, TypeError, "img_width must be an int"),
        ({"max_cycles": 0}, ValueError, "max_cycles must be from 1"),
        ({"repeat_action_probability": 2}, ValueError, "from 0 to 1"),
        ({"auto_rom_install_path": 1}, TypeError, "must be a string or a path"),
        ({"has_maze": True}, TypeError, "unknown PettingZoo/pong_v3 option"),
    ],
)
def test_a_bad_option_is_refused(options, error, message):
    with pytest.raises(error, match=message):
        envpool2.make_multi_agent("PettingZoo/pong_v3", **options)
