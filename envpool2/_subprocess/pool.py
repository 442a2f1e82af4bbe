"""A pool whose envs are Python objects in worker processes."""

from __future__ import annotations

import dataclasses
import os
import pickle
import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from envpool2._host import inputs, pickling
from envpool2._host.pool import pinned_cpus, require_memory
from envpool2._host.vector_env import PoolEnv
from envpool2._spec.arguments import check_integer, check_states, to_numpy
from envpool2._spec.fields import StepResult
from envpool2._spec.options import PoolOptions
from envpool2._subprocess import info_batch, pickles
from envpool2._subprocess.attributes import RemoteAttributes, finish_sent_steps
from envpool2._subprocess.info_layout import OBJECTS, REMAINDER, read_info_keys
from envpool2._subprocess.launch import Recipe, RemoteSpec, launch
from envpool2._subprocess.processes import anonymous_file
from envpool2._subprocess.records import Records
from envpool2._subprocess.sources import read_source
from envpool2._subprocess.workers import Workers

if TYPE_CHECKING:
    from envpool2._xla.functions import XlaFunctions

# No env is smaller than this.
_LEAST_BYTES_PER_ENV = 1024
_MOST_BYTES = 2**30


def make_pool(
    source: Any,
    env_kwargs: Any,
    info_keys: Any,
    options: dict[str, Any],
    is_for_dm_env: bool,
    **own: Any,
) -> PythonPoolEnv:
    """`own` has `strict`, `text_bytes` and `state_bytes`."""
    if not isinstance(own["strict"], bool | np.bool_):
        raise TypeError(f"strict must be a bool, got {own['strict']!r}")
    for name in ("text_bytes", "state_bytes"):
        if own[name] is not None:
            own[name] = check_integer(name, own[name], 1, _MOST_BYTES)
    given = [name for name, value in own.items() if value]
    found = read_source(source, {} if env_kwargs is None else env_kwargs, options, given)
    keys, types = read_info_keys(info_keys)
    if "failed" in keys and options.get("on_error") == "truncate":
        raise ValueError("info_keys cannot have 'failed': on_error=\"truncate\" gives that key")
    pool_options = dict(found.pool_options)
    recipe = Recipe(
        name=found.name,
        pickled_functions=pickles.to_worker(found.functions),
        render_mode=pool_options.pop("render_mode", None),
        pool_options=pool_options,
        info_keys=keys,
        info_is_declared=types is not None,
        info_types=types,
        **own,
    )
    return PythonPoolEnv(recipe, found.registered, found.taken, is_for_dm_env)


