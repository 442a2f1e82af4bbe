"""What parity with random moves does not show."""

import itertools

import numpy as np
import pytest
from gymnasium import spaces

import envpool2
from families.board_games.cases import CONNECT_FOUR, DRAWS, TIC_TAC_TOE, reference


def has_line(cells, length):
    """For boards of bools along the last two axes, by looking at every window."""
    windows = np.lib.stride_tricks.sliding_window_view(cells, (length, length), axis=(-2, -1))
    diagonals = (np.diagonal(each, axis1=-2, axis2=-1) for each in (windows, windows[..., ::-1]))
    lines = windows.all(-1).any(-1), windows.all(-2).any(-1), *(each.all(-1) for each in diagonals)
    return np.any(lines, axis=(0, -2, -1))


@pytest.mark.parametrize(("task_id", "length"), [(CONNECT_FOUR, 4), (TIC_TAC_TOE, 3)])
def test_thousands_of_games_are_won_by_a_line_and_by_nothing_else(task_id, length):
    env = envpool2.make_multi_agent(task_id, num_envs=2000)
    generator = np.random.default_rng(0)
    _, info = env.reset()
    wins = 0
    for _ in range(45):
        mask = info["action_mask"]
        obs, reward, *_, info = env.step((mask * generator.random(mask.shape)).argmax(-1))
        won = has_line(obs["observation"][..., 0] == 1, length)
        np.testing.assert_array_equal(reward, won.astype(int) - won[:, ::-1])
        is_full = obs["observation"][:, 0].any(-1).all((1, 2))
        np.testing.assert_array_equal(info["done"], won.any(1) | is_full)
        wins += won.sum()
    assert wins > 2000


@pytest.mark.parametrize(
    ("task_id", "options"),
    [(CONNECT_FOUR, {"screen_scaling": 2}), (TIC_TAC_TOE, {"screen_height": 120})],
)
def test_frames_are_the_references(task_id, options):
    ours = envpool2.make_multi_agent(task_id, render_mode="rgb_array", **options)
    theirs = reference(task_id, render_mode="rgb_array", **options)
    for moves in (6, 2):
        ours.reset()
        theirs.reset()
        for move in itertools.islice(DRAWS[task_id], moves):
            ours.step([[move, move]])
            theirs.step(move)
        np.testing.assert_array_equal(ours.render()[0], theirs.render(), strict=True)


def test_each_players_dict_is_flattened_as_gymnasium_does():
    nested, flat = (
        envpool2.make_multi_agent(CONNECT_FOUR, flatten_observation=each) for each in (False, True)
    )
    for env in (nested, flat):
        env.reset()
    obs, vectors = (env.step([[3, 0]])[0] for env in (nested, flat))
    for agent, (name, space) in enumerate(nested.observation_spaces.items()):
        assert flat.observation_spaces[name] == spaces.flatten_space(space)
        expected = spaces.flatten(space, {key: obs[key][0, agent] for key in obs})
        np.testing.assert_array_equal(vectors[0, agent], expected, strict=True)
