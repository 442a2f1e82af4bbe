"""What a pool's `xla()` gives."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

from envpool2._host.vector_env import PoolEnv
from envpool2.compat._actions import unpack


class XlaCalls:
    def __init__(self, env: PoolEnv, step_result: Callable[[Any, Any], Any]) -> None:
        self._functions = env.xla()
        self._step_result = step_result
        self._num_envs = env.num_envs
        self._is_async = env.batch_size < env.num_envs
        self.handle = self._functions.handle

    def recv(self, handle: jax.Array) -> tuple[jax.Array, Any]:
        handle, results = self._functions.recv(handle)
        return handle, self._step_result(jnp, results)

    def send(self, handle: jax.Array, action: Any, env_id: Any = None) -> jax.Array:
        return self._functions.send(handle, *self._actions_with_ids(action, env_id, names_all=True))

    def step(self, handle: jax.Array, action: Any, env_id: Any = None) -> tuple[jax.Array, Any]:
        action, ids = self._actions_with_ids(action, env_id, names_all=self._is_async)
        handle, results = self._functions.step(handle, action, ids)
        return handle, self._step_result(jnp, results)

    def _actions_with_ids(self, action: Any, env_id: Any, names_all: bool) -> tuple[Any, Any]:
        """Without ids EnvPool sends to all envs, where envpool2 sends to the last batch."""
        action, env_id = unpack(action, env_id)
        if env_id is not None:
            return action, jnp.atleast_1d(jnp.asarray(env_id))
        if names_all and jnp.asarray(action).shape[:1] == (self._num_envs,):
            return action, jnp.arange(self._num_envs)
        return action, None
