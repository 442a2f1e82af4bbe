"""Learns Connect Four by self-play, with Gumbel AlphaZero on mctx. The whole run is one `jit`.

Each round plays a batch of games by tree search, and fits a network to the search's choices and
the games' results. The network then plays a random opponent on its own, without a search.
"""

import time
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import mctx
import numpy as np
import optax
from absl import app, flags
from matplotlib.figure import Figure

from envpool2.adapters import pgx

_ROUNDS = flags.DEFINE_integer("rounds", 40, "Rounds of play and training.", lower_bound=1)
_GAMES = flags.DEFINE_integer("games", 128, "Games that are played at once.", lower_bound=1)
_MOVES = flags.DEFINE_integer("moves", 32, "Moves on each board in a round.", lower_bound=1)
_SIMULATIONS = flags.DEFINE_integer("simulations", 12, "Nodes in each tree.", lower_bound=1)
_MATCHES = flags.DEFINE_integer("matches", 1024, "Games against the random player.", lower_bound=2)
_SEED = flags.DEFINE_integer("seed", 0, "Of the network and of all games.")
_CURVE = flags.DEFINE_string("curve", "learning_curve.png", "Where to save the learning curve.")
EPOCHS = 2
DIRECTIONS = np.array([(0, 1), (1, 0), (1, 1), (1, -1)])
# The cells that can be in a line of four with the cell at 0.
ALONG = np.array([-3, -2, -1, 1, 2, 3])
# The inputs and outputs of each layer.
SIZES = [(3 * len(ALONG), 16), (2 * 16, 32), (32, 2)]

Layers = list[tuple[jax.Array, jax.Array]]


class Moves(NamedTuple):
    obs: jax.Array
    policy: jax.Array  # what the search made of the network's policy
    reward: jax.Array  # of the player who moved
    ended: jax.Array


def new_network(key: jax.Array) -> Layers:
    """The last layer starts near zero, so the first games are even and varied."""
    return [
        (jax.random.normal(key, size) * np.sqrt(scale / size[0]), jnp.zeros(size[1]))
        for key, size, scale in zip(jax.random.split(key, 3), SIZES, (2, 2, 1e-3), strict=True)
    ]


def lines_of(board: jax.Array) -> jax.Array:
    """For each column, the lines through the cell where a piece would land, and the one above.

    A line has an entry for each cell and each of ours, theirs and empty.
    """
    empty = ~board.any(-1, keepdims=True)
    cells = jnp.pad(jnp.concatenate([board, empty], -1), [(5, 3), (3, 3), (0, 0)])
    down, right = np.multiply.outer(DIRECTIONS.T, ALONG)
    rows = empty.sum((0, 2))[:, None, None, None] + np.stack([4 + down, 3 + down])
    columns = np.arange(board.shape[1])[:, None, None, None] + 3 + right
    return cells[rows, columns].reshape(*rows.shape[:3], -1).astype(jnp.float32)


def predict(layers: Layers, obs: jax.Array) -> tuple[jax.Array, jax.Array]:
    """The logits of the moves, and the value for the player whose turn it is.

    All lines share the first layer and all columns the rest, so what is learnt holds everywhere.
    """

    def dense(layer: int, values: jax.Array) -> jax.Array:
        weights, bias = layers[layer]
        return values @ weights + bias

    of_cells = jax.nn.relu(dense(0, jax.vmap(lines_of)(obs))).sum(-2) / 2
    of_columns = jax.nn.relu(dense(1, of_cells.reshape(*of_cells.shape[:2], -1)))
    output = dense(2, of_columns)
    return output[..., 0], jnp.tanh(output[..., 1].sum(-1))


def only_legal(logits: jax.Array, state: Any) -> jax.Array:
    return jnp.where(state.legal_action_mask, logits, -1e9)


def reward_of(player: jax.Array, state: Any) -> jax.Array:
    return jnp.where(player == 0, state.rewards[:, 0], state.rewards[:, 1])


def search(env: Any, layers: Layers, state: Any, key: jax.Array) -> mctx.PolicyOutput:
    def expand(layers: Layers, _key: jax.Array, action: jax.Array, state: Any) -> tuple[Any, Any]:
        after = jax.vmap(env.step)(state, action)
        logits, value = predict(layers, after.observation)
        # The next node is the opponent's, so its value counts against the player who moved.
        node = mctx.RecurrentFnOutput(
            reward=reward_of(state.current_player, after),
            discount=jnp.where(after.terminated, 0.0, -1.0),
            prior_logits=only_legal(logits, after),
            value=jnp.where(after.terminated, 0.0, value),
        )
        return node, after

    logits, value = predict(layers, state.observation)
    root = mctx.RootFnOutput(prior_logits=logits, value=value, embedding=state)
    return mctx.gumbel_muzero_policy(
        layers, key, root, expand, _SIMULATIONS.value, invalid_actions=~state.legal_action_mask
    )


