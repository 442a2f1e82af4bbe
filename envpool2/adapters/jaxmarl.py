"""Any task with several agents as a JaxMARL `MultiAgentEnv`."""

import functools
from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from gymnasium import spaces as gymnasium_spaces

import envpool2
from envpool2._pure.env import PureEnv
from envpool2._spec.agents import unpadded
from envpool2._spec.extras import install_command

try:
    from flax import struct
    from jaxmarl.environments import multi_agent_env, spaces
except ImportError as error:
    raise ImportError(f"this adapter needs JaxMARL: {install_command('jaxmarl')}") from error

__all__ = ["make"]

_ByAgent = dict[str, Any]
_Step = tuple[_ByAgent, "_State", _ByAgent, _ByAgent, dict[str, Any]]
_jit = functools.partial(jax.jit, static_argnums=0)


def make(task_id: str, **options: Any) -> "_Env":
    """Gives an env, as `jaxmarl.make` does.

    Args:
        options: those of `make_pure`, but for `autoreset_mode`. With `state_info=True` the
            observations have the entry "world_state".
    """
    if "autoreset_mode" in options:
        raise TypeError("a JaxMARL env has no option autoreset_mode: it resets in the same step")
    pure = envpool2.make_pure(task_id, **options)
    if not pure.agents:
        raise ValueError(f"{task_id} has one agent: use the gymnax adapter")
    return _Env(pure, envpool2.make_pure(task_id, autoreset_mode="Disabled", **options))


@struct.dataclass
class _State(multi_agent_env.State):
    pure: dict[str, jax.Array]


class _Env(multi_agent_env.MultiAgentEnv):
    def __init__(self, pure: PureEnv, without_reset: PureEnv) -> None:
        """Both have the same states."""
        super().__init__(len(pure.agents))
        self.pure, self._without_reset = pure, without_reset
        self.agents = list(pure.agents)
        for agent in self.agents:
            self.observation_spaces[agent] = _jaxmarl_space(pure.observation_spaces[agent])
            self.action_spaces[agent] = _jaxmarl_space(pure.action_spaces[agent])

    @property
    def name(self) -> str:
        return self.pure.task_id

    @property
    def agent_classes(self) -> dict[str, list[str]]:
        """By their names without the numbers."""
        classes: dict[str, list[str]] = {}
        for agent in self.agents:
            classes.setdefault(agent.rstrip("0123456789").rstrip("_"), []).append(agent)
        return classes

    @_jit
    def reset(self, key: jax.Array) -> tuple[_ByAgent, _State]:
        pure, (obs, info) = self.pure.reset(key)
        return self._observations(obs, info), _State(info["done"], info["elapsed_step"], pure)

    @_jit
    def step(
        self, key: jax.Array, state: _State, actions: _ByAgent, reset_state: _State | None = None
    ) -> _Step:
        if reset_state is not None:
            return super().step(key, state, actions, reset_state)
        # The base class would build a new env at every step, in case this one ends.
        obs, state, rewards, dones, info = self._advance(self.pure, state, actions)
        return obs, _State(jnp.zeros_like(state.done), state.step, state.pure), rewards, dones, info

    @_jit
    def step_env(self, key: jax.Array, state: _State, actions: _ByAgent) -> _Step:
        """A step with no reset after it."""
        return self._advance(self._without_reset, state, actions)

    @_jit
    def get_obs(self, state: _State) -> _ByAgent:
        return self._observations(*self.pure.observe(state.pure))

    @_jit
    def get_avail_actions(self, state: _State) -> _ByAgent:
        info = self.pure.observe(state.pure)[1]
        if "action_mask" not in info:
            raise ValueError(f"only Discrete actions have a mask, and {self.name} has others")
        masks = self._by_agent(info["action_mask"])
        return {agent: mask[: self.action_spaces[agent].n] for agent, mask in masks.items()}

    def _advance(self, env: PureEnv, state: _State, actions: _ByAgent) -> _Step:
        if not isinstance(actions, Mapping) or not actions.keys() >= set(self.agents):
            raise ValueError(f"the actions must be a dict with an entry for each of {self.agents}")
        joined = _joined(
            env.action_space,
            [env.action_spaces[agent] for agent in self.agents],
            [actions[agent] for agent in self.agents],
        )
        pure, (obs, reward, terminated, truncated, info) = env.step(state.pure, joined)
        dones = self._by_agent(terminated | truncated) | {"__all__": info["done"]}
        # JaxMARL's learners reshape each entry to a value for each agent.
        shown = {
            name: values
            for name, values in info.get("final_info", info).items()
            if name != "state" and np.shape(values) == reward.shape
        }
        shown |= {"to_act": info["to_act"], "terminated": terminated, "truncated": truncated}
        shown["failed"] = jnp.full(reward.shape, info["failed"])
        state = _State(info["done"], info["elapsed_step"], pure)
        return self._observations(obs, info), state, self._by_agent(reward), dones, shown

    def _by_agent(self, values: jax.Array) -> _ByAgent:
        return dict(zip(self.agents, values, strict=True))

    def _observations(self, obs: Any, info: dict[str, Any]) -> _ByAgent:
        own = {
            agent: unpadded(self.pure.observation_spaces[agent], obs, (i,))
            for i, agent in enumerate(self.agents)
        }
        return own | ({"world_state": info["state"]} if "state" in info else {})


def _joined(whole: Any, own: list[Any], actions: list[Any]) -> Any:
    """The agents' actions, padded and stacked. Learners give a scalar with an axis of 1."""

    def part(key: Any) -> Any:
        return _joined(whole[key], [each[key] for each in own], [each[key] for each in actions])

    if isinstance(whole, gymnasium_spaces.Dict):
        return {key: part(key) for key in whole.spaces}
    if isinstance(whole, gymnasium_spaces.Tuple):
        return tuple(map(part, range(len(whole))))
    padded = []
    for space, action in zip(own, actions, strict=True):
        widths = [(0, most - size) for most, size in zip(whole.shape[1:], space.shape, strict=True)]
        action = jnp.reshape(action, space.shape)
        padded.append(jnp.pad(action, widths) if widths else action)
    return jnp.stack(padded)


def _jaxmarl_space(space: Any) -> Any:
    if isinstance(space, gymnasium_spaces.Dict):
        return spaces.Dict({key: _jaxmarl_space(part) for key, part in space.items()})
    if isinstance(space, gymnasium_spaces.Tuple):
        return spaces.Tuple([_jaxmarl_space(part) for part in space])
    if isinstance(space, gymnasium_spaces.Discrete):
        return spaces.Discrete(int(space.n))
    if isinstance(space, gymnasium_spaces.MultiDiscrete):
        return spaces.MultiDiscrete(space.nvec.tolist())
    dtype = jax.dtypes.canonicalize_dtype(space.dtype)
    return spaces.Box(space.low.astype(dtype), space.high.astype(dtype), space.shape, dtype)
