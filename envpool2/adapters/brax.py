"""Any task with real-valued actions as a `brax.envs.Env`."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from gymnasium import spaces

import envpool2
from envpool2._pure.env import PureEnv
from envpool2._spec.extras import install_command
from envpool2.adapters._observations import Observations

try:
    from brax import envs
except ImportError as error:
    raise ImportError(f"this adapter needs Brax: {install_command('brax')}") from error

__all__ = ["make"]


def make(
    task_id: str,
    *,
    observation_key: str | None = None,
    flatten_observation: bool = False,
    **options: Any,
) -> "_Env":
    """Gives an env that neither resets itself nor has a time limit, for Brax's wrappers to add.

    Args:
        observation_key: the entry of a Dict observation that becomes the observation.
        flatten_observation: the observation is one float32 vector.
        options: those of `make_pure`, but for `autoreset_mode`.
    """
    if "autoreset_mode" in options:
        raise TypeError("a Brax env has no option autoreset_mode: Brax's wrappers reset it")
    # Brax's EpisodeWrapper takes any end that the env reports for a termination.
    options = {"max_episode_steps": -1} | options
    pure = envpool2.make_pure(task_id, autoreset_mode="Disabled", **options)
    return _Env(pure, Observations(observation_key, flatten_observation))


class _Env(envs.Env):
    def __init__(self, pure: PureEnv, observations: Observations) -> None:
        if pure.agents:
            raise ValueError(f"{pure.task_id} has several agents: use the JaxMARL adapter")
        if not isinstance(pure.action_space, spaces.Box):
            raise ValueError(
                f"Brax's actions are real vectors, and those of {pure.task_id} are "
                f"{pure.action_space}: use the gymnax adapter"
            )
        self.pure = pure
        self.action_space = pure.action_space
        self.observation_space = observations.space(pure.observation_space)
        self._observations = observations

    def reset(self, rng: jax.Array) -> envs.State:
        pure, (obs, info) = self.pure.reset(rng)
        zero = jnp.zeros(())
        extras = {"truncation": zero, "failed": info["failed"]}
        return envs.State(pure, self._convert(obs), zero, zero, {}, extras)

    def step(self, state: envs.State, action: jax.Array) -> envs.State:
        action = jnp.reshape(action, self.action_space.shape)
        pure, result = self.pure.step(state.pipeline_state, action)
        obs, reward, terminated, truncated, info = result
        truncation = (truncated & ~terminated).astype(reward.dtype)
        return state.replace(
            pipeline_state=pure,
            obs=self._convert(obs),
            reward=reward,
            done=(terminated | truncated).astype(reward.dtype),
            info=state.info | {"truncation": truncation, "failed": info["failed"]},
        )

    @property
    def observation_size(self) -> Any:
        space = self.observation_space
        if isinstance(space, spaces.Dict):
            return {key: part.shape for key, part in space.items()}
        return space.shape[0] if space.shape and len(space.shape) == 1 else space.shape

    @property
    def action_size(self) -> int:
        return int(np.prod(self.action_space.shape))

    @property
    def backend(self) -> str:
        return "envpool2"

    def _convert(self, obs: Any) -> Any:
        return self._observations.convert(self.pure.observation_space, obs)
