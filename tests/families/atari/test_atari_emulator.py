"""The emulator beside ALEInterface: RAM and screens, in every mode, and over long runs."""

import zlib
from dataclasses import replace

import ale_py
import numpy as np
import parity
import pytest
from gymnasium.vector import AutoresetMode

import envpool2
from envpool2.envs.atari import rom_path
from envpool2.envs.atari.games import GAMES, ale_id
from families.atari.cases import short_stretch
from families.snapshots import places_of_fields

SEED = 3


class Stock:
    """One ALE, driven like an `ALE/` env with noop_max=0."""

    def __init__(self, game, frame_limit=108_000, mode=None, difficulty=None):
        self.ale = ale_py.ALEInterface()
        self.ale.setInt("random_seed", SEED)
        self.ale.loadROM(rom_path(game))
        if mode is not None:
            self.ale.setMode(mode)
            self.ale.setDifficulty(difficulty)
        self._actions = self.ale.getMinimalActionSet()
        self._frame_limit = frame_limit
        self._reset()

    def _reset(self):
        self.ale.reset_game()
        if ale_py.Action.FIRE in self._actions:
            self.ale.act(ale_py.Action.FIRE)
        self._frames, self._ended = 0, False

    def step(self, action):
        if self._ended:
            return self._reset()
        for _ in range(4):
            self.ale.act(self._actions[action])
            self._frames += 1
            self._ended = self.ale.game_over() or self._frames >= self._frame_limit
            if self._ended:
                break


def held_actions(count, steps):
    """Each is held for a while, which gets further in most games than jitter."""
    generator = np.random.default_rng(SEED)
    return np.repeat(generator.integers(count, size=steps), generator.integers(1, 9, steps))[:steps]


def started(game, **options):
    options |= {"noop_max": 0, "ram_info": True, "render_mode": "rgb_array"}
    env = envpool2.make(ale_id(game), seed=SEED, **options)
    env.reset()
    return env


def assert_same_console(env, stock, steps):
    for step, action in enumerate(held_actions(env.single_action_space.n, steps)):
        info = env.step([action])[-1]
        stock.step(action)
        assert np.array_equal(info["ram"][0], stock.ale.getRAM()), f"RAM, step {step}"
        assert np.array_equal(env.get_fields(["ram"])["ram"], info["ram"]), f"field, step {step}"
        assert np.array_equal(env.render()[0], stock.ale.getScreenRGB()), f"screen, step {step}"


def resealed(state):
    state[0, 8:12] = list(zlib.crc32(state[0, 12:]).to_bytes(4, "little"))
    return state


# Adventure draws random numbers in its menu, and is PAL.
@pytest.mark.parametrize(
    ("game", "mode", "difficulty"),
    [("adventure", 2, 3), ("breakout", 44, 1), ("double_dunk", 9, 0)],
)
def test_modes_and_rendered_frames_are_ales(game, mode, difficulty):
    choices = {"mode": mode, "difficulty": difficulty}
    assert_same_console(started(game, **choices), Stock(game, **choices), 40)


def scrambled_run(game, rounds):
    env = started(game, max_num_frames_per_episode=60)
    stock = Stock(game, frame_limit=60)
    ram = places_of_fields(env)["ram"]
    generator = np.random.default_rng(SEED)
    for _ in range(rounds):
        state = env.get_state()
        for address, value in generator.integers((128, 256), size=(6, 2)).tolist():
            state[0, ram[address]] = value
            stock.ale.setRAM(address, value)
        stock.ale.setRAM(127, stock.ale.getRAM()[127])  # Leaves the bus as a frame does.
        env.set_state(resealed(state))
        assert_same_console(env, stock, 8)


@pytest.mark.parametrize("game", ["amidar", "asteroids", "pitfall2"])
def test_a_game_with_scrambled_ram_goes_wrong_as_in_ale(game):
    """That brings about short frames, endless loops and illegal opcodes."""
    scrambled_run(game, 30)


@pytest.mark.parametrize("game", ["pong", "pitfall2", "klax", "tutankham"])
def test_a_state_with_any_bytes_is_refused_or_runs(game):
    env = started(game)
    good, named = env.get_state(), np.concatenate([*places_of_fields(env).values()])
    generator = np.random.default_rng(SEED)
    # Only the RAM and the large buffers have names. The rest is registers and counters.
    places = np.setdiff1d(np.arange(named.min(), good.shape[1]), named)
    refused = 0
    for _ in range(150):
        state = good.copy()
        state[0, generator.choice(places, 4)] = generator.choice([0, 1, 127, 200, 255], 4)
        try:
            env.set_state(resealed(state))
        except RuntimeError as error:
            assert "the state has an invalid" in str(error)
            refused += 1
        else:
            env.step([1])
    assert 10 < refused < 140


# Unfinished frames, and rules of which ALE itself saves only a part.
@pytest.mark.parametrize(
    "game", ["video_checkers", "tic_tac_toe_3d", "miniature_golf", "chopper_command", "hangman"]
)
def test_a_game_goes_on_the_same_in_another_pool_after_every_step(game, steps=150):
    plain, *pools = (started(game, max_num_frames_per_episode=240) for _ in range(3))
    for action in held_actions(plain.single_action_space.n, steps):
        pools[1].set_state(pools[0].get_state())
        pools.reverse()
        np.testing.assert_equal(pools[0].step([action]), plain.step([action]))
    np.testing.assert_array_equal(pools[0].get_state(), plain.get_state())


@pytest.mark.long
@pytest.mark.parametrize("game", GAMES)
class TestEveryGame:
    def test_follows_the_vector_env_and_its_ram_for_20000_frames(self, game):
        case = replace(short_stretch(ale_id(game)), seed=SEED, steps=5300, min_episodes=3)
        case.options |= {"max_num_frames_per_episode": 7000, "ram_info": True}
        stock = Stock(game, frame_limit=7000)
        actions = iter(held_actions(len(stock.ale.getMinimalActionSet()), case.steps))
        untouched = {"reset_mask": np.zeros(1, bool)}

        def policy(*_):
            stock.step(action := next(actions))
            return np.array([action])

        def compare_ram(pool, _):
            assert np.array_equal(pool.reset(options=untouched)[1]["ram"][0], stock.ale.getRAM())

        parity.run(replace(case, policy=policy, also_compare=compare_ram), AutoresetMode.NEXT_STEP)
        assert stock.ale.getFrameNumber() >= 20_000

    def test_last_mode_and_difficulty(self, game):
        ale = ale_py.ALEInterface()
        ale.loadROM(rom_path(game))
        choices = {
            "mode": ale.getAvailableModes()[-1],
            "difficulty": ale.getAvailableDifficulties()[-1],
        }
        assert_same_console(started(game, **choices), Stock(game, **choices), 100)

    def test_scrambled_ram(self, game):
        scrambled_run(game, 30)

    def test_restored_after_every_step(self, game):
        test_a_game_goes_on_the_same_in_another_pool_after_every_step(game, steps=300)
