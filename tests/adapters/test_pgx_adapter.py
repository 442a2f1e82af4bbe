import operator
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pgx
import pytest
from pgx.experimental import auto_reset

from envpool2.adapters import pgx as adapter

CONNECT_FOUR = "PettingZoo/connect_four_v3"
GAMES = [CONNECT_FOUR, pytest.param("PettingZoo/tictactoe_v3", marks=pytest.mark.long)]
PUBLIC = "current_player observation rewards terminated truncated legal_action_mask _step_count"


def play(env, step):
    """64 boards, with a move now and then that need not be legal."""

    def move(state, key):
        logits = jnp.where(state.legal_action_mask, 0.0, -2.0)
        actions = jax.random.categorical(key, logits)
        state = jax.vmap(step)(state, actions, jax.random.split(key, 64))
        return state, state

    def run(key):
        start = jax.vmap(env.init)(jax.random.split(key, 64))
        return jax.lax.scan(move, start, jax.random.split(key, 45))[1]

    return jax.device_get(jax.jit(run)(jax.random.key(0)))


@pytest.mark.parametrize("task_id", GAMES)
@pytest.mark.parametrize("restarts", [False, pytest.param(True, marks=pytest.mark.long)])
def test_games_go_as_pgxs_own_do(task_id, restarts):
    env = adapter.make(task_id)
    ours, theirs = (
        play(each, auto_reset(each.step, each.init) if restarts else each.step)
        for each in (env, pgx.make(env.id))
    )
    for name in PUBLIC.split():
        mine, expected = getattr(ours, name), getattr(theirs, name)
        assert mine.dtype == expected.dtype, name
        # Pgx lets an illegal move change the board of the game that it ends.
        rows = ~theirs.terminated if name == "observation" else ...
        np.testing.assert_array_equal(mine[rows], expected[rows], name)
    if not restarts:
        moves_without_a_piece = ours._step_count - ours.observation.sum((2, 3, 4))
        assert set(moves_without_a_piece[ours.rewards.any(-1)]) == {0, 1}
    for step in (2, 3):
        rows = step, np.flatnonzero(~theirs.terminated[step])[:9]
        mine, expected = jax.tree.map(operator.itemgetter(rows), (ours, theirs))
        assert mine.to_svg() == expected.to_svg()


@pytest.mark.long
@pytest.mark.parametrize("task_id", GAMES)
def test_pgxs_api_test_passes(task_id, monkeypatch):
    # The test's own random player raises for a single board, also in Pgx's own games.
    player = jax.jit(lambda key, legal: jax.random.categorical(key, jnp.where(legal, 0, -jnp.inf)))
    monkeypatch.setattr(sys.modules[pgx.api_test.__module__], "act_randomly", player)
    pgx.api_test(adapter.make(task_id), 2, use_key=False)


@pytest.mark.long
def test_sizes_and_the_other_players_view():
    env = adapter.make(CONNECT_FOUR, max_episode_steps=1)
    assert (env.num_players, env.num_actions, env.observation_shape) == (2, 7, (6, 7, 2))
    state = jax.jit(env.step)(env.init(jax.random.key(0)), 3)
    assert (state.truncated, state.terminated) == (True, False)
    with pytest.warns(DeprecationWarning, match="player_id"):
        view = env.observe(state, 1 - state.current_player)
    assert view[5, 3].tolist() == state.observation[5, 3, ::-1].tolist() == [True, False]


def test_what_pgx_cannot_hold_is_refused():
    with pytest.raises(ValueError, match="use the jaxmarl adapter"):
        adapter.make("MPE/simple_spread_v4")
    with pytest.raises(ValueError, match="use the gymnax adapter"):
        adapter.make("CartPole-v1")
    with pytest.raises(TypeError, match="auto_reset"):
        adapter.make(CONNECT_FOUR, autoreset_mode="SameStep")
