"""What `call`, `get_attr` and `set_attr` reach."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from envpool2._spec.names import unknown_name


class Attributes(Protocol):
    """The attributes and methods of a pool's envs. Lists have an item for each of `env_ids`."""

    def call(self, name: str, args: Any, kwargs: Any, env_ids: Sequence[int]) -> list[Any]:
        """An attribute that is no method is given as it is."""

    def get(self, name: str, env_ids: Sequence[int]) -> list[Any]: ...

    def set(self, name: str, values: Sequence[Any], env_ids: Sequence[int]) -> None: ...

    def has(self, name: str, env_ids: Sequence[int]) -> list[bool]: ...

    def is_wrapped(self, wrapper: type, env_ids: Sequence[int]) -> list[bool]: ...


class NativeAttributes:
    """Native envs are no Python objects. They show their parameters and options instead."""

    def __init__(self, env: Any) -> None:
        """`env` is a `PoolEnv`."""
        self._env = env
        self._shared = dict(env.spec.kwargs if env.spec else {}) | {
            "observation_space": env.single_observation_space,
            "action_space": env.single_action_space,
            "render_mode": env.render_mode,
            "metadata": env.metadata,
            "spec": env.spec,
        }
        self._names = {*env.param_spec, *self._shared}

    def call(self, name: str, args: Any, kwargs: Any, env_ids: Sequence[int]) -> list[Any]:
        if name == "render":
            return list(self._env.render(env_ids, *args, **kwargs) or [None] * len(env_ids))
        if name not in self._names:
            raise AttributeError(
                f"{unknown_name('method or attribute', name, {*self._names, 'render'})} "
                "The envs of this pool are native: only those of from_gymnasium have more"
            )
        return self.get(name, env_ids)

    def get(self, name: str, env_ids: Sequence[int]) -> list[Any]:
        if name in self._env.param_spec:
            return list(self._env.get_params(env_ids)[name])
        if name not in self._shared:
            raise AttributeError(unknown_name("attribute", name, self._names))
        return [self._shared[name]] * len(env_ids)

    def set(self, name: str, values: Sequence[Any], env_ids: Sequence[int]) -> None:
        if name in self._env.param_spec:
            self._env.set_params({name: np.array(values)}, env_ids)
        elif name in self._shared:
            raise AttributeError(f"{name} is fixed when a native pool is made: make another pool")
        else:
            raise AttributeError(unknown_name("parameter", name, self._env.param_spec))

    def has(self, name: str, env_ids: Sequence[int]) -> list[bool]:
        return [name in self._names] * len(env_ids)

    def is_wrapped(self, wrapper: type, env_ids: Sequence[int]) -> list[bool]:
        return [False] * len(env_ids)
