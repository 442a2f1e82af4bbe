"""A game of turns as a `pgx.Env`."""

# Pgx wants an underscore before every attribute of a state but its own six.
# ruff: noqa: SLF001

import types
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from gymnasium import spaces

import envpool2
from envpool2._pure.env import PureEnv
from envpool2._registry.families import resolve
from envpool2._spec.extras import install_command

try:
    import pgx
    from pgx._src import struct
except ImportError as error:
    raise ImportError(f"this adapter needs Pgx: {install_command('pgx')}") from error

__all__ = ["make"]

# Under these ids Pgx draws the boards.
_PGX_IDS = {"PettingZoo/connect_four_v3": "connect_four", "PettingZoo/tictactoe_v3": "tic_tac_toe"}


def make(task_id: str, **options: Any) -> "_Env":
    """Gives an env, as `pgx.make` does.

    Args:
        options: those of `make_pure`, but for `autoreset_mode`.
    """
    if "autoreset_mode" in options:
        raise TypeError("a Pgx env has no option autoreset_mode: use pgx.experimental.auto_reset")
    pure = envpool2.make_pure(task_id, autoreset_mode="Disabled", **options)
    is_discrete = all(isinstance(each, spaces.Discrete) for each in pure.action_spaces.values())
    if not (is_discrete and resolve(task_id, options).takes_turns):
        raise ValueError(
            f"Pgx's players take turns at Discrete actions, and {task_id} is no such game: "
            f"use the {'jaxmarl' if pure.agents else 'gymnax'} adapter"
        )
    return _Env(pure)


@struct.dataclass
class _State(pgx.State):
    _pure: dict[str, jax.Array]
    # The number that Pgx gives to the first agent. The others follow it in a circle.
    _first_player: jax.Array
    _env_id: str = struct.field(pytree_node=False)

    @property
    def env_id(self) -> str:
        return self._env_id

    @property
    def _x(self) -> Any:
        """What Pgx draws: the colour of each cell, which is 0 for who began, and -1 for none."""
        own, other = np.reshape(self.observation, (-1, 2)).T
        colour = int(self.current_player != self._first_player)
        return types.SimpleNamespace(board=np.select([own, other], [colour, 1 - colour], -1))


class _Env(pgx.Env):
    """Pgx's own `step` deals with illegal moves and with games that have ended."""

    def __init__(self, pure: PureEnv) -> None:
        self.pure = pure
        self._space = _without_mask(pure.observation_space)

    @property
    def id(self) -> str:
        return _PGX_IDS.get(self.pure.task_id, self.pure.task_id)

    @property
    def version(self) -> str:
        return self.pure.task_id

    @property
    def num_players(self) -> int:
        return len(self.pure.agents)

    def observe(self, state: _State, player_id: Any = None) -> jax.Array:
        # This spares each step a second native call.
        return state.observation if player_id is None else super().observe(state, player_id)

    def _init(self, key: jax.Array) -> _State:
        pure, (obs, info) = self.pure.reset(key)
        # With two players this is the coin that Pgx's own games toss.
        count = self.num_players
        first = count - 1 - (jax.random.uniform(key) * count).astype(np.int32)
        return _State(
            **self._turn(obs, info, jnp.argmax(info["to_act"]), first),
            rewards=jnp.zeros(count, np.float32),
            terminated=jnp.array(False),
            truncated=info["failed"],
            _step_count=jnp.int32(0),
            _pure=pure,
            _first_player=first,
            _env_id=self.id,
        )

    def _step(self, state: _State, action: Any, key: Any) -> _State:
        pure, results = self.pure.step(state._pure, jnp.full(self.num_players, action))
        obs, rewards, terminated, _, info = results
        # At the end nobody is to act, and Pgx shows the board to the next in line.
        following = self._agent_of(state.current_player + 1, state)
        agent = jnp.where(info["done"], following, jnp.argmax(info["to_act"]))
        players = jnp.arange(self.num_players)
        return state.replace(
            **self._turn(obs, info, agent, state._first_player),
            rewards=rewards[self._agent_of(players, state)].astype(np.float32),
            terminated=terminated.all(),
            truncated=info["done"] & ~terminated.all(),
            _pure=pure,
        )

    def _observe(self, state: _State, player_id: Any) -> jax.Array:
        return self._seen_by(self._agent_of(player_id, state), self.pure.observe(state._pure)[0])

    def _agent_of(self, player: Any, state: _State) -> jax.Array:
        return (player - state._first_player) % self.num_players

    def _turn(
        self, obs: Any, info: dict[str, Any], agent: jax.Array, first_player: jax.Array
    ) -> dict[str, jax.Array]:
        return {
            "current_player": ((agent + first_player) % self.num_players).astype(np.int32),
            "observation": self._seen_by(agent, obs),
            "legal_action_mask": info["action_mask"][agent],
        }

    def _seen_by(self, agent: jax.Array, obs: Any) -> jax.Array:
        space, seen = self._space, _without_mask(obs)[agent]
        is_binary = space.dtype.kind in "iu" and space.low.min() == 0 and space.high.max() == 1
        return seen.astype(bool) if is_binary else seen


def _without_mask(whole: Any) -> Any:
    """Of an observation or its space. PettingZoo's games put the mask beside the board."""
    return whole["observation"] if isinstance(whole, dict | spaces.Dict) else whole
