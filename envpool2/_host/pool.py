"""The native pool that a spec describes, as the package's own modules use it."""

from typing import TYPE_CHECKING, Any

import numpy as np

from envpool2 import _core
from envpool2._host import inputs
from envpool2._spec import machine, params
from envpool2._spec.options import PoolOptions
from envpool2._spec.resolved import ResolvedSpec

if TYPE_CHECKING:
    from envpool2._xla.keep_alive import KeepAlive


class HostPool:
    """The inside of a `PoolEnv`. Users never get one."""

    def __init__(self, spec: ResolvedSpec) -> None:
        self.spec = spec
        self.native = _start(spec)
        self._envs_with_params = 0 if spec.first_params is None else spec.num_envs
        # None until XLA can reach the pool.
        self.keep_alive: KeepAlive | None = None

    def begin_call(self) -> None:
        """Refuses a closed pool, and lets the calls that XLA has under way go first."""
        self.native.require_open()
        self.wait_for_xla()

    def wait_for_xla(self) -> None:
        if self.keep_alive is not None:
            self.keep_alive.wait_for_xla()

    def open_to_xla(self) -> "KeepAlive":
        """Imports JAX."""
        from envpool2._xla.keep_alive import KeepAlive

        if self.keep_alive is None:
            self.keep_alive = KeepAlive(self.native)
        return self.keep_alive

    def require_memory_for_params(self, num_envs: int) -> None:
        """Checks only a call for more envs than any before it, which have their memory."""
        if num_envs > self._envs_with_params:
            more = num_envs - self._envs_with_params
            require_memory(f"{self.spec.task_id} with params", more, _bytes_of_params(self.spec))
            self._envs_with_params = num_envs

    def actions_with_ids(
        self, action: Any, env_id: Any
    ) -> tuple[list[np.ndarray], np.ndarray | None]:
        """Checks a caller's arguments, and gives them as the native `step` and `send` take them."""
        ids = inputs.env_id_array(env_id)
        rows = self.native.default_rows() if ids is None else len(ids)
        return inputs.action_arrays(action, self.spec.action, rows), ids


def _start(spec: ResolvedSpec) -> _core.Pool:
    bytes_per_env = spec.task.bytes_per_env(spec.autoreset, spec.error_mode)
    if spec.first_params is not None:
        bytes_per_env += _bytes_of_params(spec)
    require_memory(spec.task_id, spec.num_envs, bytes_per_env)
    identity = spec.identity()
    pool = _core.Pool(
        spec.task,
        spec.num_envs,
        spec.batch_size,
        spec.num_threads,
        pinned_cpus(spec),
        spec.max_episode_steps or 0,
        spec.autoreset,
        identity.digest(),
        identity.format_1_digests(),
        spec.error_mode,
        spec.first_seeds,
    )
    if spec.first_params is not None:
        pool.set_params(spec.first_params, None)
    return pool


def _bytes_of_params(spec: ResolvedSpec) -> int:
    """What an env takes once it has its own: a row, a backup of that, and the family's share."""
    return 2 * params.row_bytes(spec.param_fields) + spec.bytes_of_own_params


def require_memory(task_id: str, num_envs: int, bytes_per_env: int) -> None:
    needed = bytes_per_env * num_envs
    left = machine.memory_left()
    if needed > left:
        raise MemoryError(
            f"num_envs={num_envs} of {task_id} would take {needed / 1e9:,.2f} GB, "
            f"and this process may use {machine.memory_limit() / 1e9:,.1f} GB, "
            f"of which {left / 1e9:,.2f} GB are left"
        )


def pinned_cpus(spec: PoolOptions) -> list[int]:
    if spec.thread_affinity_offset == -1:
        return []
    cpus = machine.allowed_cpus()
    start = cpus.index(spec.thread_affinity_offset)
    return [cpus[(start + worker) % len(cpus)] for worker in range(spec.num_threads)]
