"""Picks from and flattens a pure env's observations, for learners that take one array."""

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from gymnasium import spaces

from envpool2._spec.names import unknown_name


@dataclass(frozen=True)
class Observations:
    """Takes the entry `key` of a Dict, if one is given, and then flattens if asked to."""

    key: str | None
    flatten: bool

    def space(self, whole: spaces.Space) -> spaces.Space:
        space = self._picked(whole)
        if not self.flatten:
            return space
        flat = spaces.flatten_space(space)
        assert isinstance(flat, spaces.Box)
        return spaces.Box(flat.low.astype(np.float32), flat.high.astype(np.float32))

    def convert(self, whole: spaces.Space, obs: Any) -> Any:
        """Of one env."""
        obs = obs if self.key is None else obs[self.key]
        return _flattened(self._picked(whole), obs) if self.flatten else obs

    def _picked(self, whole: spaces.Space) -> spaces.Space:
        if self.key is None:
            return whole
        if not isinstance(whole, spaces.Dict):
            raise ValueError(f"observation_key needs a Dict observation, and this is {whole}")
        if self.key not in whole.spaces:
            raise ValueError(unknown_name("observation_key", self.key, whole.spaces))
        return whole[self.key]


def _flattened(space: spaces.Space, obs: Any) -> jax.Array:
    """As `gymnasium.spaces.flatten` does, in float32."""
    if isinstance(space, spaces.Dict):
        return jnp.concatenate([_flattened(part, obs[key]) for key, part in space.items()])
    if isinstance(space, spaces.Tuple):
        return jnp.concatenate([_flattened(*pair) for pair in zip(space, obs, strict=True)])
    if isinstance(space, spaces.Discrete):
        return jax.nn.one_hot(obs - int(space.start), int(space.n), dtype=np.float32)
    if isinstance(space, spaces.MultiDiscrete):
        each = map(spaces.Discrete, space.nvec.flat)
        return _flattened(spaces.Tuple(each), tuple(jnp.ravel(obs - space.start)))
    return jnp.ravel(obs).astype(np.float32)
