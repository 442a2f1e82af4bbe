"""Builds pools."""

from typing import Any

from envpool2 import _core, _machine
from envpool2._names import unknown_name
from envpool2._seeds import first_seeds
from envpool2._spec import PoolSpec
from envpool2._vector_env import PoolEnv

_FACADES = {"gymnasium": PoolEnv, "gym": PoolEnv}


def make(task_id: str, env_type: str = "gymnasium", **options: Any) -> PoolEnv:
    """Makes a pool of envs of one task, as a `gymnasium.vector.VectorEnv`.

    Options, beside the keyword arguments of the task's reference environment:
        num_envs: 1 by default.
        batch_size: if below `num_envs`, `recv` gives the first that many envs to finish.
        num_threads: 0, the default, means the CPUs that this process may use.
        thread_affinity_offset: pins the workers from this CPU on; -1 does not pin.
        seed: for the first reset. An int `s` gives env `i` the seed `s + i`; or one per env.
        autoreset_mode: a `gymnasium.vector.AutoresetMode`, or its value.
        max_episode_steps: the task's by default; -1 for no limit.
    """
    if env_type not in _FACADES:
        raise ValueError(unknown_name("env_type", env_type, _FACADES))
    spec = PoolSpec(task_id, options)
    return _FACADES[env_type](spec, _start_pool(spec))


def make_gymnasium(task_id: str, **options: Any) -> PoolEnv:
    """`make` with `env_type="gymnasium"`."""
    return make(task_id, "gymnasium", **options)


def make_gym(task_id: str, **options: Any) -> PoolEnv:
    """`make` with `env_type="gym"`, which is the same as "gymnasium"."""
    return make(task_id, "gym", **options)


def _start_pool(spec: PoolSpec) -> _core.Pool:
    needed = spec._task.bytes_per_env(spec._autoreset) * spec.num_envs
    limit = _machine.memory_limit()
    if needed > limit:
        raise MemoryError(
            f"num_envs={spec.num_envs} of {spec.task_id} would take {needed / 1e9:,.1f} GB, "
            f"and this process may use {limit / 1e9:,.1f} GB"
        )
    return _core.Pool(
        spec._task,
        spec.num_envs,
        spec.batch_size,
        spec.num_threads,
        _pinned_cpus(spec),
        spec.max_episode_steps or 0,
        spec._autoreset,
        first_seeds(spec.seed, spec.num_envs),
    )


def _pinned_cpus(spec: PoolSpec) -> list[int]:
    if spec.thread_affinity_offset == -1:
        return []
    cpus = _machine.allowed_cpus()
    start = cpus.index(spec.thread_affinity_offset)
    return [cpus[(start + worker) % len(cpus)] for worker in range(spec.num_threads)]
