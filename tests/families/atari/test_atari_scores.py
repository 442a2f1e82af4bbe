"""The common sets of games, and scores relative to a human's."""

import jax
import numpy as np
import pytest

import envpool2
from envpool2.envs.atari.scores import ATARI_57, ATARI_100K, human_normalized


def test_the_sets_of_games():
    assert (len(set(ATARI_57)), len(set(ATARI_100K))) == (57, 26)
    assert set(ATARI_100K) <= set(ATARI_57) <= set(envpool2.list_all_envs())


def test_scores_are_normalised_in_numpy_and_in_jit():
    assert human_normalized("ALE/Pong-v5", -20.7) == 0
    assert human_normalized("Pong-v5", [14.6]) == pytest.approx([1])
    games, scores = ["ALE/Breakout-v5", "Skiing-v5"], np.array([[30.5, -17098.1], [59.3, -4336.9]])
    normalize = jax.jit(lambda scores: human_normalized(games, scores))
    for result in (human_normalized(games, scores), normalize(scores)):
        np.testing.assert_allclose(result, [[1, 0], [2, 1]], atol=1e-6)
    with pytest.raises(ValueError, match="last axis of 57"):
        human_normalized(ATARI_57, np.zeros((57, 1)))
    with pytest.raises(ValueError, match="unknown game with published scores 'ALE/Tetris-v5'"):
        human_normalized("ALE/Tetris-v5", 0)
