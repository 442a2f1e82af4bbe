"""The calls that EnvPool has with every `env_type`."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from envpool2._host import inputs, pickling
from envpool2._host.vector_env import PoolEnv, host_pool
from envpool2._spec.fields import StepResult
from envpool2._spec.seeds import host_seeds
from envpool2.compat._actions import host_actions, host_ids
from envpool2.compat._rendering import EnvPoolRenderer
from envpool2.compat._settings import Settings
from envpool2.compat._spec import EnvSpec


class EnvPool:
    """A subclass gives the results the form of its `env_type`."""

    def __init__(self, settings: Settings, remake: Callable[[], Any]) -> None:
        """`remake` makes a new pool like this one, and pickles."""
        self._remake = remake
        self.spec: Any = EnvSpec(settings)
        self._translation = settings.translation
        self._env = PoolEnv(settings.translation.native)
        self._renderer = EnvPoolRenderer(settings.translation, settings.render_options)
        self._was_reset = False
        # What was sent to chosen envs of a sync pool, whose own recv gives all envs in order.
        self._held: list[tuple[np.ndarray, np.ndarray]] = []
        self.num_envs = self._env.num_envs
        self.is_async = self._env.batch_size < self.num_envs
        self.is_vector_env = True
        self.closed = False
        self.all_env_ids = np.arange(self.num_envs, dtype=np.int32)
        self.render_mode = settings.render_options["render_mode"]

    @property
    def config(self) -> dict[str, Any]:
        return self.spec.config._asdict()

    def __len__(self) -> int:
        return self._env.num_envs

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._translation.task_id!r}, {self.spec.config})"

    __str__ = __repr__  # That of gym and Gymnasium expects their own kind of `spec`.

    def reset(
        self, env_id: Any = None, *, seed: Any = None, options: Mapping[str, Any] | None = None
    ) -> Any:
        """Resets all envs, or those of `env_id` or `options["reset_mask"]`, and gives their rows.

        With a `batch_size`, a reset of all envs is `async_reset` and `recv`.
        """
        ids = self._ids_to_reset(host_ids(env_id), options)
        self._finish_held()
        if self.is_async and ids is None:
            pool = host_pool(self._env)
            pool.begin_call()
            pool.native.async_reset(*host_seeds(seed, len(self)))
            self._was_reset = True
            return self._reset_result(self._env.recv())
        obs, info = self._env.reset(seed=seed, env_id=ids)
        self._was_reset = True
        no = np.zeros(len(info["env_id"]), bool)
        return self._reset_result((obs, np.zeros(len(no)), no, no, info))

    def step(self, action: Any, env_id: Any = None) -> Any:
        """Steps all envs, or those of `env_id`. One that has ended is reset instead."""
        if self.is_async or self._held or not self._was_reset:
            self.send(action, env_id)
            return self.recv()
        action, ids = host_actions(action, env_id, self._translation.action_field, len(self))
        return self._step_result(np, self._env.step(action, ids))

    def async_reset(self) -> None:
        self._finish_held()
        self._env.async_reset()
        self._was_reset = True

    def send(self, action: Any, env_id: Any = None) -> None:
        action, ids = host_actions(action, env_id, self._translation.action_field, len(self))
        if ids is None and (not self.is_async or action.shape[:1] == (len(self),)):
            ids = np.arange(len(self))
        is_whole = ids is not None and np.array_equal(ids, np.arange(len(self)))
        if is_whole and not self._was_reset:  # EnvPool's envs begin as if they had ended.
            self._checked(action, ids)
            self.async_reset()
        elif self.is_async or (is_whole and not self._held):
            self._env.send(action, ids)
        else:
            self._held.append(self._checked(action, ids))

    def recv(self) -> Any:
        return self._step_result(np, self._finish_held() or self._env.recv())

    def xla(self) -> tuple[Any, Callable[..., Any], Callable[..., Any], Callable[..., Any]]:
        """`handle, recv, send, step`, to use inside JAX."""
        from envpool2.compat._xla import XlaCalls

        calls = XlaCalls(self._env, self._step_result)
        return calls.handle, calls.recv, calls.send, calls.step

    def render(self, env_ids: Any = None, camera_id: int | None = None) -> Any:
        """An array with a frame for each of `env_ids`, by default for `render_env_id` alone."""
        return self._renderer.render(self._env, host_ids(env_ids), camera_id)

    def seed(self, seed: Any = None) -> None:
        warnings.warn("seed() does nothing: give the seed to make or to reset", stacklevel=2)

    def close(self, **kwargs: Any) -> None:
        """Closes the window. As in EnvPool, the envs go on until the pool is dropped."""
        self._renderer.close()
        self.closed = True

    def __reduce__(self) -> tuple[Any, ...]:
        pool = host_pool(self._env)
        pool.begin_call()
        # Scripts set attributes of their own, which go along.
        attributes = {
            name: value for name, value in vars(self).items() if name[0] != "_" and name != "spec"
        }
        stored = {"held": self._held, "was_reset": self._was_reset, "attributes": attributes}
        return self._remake, (), stored | {"pool": pickling.take_snapshot(pool)}

    def __setstate__(self, stored: dict[str, Any]) -> None:
        pickling.check_version(stored["pool"])
        pickling.load_snapshot(host_pool(self._env), stored["pool"])
        self._held, self._was_reset = list(stored["held"]), stored["was_reset"]
        vars(self).update(stored["attributes"])

    def _step_result(self, xp: Any, results: StepResult) -> Any:
        raise NotImplementedError

    def _reset_result(self, results: StepResult) -> Any:
        raise NotImplementedError

    def _checked(self, action: np.ndarray, ids: Any) -> tuple[np.ndarray, np.ndarray]:
        pool = host_pool(self._env)
        pool.begin_call()
        (checked,), checked_ids = pool.actions_with_ids(action, ids)
        return checked.copy(), np.array(checked_ids)

    def _finish_held(self) -> StepResult | None:
        held, self._held = self._held, []
        if not held:
            return None
        actions, ids = zip(*held, strict=True)
        return self._env.step(np.concatenate(actions), np.concatenate(ids))

    def _ids_to_reset(self, ids: Any, options: Mapping[str, Any] | None) -> Any:
        mask, _ = inputs.reset_arguments(options, {}, len(self))
        if mask is not None and ids is not None:
            raise ValueError('give env_id or options["reset_mask"], not both')
        return ids if mask is None else np.flatnonzero(mask)