class PythonPoolEnv(PoolEnv):
    """A pool of Python envs. Made by `envpool2.from_gymnasium`."""

    def __init__(
        self,
        recipe: Recipe,
        registered: EnvSpec | None,
        taken_options: tuple[str, ...] = (),
        is_for_dm_env: bool = False,
    ) -> None:
        checked = PoolOptions(recipe.pool_options)
        require_memory(recipe.name, checked.num_envs, _LEAST_BYTES_PER_ENV)
        self._recipe = recipe
        self._workers = Workers()
        self._options_lock = threading.Lock()
        self._options_file = anonymous_file()
        try:
            with anonymous_file() as memory:
                cpus = pinned_cpus(checked)
                self._workers.start(checked.num_threads, cpus, memory, self._options_file)
                built = launch(recipe, self._workers, memory, taken_options)
                if is_for_dm_env:
                    _require_arrays(built.layout, 'env_type="dm"')
                if checked.on_error == "truncate":
                    _require_arrays(built.layout, 'on_error="truncate"')
                super().__init__(RemoteSpec(recipe, built, self._workers, memory))
        except BaseException:
            self._workers.end()
            raise
        self._layout = built.layout
        self._is_for_dm_env = is_for_dm_env
        if is_for_dm_env:
            self._require_info_to_fit()
        self._why_no_states = built.why_no_states
        self.render_mode = built.render_mode
        self.metadata |= built.metadata | {"autoreset_mode": checked.autoreset_mode}
        if registered:
            limit = self._host.spec.max_episode_steps
            self.spec = dataclasses.replace(registered, max_episode_steps=limit)

    def reset(
        self, *, seed: Any = None, options: Mapping[str, Any] | None = None, env_id: Any = None
    ) -> tuple[Any, dict[str, Any]]:
        """As for any pool. The envs get all of `options` but its "reset_mask"."""
        if not isinstance(options, Mapping) or options.keys() == {"reset_mask"}:
            return super().reset(seed=seed, options=options, env_id=env_id)
        theirs = dict(options)
        ours = {"reset_mask": theirs.pop("reset_mask")} if "reset_mask" in theirs else {}
        self._host.begin_call()
        with self._options_lock:
            size = os.pwrite(self._options_file.fileno(), pickles.to_worker(theirs), 0)
            return super().reset(seed=seed, options=ours | {"options_bytes": size}, env_id=env_id)

    def render(self, env_id: Any = None) -> tuple[Any, ...]:
        """What the `render` of each env gives."""
        return tuple(self._attributes().call("render", (), {}, self._ids(env_id)))

    def get_state(self, env_id: Any = None) -> np.ndarray:
        """As for any pool. The rows are wider than usual if an env has outgrown them."""
        ids = self._ids(env_id)
        self._require_states(RuntimeError, "cannot save or load its state")
        finish_sent_steps(self._host, ids)
        tails = self._workers.call_for_envs("prepare_state", ids)
        return _with_tails(super().get_state(env_id), tails)

    def set_state(
        self, state: Any, env_id: Any = None, seed: Any = None
    ) -> tuple[Any, dict[str, Any]]:
        """As for any pool. The rows hold pickles, so load only those that you trust."""
        ids, rows = self._ids(env_id), to_numpy(state)
        self._require_states(RuntimeError, "cannot save or load its state")
        check_states(rows, (len(ids),), self._host.spec.state_bytes)
        return super().set_state(self._send_tails(rows, ids), env_id, seed)

    def xla(self, *, strict: bool = False) -> XlaFunctions:
        _require_arrays(self._layout, "xla()")
        functions = super().xla(strict=strict)
        self._require_info_to_fit()
        return functions

    def close_extras(
        self, timeout: float | None = None, terminate: bool = False, **kwargs: Any
    ) -> None:
        """Waits until the envs have closed, or for `timeout` seconds, or not with `terminate`."""
        if timeout is not None and not timeout >= 0:
            raise ValueError(f"timeout must be a number of seconds or None, got {timeout!r}")
        super().close_extras(**kwargs)
        self._options_file.close()
        self._workers.end(0 if terminate else timeout)

    def __del__(self) -> None:
        if hasattr(self, "_options_file"):
            self._options_file.close()

    def __reduce__(self) -> tuple[Any, ...]:
        self._require_states(TypeError, "is a pool that one cannot pickle or copy")
        every = range(self.num_envs)
        finish_sent_steps(self._host, every)
        tails = self._workers.call_for_envs("prepare_state", every)
        snapshot = pickling.take_snapshot(self._host)
        started = snapshot["started"].tolist()
        snapshot["states"] = _with_tails(snapshot["states"], [tails[i] for i in started])
        # The core has no state of these, but `set_attr` may have changed them.
        fresh = sorted(set(every) - set(started))
        options = self._recipe.pool_options | {"thread_affinity_offset": -1}
        return restore_python_pool, (
            snapshot
            | {
                "recipe": vars(self._recipe) | {"pool_options": options},
                "fresh": dict(zip(fresh, self._workers.call_for_envs("pack", fresh), strict=True)),
                "reward_threshold": self.spec and self.spec.reward_threshold,
                "is_for_dm_env": self._is_for_dm_env,
            },
        )

    def _load_snapshot(self, snapshot: dict[str, Any]) -> None:
        fresh = snapshot["fresh"]
        self._workers.call_for_envs("unpack", list(fresh), [(state,) for state in fresh.values()])
        rows = self._send_tails(snapshot["states"], snapshot["started"].tolist())
        pickling.load_snapshot(self._host, snapshot | {"states": rows})

    def _attributes(self) -> RemoteAttributes:
        return RemoteAttributes(self._host, self._workers)

    def _show(self, info: dict[str, Any]) -> None:
        """With render_mode="human" the envs draw their own windows."""

    def _finish(self, results: StepResult) -> StepResult:
        results = super()._finish(results)
        if not self._layout.info.fields:
            return results
        obs, reward, terminated, truncated, info = results
        tree, ids = self._layout.observation, info["env_id"]
        if objects := self._complete(info, ids):
            batches = {
                field: tuple(objects.get(row, {}).get(field) for row in range(len(ids)))
                for field, leaf in enumerate(tree.leaves)
                if leaf.is_object
            }
            obs = tree.with_objects(obs, batches)
        if "final_info" in info:
            for row, own in self._complete(info["final_info"], ids).items():
                info["final_obs"][row] = tree.with_objects(info["final_obs"][row], own)
        return obs, reward, terminated, truncated, info

    def _complete(self, info: dict[str, Any], ids: np.ndarray) -> dict[int, dict[int, Any]]:
        """Nests the info and adds its remainders. Gives the observations' objects by row."""
        info_batch.nest_with_masks(info, self._host.spec.nested_info)
        if REMAINDER not in info:
            return {}
        numbers = info.pop(REMAINDER)
        rows = np.flatnonzero(numbers).tolist()
        arguments = [(number,) for number in numbers[rows].tolist()]
        fetched = self._workers.call_for_envs("remainder", ids[rows].tolist(), arguments)
        objects = {}
        for row, pickled in zip(rows, fetched, strict=True):
            remainder = pickle.loads(pickled) if pickled else {}
            if OBJECTS in remainder:
                objects[row] = remainder.pop(OBJECTS)
            info_batch.add_row(info, remainder, row, len(ids))
        return objects

    def _ids(self, env_id: Any) -> list[int]:
        ids = inputs.env_id_array(env_id)
        return list(range(self.num_envs)) if ids is None else ids.tolist()

    def _require_states(self, error: type[Exception], consequence: str) -> None:
        if self._why_no_states:
            raise error(
                f"{self._recipe.name} {consequence}, since its envs do not pickle. "
                f"{self._why_no_states}"
            )

    def _require_info_to_fit(self) -> None:
        """XLA and dm_env's specs promise the info's types in advance."""
        if self._recipe.info_types and not self._recipe.info_is_declared:
            self._workers.call_all("require_info_to_fit")

    def _send_tails(self, rows: np.ndarray, ids: list[int]) -> np.ndarray:
        """Gives the rows without them."""
        width = self._host.spec.state_bytes
        if rows.shape[1] > width:
            finish_sent_steps(self._host, ids)
            tails = [(tail.tobytes(),) for tail in rows[:, width:]]
            self._workers.call_for_envs("prepare_tail", ids, tails)
        return rows[:, :width]


def _require_arrays(layout: Records, user: str) -> None:
    for space in layout.observation.object_spaces:
        raise TypeError(
            f"{user} needs observations that are arrays of one size, and the observation space "
            f"has a {type(space).__name__}, {space}. Convert it with a wrapper"
        )


def _with_tails(rows: np.ndarray, tails: list[bytes]) -> np.ndarray:
    width = max(map(len, tails), default=0)
    if width == 0:
        return rows
    padded = b"".join(tail.ljust(width, b"\0") for tail in tails)
    return np.hstack([rows, np.frombuffer(padded, np.uint8).reshape(len(rows), width)])


def restore_python_pool(snapshot: dict[str, Any]) -> PythonPoolEnv:
    pickling.check_version(snapshot)
    recipe = Recipe(**snapshot["recipe"])
    spec = EnvSpec(recipe.name, reward_threshold=snapshot["reward_threshold"])
    env = PythonPoolEnv(recipe, spec, is_for_dm_env=snapshot.get("is_for_dm_env", False))
    try:
        env._load_snapshot(snapshot)  # noqa: SLF001
    except BaseException:
        env.close()
        raise
    return env


# Pickles outlive the layout of the package, so they name a module that never moves.
restore_python_pool.__module__ = "envpool2._pickling"
