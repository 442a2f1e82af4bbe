"""Starts the native pool that a spec describes."""

from envpool2 import _core
from envpool2._spec import machine
from envpool2._spec.config import PoolOptions, PoolSpec


def start_pool(spec: PoolSpec) -> _core.Pool:
    require_memory(spec.task_id, spec.num_envs, spec._task.bytes_per_env(spec._autoreset))
    pool = _core.Pool(
        spec._task,
        spec.num_envs,
        spec.batch_size,
        spec.num_threads,
        pinned_cpus(spec),
        spec.max_episode_steps or 0,
        spec._autoreset,
        spec._options_digest,
        spec._first_seeds,
    )
    if spec._first_params is not None:
        pool.set_params(spec._first_params, None)
    return pool


def require_memory(task_id: str, num_envs: int, bytes_per_env: int) -> None:
    needed = bytes_per_env * num_envs
    limit = machine.memory_limit()
    if needed > limit:
        raise MemoryError(
            f"num_envs={num_envs} of {task_id} would take {needed / 1e9:,.1f} GB, "
            f"and this process may use {limit / 1e9:,.1f} GB"
        )


def pinned_cpus(spec: PoolOptions) -> list[int]:
    if spec.thread_affinity_offset == -1:
        return []
    cpus = machine.allowed_cpus()
    start = cpus.index(spec.thread_affinity_offset)
    return [cpus[(start + worker) % len(cpus)] for worker in range(spec.num_threads)]
