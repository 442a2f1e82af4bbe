"""The conformance suite that every built-in task passes, for authors of their own."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import numpy as np
from gymnasium.vector.utils import concatenate, create_empty_array, iterate

from envpool2._host.vector_env import PoolEnv, host_pool
from envpool2._make import make_either_kind, make_pure
from envpool2._spec.agents import unpadded

__all__ = ["check_task"]

_SEED = 11
# Two full AVX-512 registers of doubles, and a part of a third. Every size of a wide pool is odd.
_WIDE_POOLS = (19, 155, 1243, 9947, 39_787)
_THREADS = 3
# A pool shares a step among its threads only if it takes long enough. This is well beyond that.
_SHARED_SECONDS = 1e-4


def check_task(task_id: str, *, steps: int = 16, num_envs: int = 3, **options: Any) -> None:
    """Raises AssertionError, with the cause, unless the task keeps the pool's guarantees.

    `options` go to `make` or `make_multi_agent`. Unless they give `max_episode_steps`, episodes
    are cut short, so that `steps` crosses resets. Most checks use `num_envs` envs. One runs copies
    of them in a pool of 19 envs, and in larger ones until a step is long enough to be split over
    threads.
    """
    if steps < 4 or num_envs < 2:
        raise ValueError(f"need steps >= 4 and num_envs >= 2, got {steps} and {num_envs}")
    options = {"max_episode_steps": steps // 3, "seed": _SEED, "num_threads": 1} | options

    def start(**changes: Any) -> PoolEnv:
        arguments: dict[str, Any] = options | {"num_envs": num_envs} | changes
        return make_either_kind(task_id, **arguments)

    with start() as env:
        suite = _Suite(env, start, steps)
        suite.check_agents()
        suite.check_spaces()
        suite.check_threads_and_async()
        suite.check_wide_pools(options["seed"], has_params=options.get("params") is not None)
        suite.check_autoreset_modes()
        suite.check_snapshots()
        suite.check_refusals()
        suite.check_xla()
        suite.check_pure(task_id, options)


class _Suite:
    """Compares other ways to run the task with one plain run, in next-step mode."""

    def __init__(self, env: PoolEnv, start: Callable[..., PoolEnv], steps: int) -> None:
        self._env = env
        self._start = start
        self._ids = np.arange(env.num_envs)
        self._spec = host_pool(env).spec
        self._has_snapshots = self._spec.state_bytes > 0
        env.action_space.seed(_SEED)
        self._actions = [env.action_space.sample() for _ in range(steps)]
        self._first = self._dense(env.reset())
        self._results = []
        self._states: list[Any] = []
        for action in self._actions:
            self._results.append(self._dense(env.step(action)))
            self._states.append(env.get_state() if self._has_snapshots else None)

    def check_spaces(self) -> None:
        env = self._env
        for obs in iterate(env.observation_space, self._first[0]):
            fits = jax.tree.map(np.asarray, obs) in env.single_observation_space
            _require(fits, "a first observation is out of its space")
        for leaf in jax.tree.leaves([result[:2] for result in self._results]):
            _require(np.isfinite(leaf).all(), "an observation or a reward is not finite")
        for name, values in env.get_params().items():
            _require(
                values[0, ...] in env.param_spec[name], f"the default of {name} is out of bounds"
            )

    def check_agents(self) -> None:
        if not self._spec.agents:
            return
        for obs, *_, info in (self._first, *self._results):
            _require(
                (info["done"] | info["to_act"].any(axis=1)).all(),
                "no agent is to act in an episode that goes on",
            )
            for agent, (name, space) in enumerate(self._spec.observation_spaces.items()):
                for row in range(len(self._ids)):
                    own = unpadded(space, obs, (row, agent))
                    _require(
                        _count_nonzero(own) == _count_nonzero(_rows(obs, (row, agent))),
                        f"the padding of the observation of {name} is not zero",
                    )

    def check_threads_and_async(self) -> None:
        taken = np.zeros(len(self._ids), int)
        with self._start(batch_size=1, num_threads=len(self._ids)) as env:
            env.async_reset()
            for _ in range((len(self._actions) + 1) * len(self._ids)):
                result = env.recv()
                (i,) = result[-1]["env_id"]
                if taken[i] > 0:
                    expected = _rows(self._results[taken[i] - 1], [i])
                    _require_equal(self._dense(result), expected, "with threads and async steps")
                if taken[i] < len(self._actions):
                    env.send(_rows(self._actions[taken[i]], [i]), [i])
                taken[i] += 1

    def check_wide_pools(self, seed: Any, has_params: bool) -> None:
        seeds = self._seed_of_each_env(seed)
        for size in _WIDE_POOLS:
            originals = np.arange(size) % len(self._ids)
            with self._start(
                num_envs=size,
                num_threads=_THREADS,
                seed=[seeds[i] for i in originals],
                params=_rows(self._env.get_params(), originals) if has_params else None,
            ) as env:
                if self._follow_in_wide_pool(env, originals) >= _SHARED_SECONDS:
                    return

    def _follow_in_wide_pool(self, env: PoolEnv, originals: np.ndarray) -> float:
        """Env `i` must repeat the plain run's env `originals[i]`. Returns the shortest step."""
        actions, results = _stack(self._actions), _stack(self._results)
        everyone = np.arange(env.num_envs, dtype=np.int32)
        taken = np.zeros(env.num_envs, int)
        when = f"in a pool of {env.num_envs} envs on {_THREADS} threads"

        def step(ids: np.ndarray) -> float:
            places = taken[ids], originals[ids]
            action, expected = _rows(actions, places), _rows(results, places)
            expected[-1]["env_id"] = ids
            start = time.perf_counter()
            result = env.step(action, env_id=None if ids is everyone else ids)
            seconds = time.perf_counter() - start
            _require_equal(self._dense(result), expected, when)
            taken[ids] += 1
            return seconds

        first = _rows(self._first, originals)
        first[-1]["env_id"] = everyone
        _require_equal(self._dense(env.reset()), first, when)
        # With every other env a step ahead, resets and steps meet in one register.
        step(everyone[::2])
        # A busy machine may leave all of a shared step to its caller, so here the callers split it.
        with ThreadPoolExecutor(_THREADS) as callers:
            list(callers.map(step, np.array_split(everyone, _THREADS)))
        remaining = max(2, len(self._actions) // 2 - 2)
        return min(step(everyone) for _ in range(remaining))

    def check_autoreset_modes(self) -> None:
        """Same-step mode gives the same transitions, without the rows that only reset."""
        with self._start(autoreset_mode="SameStep") as env:
            env.reset()
            for action, expected in zip(self._actions, self._results, strict=True):
                ids = np.flatnonzero(expected[-1]["elapsed_step"])
                obs, *flags, info = env.step(_rows(action, ids), env_id=ids)
                last = [*iterate(env.observation_space, obs)] if len(ids) else []
                for row in np.flatnonzero(info.get("_final_obs", [])):
                    last[row] = info["final_obs"][row]
                if last:
                    space = env.single_observation_space
                    batch: Any = create_empty_array(space, len(ids))
                    obs = concatenate(space, last, batch)
                _require_equal((obs, *flags), _rows(expected[:4], ids), "in same-step mode")

    def check_snapshots(self) -> None:
        if not self._has_snapshots:
            return
        elapsed = np.array([result[-1]["elapsed_step"][0] for result in self._results])
        # Mid-episode, and with a reset pending. The first load is into envs never reset.
        moments = [1, *np.flatnonzero(elapsed[1:] == 0)[:1]]
        others = np.roll(self._ids, 1)
        with self._start(seed=_SEED + 100) as env:
            for moment in moments:
                loaded = self._dense(env.set_state(self._states[moment], others))
                obs, *_, info = self._results[moment]
                expected = obs, info | {"env_id": others.astype(np.int32)}
                _require_equal(loaded, expected, "just after set_state")
                _require_equal(env.get_state(others), self._states[moment], "saved again")
                for t in range(moment + 1, len(self._actions)):
                    *result, info = self._dense(env.step(self._actions[t], others))
                    info["env_id"] = self._results[t][-1]["env_id"]
                    _require_equal((*result, info), self._results[t], "after set_state")

    def check_refusals(self) -> None:
        env, good = self._env, self._actions[0]
        if self._spec.agents:
            env.reset()  # The actions of an episode that has ended are not read.
        before = env.get_state() if self._has_snapshots else None
        tree = self._spec.action
        for index, field in enumerate(tree.fields):
            bad = [
                leaf.astype(int if field.discrete else float) if i == index else leaf
                for i, leaf in enumerate(tree.flatten(good, "action"))
            ]
            bad[index][-1] = field.low.min() - 1 if field.discrete else np.nan
            _require_refusal(lambda bad=bad: env.step(tree.nest(bad)))
        _require_refusal(lambda: env.step(_rows(good, self._ids[1:])))
        if before is not None:
            damaged = self._states[0].copy()
            damaged[-1, -1] ^= 1
            _require_refusal(lambda: env.set_state(damaged))
            _require_equal(env.get_state(), before, "after refused calls")

    def check_xla(self) -> None:
        with self._start() as env:
            x = env.xla()

            @jax.jit
            def rollout(handle: jax.Array, actions: Any) -> Any:
                handle, first = x.reset(handle)
                handle, results = jax.lax.scan(x.step, handle, actions)
                return first, results, x.get_state(handle)[1] if self._has_snapshots else None

            got, expected = self._run_in_jax(lambda actions: rollout(x.handle, actions))
        _require_equal(got, expected, "under XLA")

    def check_pure(self, task_id: str, options: dict[str, Any]) -> None:
        """A pure env's calls take turns on the same slots, so they show what a snapshot omits."""
        if not self._has_snapshots:
            return
        from envpool2._pure.env import POOL_ONLY  # Importing it installs a signal handler.

        pool_only = (*POOL_ONLY, "params")
        shared = {name: value for name, value in options.items() if name not in pool_only}
        env = make_pure(task_id, **{"autoreset_mode": "NextStep"} | shared)
        # A task that has come this far without a seed draws nothing, so any will do.
        seeds = [each or 0 for each in self._seed_of_each_env(options["seed"])]

        # Unrolled, it is nothing but custom calls, and compiles much faster than a scan.
        @jax.jit
        def unrolled(actions: list[Any]) -> Any:
            state, first = env.reset(seed=seeds, params=options.get("params"))
            step, results = jax.jit(env.step), []
            for action in actions:
                state, result = step(state, action)
                results.append(result)
            return first, results, env.to_rows(state)

        def rollout(_: Any) -> Any:
            first, results, rows = unrolled(self._actions)
            return first, _stack(results), rows

        (first, results, rows), expected = self._run_in_jax(rollout)
        _require(not results[-1]["failed"].any(), "a step of the pure env failed")
        # A pure env has no ids.
        for info in (expected[0][-1], expected[1][-1]):
            del info["env_id"]
        _require_equal((first, results, rows), expected, "as a pure env")

    def _seed_of_each_env(self, seed: Any) -> list[int | None]:
        if np.ndim(seed) == 0:
            return [None if seed is None else int(seed) + i for i in range(len(self._ids))]
        return [None if each is None else int(each) for each in seed]

    def _run_in_jax(self, rollout: Callable[[Any], Any]) -> tuple[Any, Any]:
        """The reset, steps and last state that `rollout` gives, and those of the plain run."""
        actions = _stack(self._actions)
        # With x64 off a float64 action would be rounded on its way in.
        wide = any(leaf.dtype == np.float64 for leaf in jax.tree.leaves(actions))
        with _x64(wide or jax.dtypes.canonicalize_dtype(float) == np.float64):
            first, results, rows = jax.device_get(rollout(actions))
            plain = self._first, _stack(self._results), self._states[-1]
            return (self._dense(first), self._dense(results), rows), jax.tree.map(_narrowed, plain)

    def _dense(self, result: tuple[Any, ...]) -> tuple[Any, ...]:
        """With all info keys, zero where a reset has no value, and without the `_key` masks."""
        *arrays, given = result
        info = {key: value for key, value in given.items() if not key.startswith("_")}
        only_reset = info["elapsed_step"] == 0
        for field in self._spec.info_fields:
            if field.step_only:
                zeros = np.zeros((*only_reset.shape, *field.shape), field.dtype)
                info[field.path] = np.array(info.get(field.path, zeros))
                info[field.path][only_reset] = 0
        return *arrays, info


def _x64(enabled: bool) -> Any:
    if hasattr(jax, "enable_x64"):
        return jax.enable_x64(enabled)
    return jax.experimental.enable_x64(enabled)  # type: ignore[attr-defined]


def _narrowed(array: np.ndarray) -> np.ndarray:
    return array.astype(jax.dtypes.canonicalize_dtype(array.dtype))


def _count_nonzero(tree: Any) -> int:
    return sum(int(np.count_nonzero(leaf)) for leaf in jax.tree.leaves(tree))


def _rows(tree: Any, rows: Any) -> Any:
    return jax.tree.map(lambda leaf: leaf[rows], tree)


def _stack(trees: list[Any]) -> Any:
    return jax.tree.map(lambda *leaves: np.stack(leaves), *trees)


def _require(holds: Any, problem: str) -> None:
    if not holds:
        raise AssertionError(problem)


def _require_refusal(call: Callable[..., Any]) -> None:
    try:
        call()
    except ValueError:
        return
    raise AssertionError("invalid input was accepted")


def _require_equal(got: Any, expected: Any, when: str) -> None:
    leaves = dict(jax.tree.leaves_with_path(got))
    for path, value in jax.tree.leaves_with_path(expected):
        same_type = np.asarray(leaves[path]).dtype == np.asarray(value).dtype
        if not (same_type and np.array_equal(leaves[path], value, equal_nan=True)):
            raise AssertionError(
                f"result{jax.tree_util.keystr(path)} differs {when}: an env must depend only on "
                f"its seed and actions, and save all of its state.\nGot {leaves[path]!r}\n"
                f"Expected {value!r}"
            )
