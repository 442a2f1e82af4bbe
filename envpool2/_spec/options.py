"""The options that every pool has, whatever its task."""

from typing import Any

from gymnasium.vector import AutoresetMode

from envpool2 import _core
from envpool2._spec import machine
from envpool2._spec.arguments import check_integer, is_integer
from envpool2._spec.names import unknown_name
from envpool2._spec.seeds import host_seeds

RENDER_MODES = ("human", "rgb_array")
_ON_ERROR = ("raise", "truncate")
POOL_DEFAULTS: dict[str, Any] = {
    "num_envs": 1,
    "batch_size": None,
    "num_threads": 0,
    "thread_affinity_offset": -1,
    "seed": None,
    "autoreset_mode": AutoresetMode.NEXT_STEP,
    "max_episode_steps": None,
    "render_mode": None,
    "params": None,
    "on_error": "raise",
}
_LARGEST_INT32 = 2**31 - 1


class PoolOptions:
    """The options that every pool has, checked as far as they can be without its task."""

    def __init__(self, given: dict[str, Any]) -> None:
        pool = POOL_DEFAULTS | given
        self.num_envs = check_integer("num_envs", pool["num_envs"], 1, _core.MAX_ENVS)
        self.batch_size = check_integer(
            "batch_size", _or_else(pool["batch_size"], self.num_envs), 1, self.num_envs
        )
        asked = check_integer("num_threads", pool["num_threads"], 0, _core.MAX_THREADS)
        self.num_threads = min(
            asked or machine.usable_cpu_count(), _core.MAX_THREADS, self.num_envs
        )
        self.thread_affinity_offset = _affinity_offset(pool["thread_affinity_offset"])
        self.seed = pool["seed"]
        host_seeds(self.seed, self.num_envs)
        self.autoreset_mode = _autoreset_mode(pool["autoreset_mode"])
        self.render_mode = pool["render_mode"]
        if self.render_mode not in (None, *RENDER_MODES):
            raise ValueError(unknown_name("render_mode", self.render_mode, RENDER_MODES))
        time_limit(pool["max_episode_steps"], 0)
        self.on_error = pool["on_error"]
        if not isinstance(self.on_error, str) or self.on_error not in _ON_ERROR:
            raise ValueError(unknown_name("on_error", self.on_error, _ON_ERROR))


def _or_else(value: Any, default: Any) -> Any:
    return default if value is None else value


def _autoreset_mode(mode: Any) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        valid = [each.value for each in AutoresetMode]
        raise ValueError(unknown_name("autoreset_mode", mode, valid)) from None


def time_limit(steps: Any, default: int) -> int | None:
    if steps is None:
        return default or None
    if is_integer(steps) and steps == -1:  # As in gymnasium.make.
        return None
    return check_integer("max_episode_steps", steps, 1, _LARGEST_INT32)


def _affinity_offset(given: Any) -> int:
    offset = check_integer("thread_affinity_offset", given, -1, _LARGEST_INT32)
    if offset != -1 and offset not in machine.allowed_cpus():
        raise ValueError(
            f"thread_affinity_offset is {offset}, "
            f"but this process may only use the CPUs {machine.allowed_cpus()}"
        )
    return offset
