"""Running normalisation of observations and rewards, for use inside `jit`.

A wrapper takes what `env.xla()` or `make_pure` gives, or another wrapper. It holds no state itself:
its calls take and give a dict of arrays, whose entry "env" is the handle or the pure env's state.
In a task with several agents, each agent has statistics of its own.
"""

import math
import numbers
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from envpool2._pure.env import PureEnv, View
from envpool2._xla.functions import Step, XlaFunctions

__all__ = ["NormalizeObservation", "NormalizeReward"]

# Plain dicts, so that pickle, Orbax and Flax store them with no help.
_State = dict[str, Any]
_Statistics = dict[str, Any]

# Gymnasium's: the statistics start as if this many values had had mean 0 and variance 1.
_FIRST_COUNT = 1e-4


@dataclass(frozen=True)
class _Rows:
    """What a step did to the envs of its results. The masks have an entry for each row."""

    # Indexes the arrays that have an entry for each env of the state.
    envs: Any
    # The env took a step in its episode, and did not only reset or wait.
    stepped: jax.Array
    # The env shows a new observation.
    moved: jax.Array
    # The episode ended, and the next has already begun.
    restarted: jax.Array


class _Normalizer:
    """Wrappers around each other make one call on the env, and then each adjusts its results."""

    _KEY: str

    def __init__(self, env: Any, epsilon: float, frozen: bool, axis_name: Hashable) -> None:
        if not isinstance(env, XlaFunctions | PureEnv | _Normalizer):
            raise TypeError(
                f"{type(self).__name__} takes what xla() of a Gymnasium pool or make_pure gives, "
                f"or another wrapper, got {type(env).__name__}. For a pool's host calls, use "
                "gymnasium.wrappers.vector"
            )
        if not 0 < _real("epsilon", epsilon) < math.inf:
            raise ValueError(f"epsilon must be positive and finite, got {epsilon}")
        if not isinstance(frozen, bool | np.bool_):
            raise TypeError(f"frozen must be a bool, got {frozen!r}")
        inner = env._layers if isinstance(env, _Normalizer) else ()
        if any(each._KEY == self._KEY for each in inner):
            raise ValueError(f"the env already has a {type(self).__name__}")
        self._layers: tuple[_Normalizer, ...] = (*inner, self)
        self._env: Any = env._env if isinstance(env, _Normalizer) else env
        self._epsilon, self._frozen, self._axis_name = float(epsilon), bool(frozen), axis_name

    def reset(
        self, *args: Any, statistics: Mapping[str, Any] | None = None, **kwargs: Any
    ) -> tuple[_State, tuple[Any, dict[str, Any]]]:
        """Takes the arguments of the env's `reset`, and gives a state and `(obs, info)`.

        The statistics start anew, or go on from those of the state given as `statistics`. In place
        of a handle it also takes a state, and then keeps that one's.
        """
        before: Mapping[str, Any] = {}
        mask = None
        if isinstance(self._env, XlaFunctions):
            before, args, mask = self._handle_reset_arguments(*args, **kwargs)
            kwargs = {}
        env, (obs, info) = self._env.reset(*args, **kwargs)
        # From a result, so that under shard_map it varies as the results of later steps do.
        chosen = (info["elapsed_step"] >= 0) & (True if mask is None else jnp.asarray(mask))
        state = {"env": env, "ended": ~chosen & before.get("ended", False)}
        if "env_id" in info:
            state["env_id"] = info["env_id"]
        for layer in self._layers:
            kept = layer._kept_statistics(before, statistics)
            obs = layer._start(state, before, kept, (obs, info), chosen)
        return state, (obs, info)

    def step(
        self, state: _State, action: Any, env_id: Any = None, mask: Any = None
    ) -> tuple[_State, Step]:
        """The env's `step`, with normalised results. Only a handle takes `env_id` and `mask`."""
        given = {"env_id": env_id, "mask": mask}
        chosen = {name: value for name, value in given.items() if value is not None}
        env, results = self._env.step(self._checked(state)["env"], action, **chosen)
        by_id = env_id is not None or results[-1]["elapsed_step"].shape != state["ended"].shape
        return self._finish_step(state | {"env": env}, results, mask, by_id)

    def send(self, state: _State, action: Any, env_id: Any = None) -> _State:
        """A handle's `send`."""
        return state | {"env": self._pool().send(self._checked(state)["env"], action, env_id)}

    def recv(self, state: _State) -> tuple[_State, Step]:
        """A handle's `recv`, with normalised results."""
        env, results = self._pool().recv(self._checked(state)["env"])
        return self._finish_step(state | {"env": env}, results, None, by_id=True)

    def _start(
        self, state: _State, before: Mapping[str, Any], kept: Any, view: View, chosen: jax.Array
    ) -> Any:
        """Adds this wrapper's entries to the state of a reset, and gives the observation."""
        raise NotImplementedError

    def _adjust(self, state: _State, results: Step, rows: _Rows) -> Step:
        """Updates this wrapper's entries of the state."""
        raise NotImplementedError

    def _pool(self) -> XlaFunctions:
        if not isinstance(self._env, XlaFunctions):
            raise TypeError("a pure env has no send or recv: its calls are never async")
        return self._env

    def _handle_reset_arguments(
        self, handle: Any, seed: Any = None, mask: Any = None
    ) -> tuple[Mapping[str, Any], tuple[Any, ...], Any]:
        before = self._checked(handle) if isinstance(handle, Mapping) else {}
        return before, (before.get("env", handle), seed, mask), mask

    def _checked(self, state: Any) -> _State:
        keys = ["env", "ended", *(layer._KEY for layer in self._layers)]
        if not isinstance(state, dict) or not state.keys() >= set(keys):
            raise TypeError(
                f"expected the state that this wrapper's reset gave: a dict with {keys}, and more"
            )
        return state

    def _kept_statistics(self, before: Mapping[str, Any], given: Any) -> _Statistics | None:
        if given is not None:
            return self._statistics_in(given)
        if self._frozen and not before:
            raise ValueError(
                f"a frozen {type(self).__name__} learns nothing: give its reset "
                "statistics=, a state from training"
            )
        return before.get(self._KEY)

    def _statistics_in(self, state: Any) -> _Statistics:
        if not isinstance(state, Mapping) or self._KEY not in state:
            raise ValueError(
                f"expected a state of {type(self).__name__}, or a dict with its entry {self._KEY!r}"
            )
        return jax.tree.map(lambda leaf: jnp.asarray(leaf, float), dict(state[self._KEY]))

    def _finish_step(
        self, state: _State, results: Step, mask: Any, by_id: bool
    ) -> tuple[_State, Step]:
        _, _, terminated, truncated, info = results
        envs = _places(state["env_id"], info["env_id"]) if by_id else ...
        ended_before = jnp.asarray(state["ended"])[envs]
        has_agents = terminated.ndim > info["elapsed_step"].ndim
        ended = info["done"] if has_agents else terminated | truncated
        chosen = True if mask is None else jnp.asarray(mask)
        is_same_step = "final_obs" in info
        rows = _Rows(
            envs,
            stepped=chosen & ~ended_before,
            # Without autoreset, a pure env that has ended stays as it is.
            moved=chosen & ~(ended_before & ended),
            restarted=ended & is_same_step,
        )
        waits = jnp.where(chosen, ended & ~rows.restarted, ended_before)
        state["ended"] = jnp.asarray(state["ended"]).at[envs].set(waits)
        for layer in self._layers:
            results = layer._adjust(state, results, rows)
        return state, results

    def _updated(self, statistics: _Statistics, values: Any, counted: jax.Array) -> _Statistics:
        """Merges in the counted rows of `values`, by Chan's formulas for mean and variance."""
        if self._frozen:
            return statistics
        axes = tuple(range(counted.ndim))

        def total(array: jax.Array) -> jax.Array:
            own = jnp.where(_rows_of(array, counted), array, 0).sum(axes)
            return own if self._axis_name is None else jax.lax.psum(own, self._axis_name)

        added = total(counted.astype(float))
        count = statistics["count"] + added
        share, rows = added / count, jnp.maximum(added, 1)
        tree: Any = jax.tree.structure(values)
        old = (tree.flatten_up_to(statistics[name]) for name in ("mean", "var"))
        means, variances = [], []
        for leaf, mean, variance in zip(jax.tree.leaves(values), *old, strict=True):
            new_mean = total(leaf.astype(float)) / rows
            new_variance = total(jnp.square(leaf - new_mean)) / rows
            # Not 1 - share, which would round the first count away in float32.
            rest, shift = statistics["count"] / count, new_mean - mean
            means.append(mean + share * shift)
            variances.append(rest * variance + share * (new_variance + rest * jnp.square(shift)))
        return {"count": count, "mean": tree.unflatten(means), "var": tree.unflatten(variances)}


