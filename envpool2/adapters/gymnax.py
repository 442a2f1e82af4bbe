"""Any task as a gymnax `Environment`."""

import dataclasses
import functools
import operator
from typing import Any

import jax
import numpy as np
from gymnasium import spaces as gymnasium_spaces

import envpool2
from envpool2._pure.env import PureEnv
from envpool2._spec.extras import install_command
from envpool2._spec.names import unknown_name
from envpool2.adapters._observations import Observations

try:
    from flax import serialization, struct
    from gymnax.environments import environment, spaces
except ImportError as error:
    raise ImportError(f"this adapter needs gymnax: {install_command('gymnax')}") from error

__all__ = ["make"]

_NO_LIMIT = 2**31 - 1
_STATIC = {"static": True}


def make(
    task_id: str,
    *,
    separate_truncation: bool = False,
    observation_key: str | None = None,
    flatten_observation: bool = False,
    reseed_each_step: bool = False,
    **options: Any,
) -> tuple["_Env", "_Params"]:
    """Gives an env and its default parameters, as `gymnax.make` does.

    Args:
        separate_truncation: `step` gives `terminated` and `truncated`, as in gymnax 1.1, in
            place of `done`.
        observation_key: the entry of a Dict observation that becomes the observation.
        flatten_observation: the observation is one float32 vector.
        reseed_each_step: `step` draws from its key, and not from the stream in the state.
        options: those of `make_pure`, but for `autoreset_mode`.
    """
    if "autoreset_mode" in options:
        raise TypeError("a gymnax env has no option autoreset_mode: it resets in the same step")
    observations = Observations(observation_key, flatten_observation)
    env = _Env(task_id, options, observations, separate_truncation, reseed_each_step)
    return env, env.default_params


@struct.dataclass
class _State(environment.EnvState):
    pure: dict[str, jax.Array]


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True, kw_only=True)
class _Params(environment.EnvParams):
    """Has an attribute for each of the task's parameters.

    Only those that were replaced are leaves. The others cost a step nothing, and are not
    rounded to float32 on their way through `jit`.
    """

    max_steps_in_episode: int = dataclasses.field(metadata=_STATIC)
    _env: "_Env" = dataclasses.field(metadata=_STATIC, repr=False)
    replaced: dict[str, Any]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "replaced" or name not in self._env.pure.param_spec:
            raise AttributeError(f"the task has no parameter {name!r}")
        return self.replaced[name] if name in self.replaced else self._env.param_defaults[name]

    def replace(self, **changes: Any) -> "_Params":
        limit = changes.pop("max_steps_in_episode", self.max_steps_in_episode)
        if isinstance(limit, jax.core.Tracer) or np.ndim(limit) != 0:
            raise TypeError("max_steps_in_episode is static: it must be one integer, not traced")
        names = self._env.pure.param_spec
        for name in changes.keys() - names.keys():
            raise TypeError(unknown_name("parameter", name, [*names, "max_steps_in_episode"]))
        replaced = self.replaced | changes
        return _Params(
            max_steps_in_episode=operator.index(limit), _env=self._env, replaced=replaced
        )


serialization.register_serialization_state(
    _Params, lambda params: params.replaced, lambda params, saved: params.replace(**saved)
)


