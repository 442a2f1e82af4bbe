"""Plays Atari by tree search with mctx. The model is the game itself, and nothing is learned.

Every node of the tree holds a whole emulator state. A leaf is valued by one random playout.
"""

from typing import Any

import jax
import jax.numpy as jnp
import mctx
from absl import app, flags

import envpool2

_TASK = flags.DEFINE_string("task", "ALE/Pong-v5", "A task with Discrete actions.")
_GAMES = flags.DEFINE_integer("games", 4, "Games that are played at once.", lower_bound=1)
_MOVES = flags.DEFINE_integer("moves", 300, "Moves in each game.", lower_bound=1)
_SIMULATIONS = flags.DEFINE_integer("simulations", 24, "Nodes in each tree.", lower_bound=1)
_PLAYOUT = flags.DEFINE_integer("playout", 16, "Steps in a playout.", lower_bound=1)
DISCOUNT = 0.99


def main(_: list[str]) -> None:
    # Without autoreset an ended game earns nothing more, which is what a search needs.
    env = envpool2.make_pure(_TASK.value, autoreset_mode="Disabled")
    games, num_actions = _GAMES.value, int(env.action_space.n)  # type: ignore[attr-defined]
    no_prior = jnp.zeros((games, num_actions))

    def playout(key: jax.Array, state: Any) -> jax.Array:
        actions = jax.random.randint(key, (_PLAYOUT.value, games), 0, num_actions)
        rewards = jax.lax.scan(env.step, state, actions)[1][1]
        return DISCOUNT ** jnp.arange(_PLAYOUT.value) @ rewards

    def expand(_: None, key: jax.Array, action: jax.Array, state: Any) -> tuple[Any, Any]:
        state, (_obs, reward, terminated, _truncated, _info) = env.step(state, action)
        discount = jnp.where(terminated, 0.0, DISCOUNT)
        value = playout(key, state)
        node = mctx.RecurrentFnOutput(
            reward=reward, discount=discount, prior_logits=no_prior, value=value
        )
        return node, state

    @jax.jit
    def move(state: Any, key: jax.Array) -> tuple[Any, jax.Array]:
        luck_key, value_key, search_key = jax.random.split(key, 3)
        # With the real game's random stream, the search would know which actions will stick.
        imagined = env.reseed(state, luck_key)
        root = mctx.RootFnOutput(
            prior_logits=no_prior, value=playout(value_key, imagined), embedding=imagined
        )
        policy = mctx.gumbel_muzero_policy(None, search_key, root, expand, _SIMULATIONS.value)
        state, (*_results, info) = env.step(state, policy.action)
        return state, info["episode_return"]

    state, _first = env.reset(seed=jnp.arange(games))
    for count, key in enumerate(jax.random.split(jax.random.key(0), _MOVES.value), 1):
        state, scores = move(state, key)
        if count % 50 == 0 or count == _MOVES.value:
            print(f"move {count}: scores {scores.tolist()}")


if __name__ == "__main__":
    app.run(main)
