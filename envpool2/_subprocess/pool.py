"""Puts worker processes behind the core."""

import contextlib
import dataclasses
import functools
import os
import secrets
import threading
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import cloudpickle
import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from envpool2 import _core
from envpool2._host.pool import pinned_cpus, require_memory
from envpool2._host.vector_env import PoolEnv
from envpool2._spec.family import Family
from envpool2._spec.fields import fields_of
from envpool2._spec.names import unknown_name
from envpool2._spec.options import POOL_DEFAULTS, PoolOptions
from envpool2._spec.resolved import ResolvedSpec
from envpool2._subprocess import FAMILY
from envpool2._subprocess.processes import WorkerProcess, anonymous_file
from envpool2._subprocess.records import Records

_NATIVE_ID = "A Python env"
_RESERVED_INFO = ("env_id", "elapsed_step", "episode_return", "final_obs", "final_info")
# Async steps wait for their worker on a thread each, so that none is idle behind a slow one.
_THREADS_PER_WORKER = 4
# No env is smaller than this.
_LEAST_BYTES_PER_ENV = 1024


class PythonPoolEnv(PoolEnv):
    """A pool of Python envs. Made by `envpool2.from_gymnasium`."""

    def __init__(self, source: Any, info_keys: Any, given: dict[str, Any]) -> None:
        pool = {name: value for name, value in given.items() if name in POOL_DEFAULTS}
        registered = gymnasium.registry.get(source) if isinstance(source, str) else None
        if registered and pool.get("max_episode_steps") is None:
            pool["max_episode_steps"] = registered.max_episode_steps
        checked = PoolOptions(pool)
        if checked.render_mode is not None:
            raise ValueError("a pool of Python envs cannot render: render_mode must be None")
        name, make_env = _env_maker(source, registered, given)
        require_memory(name, checked.num_envs, _LEAST_BYTES_PER_ENV)
        dtypes = _given_dtypes(info_keys)
        self._owner = os.getpid()
        self._workers: list[WorkerProcess] = []
        self._options_lock = threading.Lock()
        self._options_file = anonymous_file()
        try:
            with anonymous_file() as memory, contextlib.ExitStack() as stack:
                for _ in range(checked.num_threads):
                    self._workers.append(WorkerProcess(memory, self._options_file))
                    stack.callback(self._workers[-1].close_descriptors)
                for worker, cpu in zip(self._workers, pinned_cpus(checked), strict=False):
                    os.sched_setaffinity(worker.pid, [cpu])
                spaces, infos = self._build_envs(make_env, checked.num_envs, dtypes)
                layout = Records(spaces[0], spaces[1], _complete_dtypes(dtypes, infos))
                self._share(memory, layout, checked.num_envs)
                family = _Described(layout, spaces, memory.fileno(), self._workers)
                super().__init__(_DescribedSpec(name, family, checked, pool))
        except BaseException:
            self._kill_workers()
            raise
        if registered:
            self.spec = dataclasses.replace(
                registered, max_episode_steps=self._host.spec.max_episode_steps
            )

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
            size = os.pwrite(self._options_file.fileno(), cloudpickle.dumps(theirs), 0)
            return super().reset(seed=seed, options=ours | {"options_bytes": size}, env_id=env_id)

    def close_extras(self, **kwargs: Any) -> None:
        super().close_extras(**kwargs)
        if os.getpid() == self._owner:
            self._kill_workers()

    def __del__(self) -> None:
        if hasattr(self, "_options_file"):
            self._options_file.close()

    def _kill_workers(self) -> None:
        """A native pool that has ended gave the workers time to close their envs."""
        self._options_file.close()
        for worker in self._workers:
            worker.kill()

    def _build_envs(
        self, make_env: Callable[[], Any], num_envs: int, dtypes: dict[str, Any]
    ) -> tuple[Any, list[dict[str, Any]]]:
        unknown = [key for key, dtype in dtypes.items() if dtype is None]
        for i, worker in enumerate(self._workers):
            worker.send((make_env, len(range(i, num_envs, len(self._workers))), unknown * (i == 0)))
        answers = [worker.receive() for worker in self._workers]
        (first, *_), infos = answers[0]
        for spaces in (spaces for answer in answers for spaces in answer[0]):
            if spaces != first:
                raise ValueError(f"all envs need the same spaces, got {first} and {spaces}")
        return first, infos

    def _share(self, memory: Any, layout: Records, num_envs: int) -> None:
        memory.truncate(layout.dtype.itemsize * num_envs)
        for i, worker in enumerate(self._workers):
            worker.send((layout, slice(i, None, len(self._workers))))
        for worker in self._workers:
            worker.receive()