class _Env(environment.Environment):
    def __init__(
        self,
        task_id: str,
        options: dict[str, Any],
        observations: Observations,
        separate_truncation: bool,
        reseed_each_step: bool,
    ) -> None:
        # All variants must have the same options, also those that are drawn, such as a random map.
        options = options | envpool2.make_spec(task_id, **options).options
        self.pure = envpool2.make_pure(task_id, **options)
        if self.pure.agents:
            raise ValueError(f"{task_id} has several agents: use the JaxMARL or the Pgx adapter")
        self._options = options
        self._observations = observations
        self._separate_truncation = separate_truncation
        self._reseed_each_step = reseed_each_step
        self._observation_space = observations.space(self.pure.observation_space)
        self._variants: dict[tuple[str, int], PureEnv] = {}

    @property
    def name(self) -> str:
        return self.pure.task_id

    @property
    def default_params(self) -> _Params:
        limit = self.pure.max_episode_steps or _NO_LIMIT
        return _Params(max_steps_in_episode=limit, _env=self, replaced={})

    @functools.cached_property
    def param_defaults(self) -> dict[str, np.ndarray]:
        with envpool2.make(self.name, **self._options) as pool:
            return {name: values[0] for name, values in pool.get_params().items()}

    @functools.partial(jax.jit, static_argnames="self")
    def step(
        self, key: jax.Array, state: _State, action: Any, params: _Params | None = None
    ) -> tuple[Any, ...]:
        obs, state, reward, terminated, truncated, info = self._advance(
            "SameStep", key, state, action, params or self.default_params
        )
        info |= {"terminated": terminated, "truncated": truncated}
        info["final_observation"] = self._convert(info.pop("final_obs"))
        if self._separate_truncation:
            return obs, state, reward, terminated, truncated, info
        return obs, state, reward, terminated | truncated, info

    def step_env(
        self, key: jax.Array, state: _State, action: Any, params: _Params
    ) -> tuple[Any, ...]:
        """A step with no reset after it."""
        obs, state, reward, terminated, truncated, info = self._advance(
            "Disabled", key, state, action, params
        )
        ended = terminated if self._separate_truncation else terminated | truncated
        return obs, state, reward, ended, info | {"truncated": truncated}

    def reset_env(self, key: jax.Array, params: _Params) -> tuple[Any, _State]:
        pure, (obs, info) = self.pure.reset(key, params=_checked(params).replaced)
        return self._convert(obs), _State(info["elapsed_step"], pure)

    def get_obs(self, state: _State, params: Any = None, key: Any = None) -> Any:
        return self._convert(self.pure.observe(state.pure)[0])

    @property
    def num_actions(self) -> int:
        space = self.pure.action_space
        is_discrete = isinstance(space, gymnasium_spaces.Discrete)
        return gymnasium_spaces.flatdim(space) if is_discrete else int(np.prod(space.shape or ()))

    def action_space(self, params: Any = None) -> Any:
        return _gymnax_space(self.pure.action_space)

    def observation_space(self, params: Any = None) -> Any:
        return _gymnax_space(self._observation_space)

    def _advance(
        self, mode: str, key: jax.Array, state: _State, action: Any, params: _Params
    ) -> tuple[Any, ...]:
        env, pure = self._variant(mode, _checked(params).max_steps_in_episode), state.pure
        if params.replaced:
            pure = env.set_params(pure, params.replaced)
        if self._reseed_each_step:
            pure = env.reseed(pure, key)
        # gymnax's own envs take an action of one element as a scalar too.
        if env.action_space.shape == (1,) and np.ndim(action) == 0:
            action = jax.numpy.reshape(action, (1,))
        pure, (obs, reward, terminated, truncated, info) = env.step(pure, action)
        state = _State(info["elapsed_step"], pure)
        return self._convert(obs), state, reward, terminated, truncated, info

    def _variant(self, mode: str, limit: int) -> PureEnv:
        """These all have the same states."""
        if (mode, limit) not in self._variants:
            steps = -1 if limit == _NO_LIMIT else limit
            options = self._options | {"autoreset_mode": mode, "max_episode_steps": steps}
            self._variants[mode, limit] = envpool2.make_pure(self.name, **options)
        return self._variants[mode, limit]

    def _convert(self, obs: Any) -> Any:
        return self._observations.convert(self.pure.observation_space, obs)

    def _identity(self) -> tuple[Any, ...]:
        return self.pure, self._observations, self._separate_truncation, self._reseed_each_step

    # Learners copy their env, and a copy should find the code that was compiled for it.
    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Env) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())


def _checked(params: Any) -> _Params:
    if not isinstance(params, _Params):
        raise TypeError(
            f"expected the params that this adapter's make gave, got {type(params).__name__}: "
            "change them with params.replace"
        )
    return params


def _gymnax_space(space: Any) -> Any:
    if isinstance(space, gymnasium_spaces.Dict):
        return spaces.Dict({key: _gymnax_space(part) for key, part in space.items()})
    if isinstance(space, gymnasium_spaces.Tuple):
        return spaces.Tuple([_gymnax_space(part) for part in space])
    if isinstance(space, gymnasium_spaces.Discrete) and space.start == 0:
        return spaces.Discrete(int(space.n))
    dtype = jax.dtypes.canonicalize_dtype(space.dtype)
    if isinstance(space, gymnasium_spaces.Box):
        return spaces.Box(space.low.astype(dtype), space.high.astype(dtype), space.shape, dtype)
    counts = space.n if isinstance(space, gymnasium_spaces.Discrete) else space.nvec
    return spaces.Box(space.start, space.start + counts - 1, space.shape, dtype)