class NormalizeObservation(_Normalizer):
    """Gives each element of the observation a running mean of 0 and variance of 1, as float32.

    Args:
        env: what `env.xla()` or `make_pure` gives, or a `NormalizeReward`.
        epsilon: is added to the variance.
        frozen: uses the statistics that it is given, and does not change them.
        axis_name: the envs along this axis of `vmap` or `shard_map` share their statistics.
    """

    _KEY = "observation_statistics"

    def __init__(
        self, env: Any, epsilon: float = 1e-8, *, frozen: bool = False, axis_name: Hashable = None
    ) -> None:
        super().__init__(env, epsilon, frozen, axis_name)

    def normalize(self, state: Mapping[str, Any], obs: Any) -> Any:
        """Raw observations, with any leading axes, as the state's statistics scale them."""
        statistics = self._statistics_in(state)

        def scaled(leaf: Any, mean: jax.Array, variance: jax.Array) -> jax.Array:
            return ((leaf - mean) / jnp.sqrt(variance + self._epsilon)).astype(np.float32)

        return jax.tree.map(scaled, obs, statistics["mean"], statistics["var"])

    def _start(
        self, state: _State, before: Mapping[str, Any], kept: Any, view: View, chosen: jax.Array
    ) -> Any:
        obs, _ = view
        first = _first_statistics(obs, chosen.ndim)
        state[self._KEY] = self._updated(_fitting(kept, first), obs, chosen)
        return self.normalize(state, obs)

    def _adjust(self, state: _State, results: Step, rows: _Rows) -> Step:
        obs, reward, terminated, truncated, info = results
        state[self._KEY] = self._updated(state[self._KEY], obs, rows.moved)
        if "final_obs" in info:
            info = info | {"final_obs": self.normalize(state, info["final_obs"])}
        return self.normalize(state, obs), reward, terminated, truncated, info