class _Described(Family):
    """The family of one pool."""

    def __init__(
        self, layout: Records, spaces: Any, memory: int, workers: list[WorkerProcess]
    ) -> None:
        super().__init__(FAMILY.folder)
        self.layout = layout
        self.spaces = spaces
        self._native_options = layout.describe() | {
            "memory": memory,
            "workers": [worker.descriptors for worker in workers],
        }

    def entry(self, task_id: str) -> _core.Entry:
        return FAMILY.entry(_NATIVE_ID)

    def configure(self, task_id: str, options: dict[str, Any]) -> tuple[_core.Task, dict[str, Any]]:
        return _core.Task(self.entry(task_id), self._native_options), {}


class _DescribedSpec(ResolvedSpec):
    family: _Described

    def __init__(
        self, name: str, family: _Described, checked: PoolOptions, pool: dict[str, Any]
    ) -> None:
        changes = {
            "num_threads": min(checked.num_threads * _THREADS_PER_WORKER, _core.MAX_THREADS),
            "thread_affinity_offset": -1,
            # Many envs hand their seed to a library that takes only 32 bits.
            "seed": secrets.randbits(30) if checked.seed is None else checked.seed,
        }
        super().__init__(name, pool | changes, family)

    def _shape_fields(self) -> tuple[gymnasium.Space, gymnasium.Space]:
        """Paths cannot hold every key of a Dict, so the nesting comes from the spaces."""
        layout = self.family.layout
        self.observation = layout.observation
        self.action = layout.action.with_fields(fields_of(self.task.action()))
        return self.family.spaces


def _env_maker(
    source: Any, known: EnvSpec | None, given: dict[str, Any]
) -> tuple[str, Callable[[], Any]]:
    options = {name: value for name, value in given.items() if name not in POOL_DEFAULTS}
    if isinstance(source, str):
        options = {"disable_env_checker": True} | options
        if known is None or known.additional_wrappers:
            options["max_episode_steps"] = given.get("max_episode_steps")
        else:
            # The core does the work of these two wrappers, at less cost.
            known = dataclasses.replace(known, max_episode_steps=None, order_enforce=False)
        # A spec carries what was registered in this process alone.
        make_env = functools.partial(gymnasium.make, known or source, **options)
        return source.rpartition(":")[2], make_env
    if not callable(source) or isinstance(source, gymnasium.Env):
        raise TypeError(f"expected an env's id, or a function that makes an env, got {source!r}")
    for name in options:
        raise TypeError(unknown_name("option", name, [*POOL_DEFAULTS, "info_keys"]))
    return "PythonEnv", source


def _given_dtypes(info_keys: Any) -> dict[str, np.dtype | None]:
    if isinstance(info_keys, str):
        raise TypeError(f"info_keys must be a list of names, such as [{info_keys!r}]")
    for key in info_keys:
        if not isinstance(key, str) or not key or key[0] == "_" or key in _RESERVED_INFO:
            raise ValueError(
                f"info_keys cannot have {key!r}: a key is a name that does not start with _, "
                f"and is none of {_RESERVED_INFO}"
            )
    if isinstance(info_keys, Mapping):
        return {key: np.dtype(dtype) for key, dtype in info_keys.items()}
    return dict.fromkeys(info_keys)


def _complete_dtypes(given: dict[str, Any], infos: list[dict[str, Any]]) -> dict[str, np.dtype]:
    dtypes = {}
    for key, dtype in given.items():
        values = [np.asarray(info[key]) for info in infos if key in info]
        if dtype is None and values:
            numeric = all(value.dtype.kind in "biuf" for value in values)
            dtype = np.dtype((np.result_type(*values) if numeric else object, values[0].shape))
        elif dtype is None:
            seen = {str(name) for info in infos for name in info}
            warnings.warn(
                f"{unknown_name('info key', key, seen)} It is carried as one float64, 0 where "
                "absent. To say that it comes later, give info_keys as a dict of dtypes",
                stacklevel=4,
            )
            dtype = np.dtype(np.float64)
        if dtype.base.kind not in "biuf":
            raise TypeError(f"info[{key!r}] is not a number or an array of numbers")
        dtypes[key] = dtype
    return dtypes