def play(env: Any, layers: Layers, state: Any, key: jax.Array) -> tuple[Any, Moves]:
    """A board whose game has ended starts another."""
    key, start_key = jax.random.split(key)
    start = jax.vmap(env.init)(jax.random.split(start_key, _GAMES.value))

    def move(state: Any, key: jax.Array) -> tuple[Any, Moves]:
        choice = search(env, layers, state, key)
        after = jax.vmap(env.step)(state, choice.action)
        reward, ended = reward_of(state.current_player, after), after.terminated
        after = jax.tree.map(lambda new, old: jax.vmap(jnp.where)(ended, new, old), start, after)
        return after, Moves(state.observation, choice.action_weights, reward, ended)

    return jax.lax.scan(move, state, jax.random.split(key, _MOVES.value))


def results_of(moves: Moves, last_value: jax.Array) -> jax.Array:
    """For the player of each move. The network's value stands in where a game goes on."""

    def back(later: jax.Array, move: Moves) -> tuple[jax.Array, jax.Array]:
        result = move.reward - jnp.where(move.ended, 0, later)
        return result, result

    return jax.lax.scan(back, last_value, moves, reverse=True)[1]


def loss(layers: Layers, obs: jax.Array, policy: jax.Array, result: jax.Array) -> jax.Array:
    logits, value = predict(layers, obs)
    return (optax.softmax_cross_entropy(logits, policy) + jnp.square(value - result) / 2).mean()


def share_of_wins(env: Any, layers: Layers, key: jax.Array) -> jax.Array:
    """Against a random player, who starts half of the games. A draw is not a win."""
    key, start_key = jax.random.split(key)
    state = jax.vmap(env.init)(jax.random.split(start_key, _MATCHES.value))
    ours = (state.current_player + jnp.arange(_MATCHES.value)) % 2

    def move(carry: tuple[Any, jax.Array, jax.Array]) -> tuple[Any, jax.Array, jax.Array]:
        state, won, key = carry
        key, move_key = jax.random.split(key)
        best = only_legal(predict(layers, state.observation)[0], state).argmax(-1)
        random = jax.random.categorical(move_key, only_legal(jnp.zeros(()), state))
        state = jax.vmap(env.step)(state, jnp.where(state.current_player == ours, best, random))
        return state, won | (reward_of(ours, state) > 0), key

    carry = state, jnp.zeros(_MATCHES.value, bool), key
    return jax.lax.while_loop(lambda carry: ~carry[0].terminated.all(), move, carry)[1].mean()


def train(env: Any, key: jax.Array) -> jax.Array:
    """The share of wins after each round."""
    steps = _ROUNDS.value * EPOCHS * _MOVES.value
    optimizer = optax.adamw(optax.cosine_decay_schedule(5e-3, steps, alpha=0.05))

    def one_round(carry: tuple[Any, Any, Any], key: jax.Array) -> tuple[Any, jax.Array]:
        layers, optimizer_state, state = carry
        play_key, order_key, match_key = jax.random.split(key, 3)
        state, moves = play(env, layers, state, play_key)
        results = results_of(moves, predict(layers, state.observation)[1])
        rows = [each.reshape(-1, *each.shape[2:]) for each in (moves.obs, moves.policy, results)]

        def descend(carry: tuple[Layers, Any], chosen: jax.Array) -> tuple[Any, None]:
            layers, optimizer_state = carry
            gradients = jax.grad(loss)(layers, *(each[chosen] for each in rows))
            changes, optimizer_state = optimizer.update(gradients, optimizer_state, layers)
            return (optax.apply_updates(layers, changes), optimizer_state), None

        shape = EPOCHS * _MOVES.value, _GAMES.value
        minibatches = jax.random.randint(order_key, shape, 0, len(rows[0]))
        layers, optimizer_state = jax.lax.scan(descend, (layers, optimizer_state), minibatches)[0]
        return (layers, optimizer_state, state), share_of_wins(env, layers, match_key)

    key, network_key, start_key = jax.random.split(key, 3)
    state = jax.vmap(env.init)(jax.random.split(start_key, _GAMES.value))
    layers = new_network(network_key)
    carry = layers, optimizer.init(layers), state
    return jax.lax.scan(one_round, carry, jax.random.split(key, _ROUNDS.value))[1]


def main(_: list[str]) -> None:
    env = pgx.make("PettingZoo/connect_four_v3")
    start = time.perf_counter()
    wins = np.asarray(jax.jit(train, static_argnums=0)(env, jax.random.key(_SEED.value)))
    print(f"seconds: {time.perf_counter() - start:.0f}")
    print(f"cpu seconds: {time.process_time():.0f}")
    print(f"first share of wins: {wins[0]:.3f}")
    print(f"last share of wins: {wins[-1]:.3f}")

    figure = Figure(figsize=(6, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.plot(np.arange(1, len(wins) + 1) * _GAMES.value * _MOVES.value, 100 * wins)
    axes.set(title="Self-play on Connect Four", xlabel="moves of self-play")
    axes.set(ylabel="% won against a random player")
    axes.grid()
    figure.savefig(_CURVE.value, dpi=100)


if __name__ == "__main__":
    app.run(main)