class NormalizeReward(_Normalizer):
    """Divides rewards by the running standard deviation of the envs' discounted returns.

    Args:
        env: what `env.xla()` or `make_pure` gives, or a `NormalizeObservation`.
        gamma: the discount.
        epsilon: is added to the variance.
        frozen: uses the statistics that it is given, and does not change them.
        axis_name: the envs along this axis of `vmap` or `shard_map` share their statistics.
    """

    _KEY = "return_statistics"

    def __init__(
        self,
        env: Any,
        gamma: float = 0.99,
        epsilon: float = 1e-8,
        *,
        frozen: bool = False,
        axis_name: Hashable = None,
    ) -> None:
        super().__init__(env, epsilon, frozen, axis_name)
        if not 0 <= _real("gamma", gamma) <= 1:
            raise ValueError(f"gamma must be from 0 to 1, got {gamma}")
        self._gamma = float(gamma)

    def normalize(self, state: Mapping[str, Any], reward: Any) -> jax.Array:
        """Raw rewards, of any shape, as the state's statistics scale them."""
        return reward / jnp.sqrt(self._statistics_in(state)["var"] + self._epsilon)

    def _start(
        self, state: _State, before: Mapping[str, Any], kept: Any, view: View, chosen: jax.Array
    ) -> Any:
        obs, info = view
        zeros = jnp.zeros(info["episode_return"].shape, float)
        returns = jnp.where(_rows_of(zeros, chosen), zeros, before.get("discounted_return", 0))
        statistics = _fitting(kept, _first_statistics(returns, chosen.ndim))
        state["discounted_return"] = returns
        # Counting no row changes no value, but gives the types that a step gives under shard_map.
        state[self._KEY] = self._updated(statistics, returns, chosen & False)
        return obs

    def _adjust(self, state: _State, results: Step, rows: _Rows) -> Step:
        obs, reward, terminated, truncated, info = results
        of_all = jnp.asarray(state["discounted_return"])
        returns = of_all[rows.envs]
        carried = jnp.where(terminated, 0, self._gamma * returns)
        returns = jnp.where(_rows_of(returns, rows.stepped), carried + reward, returns)
        state[self._KEY] = self._updated(state[self._KEY], returns, rows.stepped)
        returns = jnp.where(_rows_of(returns, rows.restarted), 0, returns)
        state["discounted_return"] = of_all.at[rows.envs].set(returns)
        return obs, self.normalize(state, reward), terminated, truncated, info


def _rows_of(array: jax.Array, mask: jax.Array) -> jax.Array:
    """A mask with an entry for each env, as one that chooses among the array's values."""
    return mask.reshape(mask.shape + (1,) * (array.ndim - mask.ndim))


def _real(name: str, value: Any) -> float:
    if not isinstance(value, numbers.Real) or isinstance(value, bool):
        raise TypeError(f"{name} must be a number, got {value!r}")
    return float(value)


def _first_statistics(values: Any, leading_axes: int) -> _Statistics:
    def filled(value: float) -> Any:
        return jax.tree.map(lambda leaf: jnp.full(leaf.shape[leading_axes:], value, float), values)

    return {"count": jnp.full((), _FIRST_COUNT, float), "mean": filled(0), "var": filled(1)}


def _fitting(kept: _Statistics | None, first: _Statistics) -> _Statistics:
    if kept is None:
        return first
    got, expected = (jax.tree.map(np.shape, each) for each in (kept, first))
    if got != expected:
        raise ValueError(
            f"the statistics have the shapes {got}, expected {expected}: they are of another task, "
            "or have an axis of seeds that needs vmap"
        )
    return kept


def _places(ids: jax.Array, wanted: jax.Array) -> tuple[jax.Array, ...]:
    """Where in `ids` each of `wanted` is, as an index."""
    flat = jnp.ravel(ids)
    order = jnp.argsort(flat)
    return jnp.unravel_index(order[jnp.searchsorted(flat[order], wanted)], ids.shape)
