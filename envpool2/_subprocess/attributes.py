"""The attributes and methods of Python envs, reached in their workers."""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np

from envpool2._host.pool import HostPool
from envpool2._subprocess.workers import Workers


def finish_sent_steps(pool: HostPool, env_ids: Sequence[int]) -> None:
    """Checks the ids, and waits for their async steps. Setting no parameter does just that."""
    pool.begin_call()
    pool.native.set_params([], np.array(env_ids, np.int64))


class RemoteAttributes:
    """An `Attributes` of envs in workers."""

    def __init__(self, pool: HostPool, workers: Workers) -> None:
        self._pool, self._workers = pool, workers

    def call(self, name: str, args: Any, kwargs: Any, env_ids: Sequence[int]) -> list[Any]:
        if name in ("reset", "step", "close"):
            raise ValueError(f"the pool must know of an env's {name}: call the pool's own {name}")
        return self._apply(_call, env_ids, [(name, args, kwargs)] * len(env_ids))

    def get(self, name: str, env_ids: Sequence[int]) -> list[Any]:
        return self._apply(_get, env_ids, [(name,)] * len(env_ids))

    def set(self, name: str, values: Sequence[Any], env_ids: Sequence[int]) -> None:
        self._apply(_set, env_ids, [(name, value) for value in values])

    def has(self, name: str, env_ids: Sequence[int]) -> list[bool]:
        return self._apply(_has, env_ids, [(name,)] * len(env_ids))

    def is_wrapped(self, wrapper: type, env_ids: Sequence[int]) -> list[bool]:
        name = wrapper.__module__, wrapper.__qualname__  # Spares the worker an import.
        return self._apply(_is_wrapped, env_ids, [(name,)] * len(env_ids))

    def _apply(
        self, function: Callable[..., Any], env_ids: Sequence[int], arguments: list[Any]
    ) -> list[Any]:
        finish_sent_steps(self._pool, sorted(set(env_ids)))
        calls = [(function, *own) for own in arguments]
        return self._workers.call_for_envs("apply", env_ids, calls)


def _call(env: gymnasium.Env, name: str, args: Any, kwargs: Any) -> Any:
    found = env.get_wrapper_attr(name)
    return found(*args, **kwargs) if callable(found) else found


def _get(env: gymnasium.Env, name: str) -> Any:
    return env.get_wrapper_attr(name)


def _set(env: gymnasium.Env, name: str, value: Any) -> None:
    env.set_wrapper_attr(name, value)


def _has(env: gymnasium.Env, name: str) -> bool:
    return env.has_wrapper_attr(name)


def _is_wrapped(env: gymnasium.Env, name: tuple[str, str]) -> bool:
    while isinstance(env, gymnasium.Wrapper):
        if any((cls.__module__, cls.__qualname__) == name for cls in type(env).__mro__):
            return True
        env = env.env
    return False
