"""The dm_env facade."""

import collections
import functools
import keyword
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import dm_env
import numpy as np
from dm_env import StepType, TimeStep, specs
from gymnasium.vector import AutoresetMode

from envpool2._host.vector_env import PoolEnv, host_pool
from envpool2._spec.fields import Field
from envpool2._spec.resolved import ResolvedSpec


class DmEnv(dm_env.Environment):
    """A batched `dm_env.Environment`. Its specs describe one env; results have a row for each."""

    def __init__(self, env: PoolEnv) -> None:
        self._spec = host_pool(env).spec
        if self._spec.autoreset_mode == AutoresetMode.SAME_STEP:
            env.close()
            raise ValueError(
                'a TimeStep cannot be both LAST and FIRST: env_type="dm" takes the autoreset '
                'modes "NextStep" and "Disabled"'
            )
        self._env = env
        self._format = TimeStepFormat(self._spec)
        self._is_fresh = True
        self.num_envs = env.num_envs
        self.batch_size = env.batch_size
        self.param_spec = {field.path: _spec_of(field) for field in self._spec.param_fields}
        readable = self._spec.state.readable
        self.field_spec = {name: _spec_of(each.field) for name, each in readable.items()}
        self.writable_fields = env.writable_fields
        self.agents = env.agents

    @property
    def model(self) -> Any:
        return self._env.model

    def observation_spec(self) -> Any:
        return self._format.observation_spec()

    def action_spec(self) -> Any:
        tree = self._spec.action
        return tree.nest([_spec_of(field) for field in tree.fields])

    def reward_spec(self) -> specs.Array:
        return self._for_each_agent(super().reward_spec())

    def discount_spec(self) -> specs.Array:
        return self._for_each_agent(super().discount_spec())

    def _for_each_agent(self, spec: specs.Array) -> specs.Array:
        return spec.replace(shape=(len(self.agents),)) if self.agents else spec

    def reset(
        self, env_id: Any = None, *, seed: Any = None, options: Mapping[str, Any] | None = None
    ) -> TimeStep:
        first = self._env.reset(seed=seed, options=options, env_id=env_id)
        self._is_fresh = False
        return self._format.first(np, *first)

    def step(self, action: Any, env_id: Any = None) -> TimeStep:
        """On a pool that was never reset it resets instead, as dm_env prescribes."""
        if self._is_fresh and env_id is None:
            return self.reset()
        return self._format.time_step(np, *self._env.step(action, env_id))

    def async_reset(self) -> None:
        self._env.async_reset()
        self._is_fresh = False

    def send(self, action: Any, env_id: Any = None) -> None:
        self._env.send(action, env_id)

    def recv(self) -> TimeStep:
        return self._format.time_step(np, *self._env.recv())

    def get_state(self, env_id: Any = None) -> np.ndarray:
        return self._env.get_state(env_id)

    def set_state(self, state: Any, env_id: Any = None, seed: Any = None) -> TimeStep:
        loaded = self._env.set_state(state, env_id, seed)
        self._is_fresh = False
        return self._format.first(np, *loaded)

    def get_fields(self, names: Iterable[str], env_id: Any = None) -> dict[str, np.ndarray]:
        return self._env.get_fields(names, env_id)

    def set_fields(self, values: Mapping[str, Any], env_id: Any = None) -> TimeStep:
        return self._format.first(np, *self._env.set_fields(values, env_id))

    def get_params(self, env_id: Any = None) -> dict[str, np.ndarray]:
        return self._env.get_params(env_id)

    def set_params(self, params: Mapping[str, Any], env_id: Any = None) -> None:
        self._env.set_params(params, env_id)

    def render(self, env_id: Any = None) -> tuple[np.ndarray, ...] | None:
        return self._env.render(env_id)

    def failures(self) -> list[tuple[int, str]]:
        return self._env.failures()

    def call(self, name: str, /, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        return self._env.call(name, *args, **kwargs)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self._env.get_attr(name)

    def set_attr(self, name: str, values: Any) -> None:
        self._env.set_attr(name, values)

    def xla(self, *, strict: bool = False) -> "DmXlaFunctions":
        """As a Gymnasium pool's, with a `TimeStep` in place of each tuple of results."""
        self._is_fresh = False
        return DmXlaFunctions(self._env.xla(strict=strict), self._format)

    def close(self) -> None:
        self._env.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return empty_dm_env, (), {"_env": self._env, "_is_fresh": self._is_fresh}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Older pickles hold more, all of which follows from the pool."""
        DmEnv.__init__(self, state["_env"])
        self._is_fresh = state["_is_fresh"]


def empty_dm_env() -> DmEnv:
    return DmEnv.__new__(DmEnv)


class DmXlaFunctions:
    def __init__(self, functions: Any, time_steps: "TimeStepFormat") -> None:
        import jax.numpy as jnp

        self._functions = functions
        self._first = functools.partial(time_steps.first, jnp)
        self._time_step = functools.partial(time_steps.time_step, jnp)
        self.handle = functions.handle
        self.send = functions.send
        self.get_state = functions.get_state
        self.get_fields = functions.get_fields
        self.set_params = functions.set_params
        self.global_handle = functions.global_handle

    def __iter__(self) -> Iterator[Any]:
        return iter((self.handle, self.recv, self.send, self.step))

    def reset(self, handle: Any, seed: Any = None, mask: Any = None) -> tuple[Any, TimeStep]:
        handle, results = self._functions.reset(handle, seed, mask)
        return handle, self._first(*results)

    def step(
        self, handle: Any, action: Any, env_id: Any = None, mask: Any = None
    ) -> tuple[Any, TimeStep]:
        handle, results = self._functions.step(handle, action, env_id, mask)
        return handle, self._time_step(*results)

    def recv(self, handle: Any) -> tuple[Any, TimeStep]:
        handle, results = self._functions.recv(handle)
        return handle, self._time_step(*results)

    def set_state(
        self, handle: Any, state: Any, mask: Any = None, seed: Any = None
    ) -> tuple[Any, TimeStep]:
        handle, results = self._functions.set_state(handle, state, mask, seed)
        return handle, self._first(*results)

    def set_fields(
        self, handle: Any, values: Mapping[str, Any], mask: Any = None
    ) -> tuple[Any, TimeStep]:
        handle, results = self._functions.set_fields(handle, values, mask)
        return handle, self._first(*results)


class TimeStepFormat:
    """Makes time steps, with NumPy or with jax.numpy as `xp`."""

    def __init__(self, spec: ResolvedSpec) -> None:
        self._tree = spec.observation
        self._has_agents = bool(spec.agents)
        self._info = [
            column.field
            for column in spec.columns
            if column.part == "info" and column.field.path[0] != "_"
        ]
        self._nested_info, self._nest_info = spec.nested_info, spec.nest_info
        self._info_keys = tuple(spec.nest_info({field.path: None for field in self._info}))
        nested = self._tree.nest(self._tree.fields)
        self._spreads_dict = isinstance(nested, dict) and all(
            _is_member_name(key) and key not in self._info_keys for key in nested
        )
        self._keys = self._tree.keys_in_field_order() if self._spreads_dict else ["obs"]
        self._names = (*self._keys, *self._info_keys)

    def observation_spec(self) -> Any:
        info = {
            field.path: specs.Array(field.shape, field.dtype, field.path) for field in self._info
        }
        return self._observation(self._tree.nest([*map(_spec_of, self._tree.fields)]), info)

    def first(self, xp: Any, obs: Any, info: dict[str, Any]) -> TimeStep:
        """Rows that are mid-episode, as after a masked reset or `set_state`, are MID."""
        reward = xp.zeros_like(info["episode_return"])
        return self.time_step(xp, obs, reward, reward != 0, reward != 0, info)

    def time_step(
        self, xp: Any, obs: Any, reward: Any, terminated: Any, truncated: Any, info: dict[str, Any]
    ) -> TimeStep:
        going_on = xp.where(info["elapsed_step"] == 0, int(StepType.FIRST), int(StepType.MID))
        ended = info["done"] if self._has_agents else terminated | truncated
        step_type = xp.where(ended, int(StepType.LAST), going_on)
        info = {field.path: self._values_of(field, info, ended.shape) for field in self._info}
        discount = (~terminated).astype(reward.dtype)
        return TimeStep(step_type.astype(np.int32), reward, discount, self._observation(obs, info))

    def _values_of(self, field: Field, info: Any, rows: tuple[int, ...]) -> Any:
        for key in self._nested_info.get(field.path, (field.path,)):
            if not isinstance(info, dict) or key not in info:  # The host omits what no row has.
                return np.zeros((*rows, *field.shape), field.dtype)
            info = info[key]
        return info

    def _observation(self, obs: Any, info_by_path: dict[str, Any]) -> Any:
        info = self._nest_info(info_by_path)
        observed = [obs[key] for key in self._keys] if self._spreads_dict else [obs]
        return observation_tuple(self._names, [*observed, *(info[key] for key in self._info_keys)])


def observation_tuple(names: tuple[str, ...], values: Any) -> Any:
    return _observation_type(names)(*values)


# Pickles outlive the layout of the package, so they name a module that never moves.
empty_dm_env.__module__ = observation_tuple.__module__ = "envpool2._dm"


@functools.cache
def _observation_type(names: tuple[str, ...]) -> Any:
    """One type for all pools of a task, so that one compiled function serves them."""
    namedtuple: Any = collections.namedtuple
    made = namedtuple("Observation", names, rename=True)
    made.__reduce__ = lambda self: (observation_tuple, (names, tuple(self)))
    return made


def _is_member_name(key: Any) -> bool:
    return (
        isinstance(key, str) and key.isidentifier() and key[0] != "_" and not keyword.iskeyword(key)
    )


def _spec_of(field: Field) -> specs.Array:
    name = field.path or None
    if field.discrete and not field.shape and field.low == 0 and field.dtype.kind in "iu":
        return specs.DiscreteArray(int(field.high.item()) + 1, field.dtype, name)
    if np.isinf(field.low).all() and np.isinf(field.high).all():
        return specs.Array(field.shape, field.dtype, name)
    low, high = (np.resize(bound, field.shape) for bound in (field.low, field.high))
    return specs.BoundedArray(field.shape, field.dtype, low, high, name)
