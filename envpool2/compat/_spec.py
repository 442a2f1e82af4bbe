"""What EnvPool calls an `EnvSpec`: the options in force, and the spaces of one env."""

import collections
import functools
import importlib.metadata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from envpool2._spec.arguments import check_integer, is_integer
from envpool2._spec.config import RENDER_MODES
from envpool2._spec.fields import Field
from envpool2._spec.names import unknown_name
from envpool2.compat._ids import find_task
from envpool2.compat._task import require_default

_POOL_DEFAULTS: dict[str, Any] = {
    "num_envs": 1,
    "batch_size": 0,
    "num_threads": 0,
    "max_num_players": 1,
    "thread_affinity_offset": -1,
    "base_path": str(Path(__file__).parents[1]),
    "seed": 42,
    "env_seed": (),
    "gym_reset_return_info": True,
}
# EnvPool keeps these out of `config`.
_PICTURE_DEFAULTS: dict[str, Any] = {
    "render_mode": None,
    "render_env_id": 0,
    "render_width": 0,
    "render_height": 0,
    "render_camera_id": -1,
    "from_pixels": False,
}
_FIXED = ("max_num_players", "base_path", "from_pixels")
_LONGEST_SIDE = 16384


@functools.cache
def has_old_gym() -> bool:
    """Found without importing gym, which prints a notice."""
    try:
        major, minor = importlib.metadata.version("gym").split(".")[:2]
    except importlib.metadata.PackageNotFoundError:
        return False
    return (int(major), int(minor)) < (0, 26)


class EnvSpec:
    """`config` has every option under EnvPool's name. The spaces are those of one env."""

    def __init__(self, task_id: str, given: dict[str, Any]) -> None:
        task_type, native_id = find_task(task_id)
        self._task = task = task_type(task_id, native_id)
        shared = _POOL_DEFAULTS | {"gym_reset_return_info": not has_old_gym()} | _PICTURE_DEFAULTS
        own = task.honoured() | task.fixed()
        for name in given.keys() - shared.keys() - own.keys():
            raise TypeError(unknown_name(f"{task_id} option", name, [*shared, *own]))
        for name in given.keys() & _FIXED:
            require_default(task_id, name, given[name], shared[name])
        options = shared | given
        if not (options["gym_reset_return_info"] or has_old_gym()):
            raise ValueError(
                "reset gives the observation alone, as gym_reset_return_info=False asks, only "
                'with the old gym package: pip install "gym<0.26"'
            )

        task.configure({name: given[name] for name in given if name in own}, _pool(options))
        options["batch_size"] = task.native.batch_size
        self._picture = _checked_picture(options, task.native.num_envs)
        values = {name: options[name] for name in _POOL_DEFAULTS} | task.config
        self.config = named_tuple_type("Config", tuple(values))(**values)
        self.reward_threshold = values.get("reward_threshold")

    @functools.cached_property
    def observation_space(self) -> Any:
        return _space(_default_spaces(), self._task.observation_fields)

    @functools.cached_property
    def action_space(self) -> Any:
        return _space(_default_spaces(), [self._task.action_field])

    @functools.cached_property
    def gymnasium_observation_space(self) -> gymnasium.Space:
        return _space(gymnasium.spaces, self._task.observation_fields)

    @functools.cached_property
    def gymnasium_action_space(self) -> gymnasium.Space:
        return _space(gymnasium.spaces, [self._task.action_field])

    def observation_spec(self) -> Any:
        from envpool2.compat._dm import observation_spec

        return observation_spec(self._task)

    def action_spec(self) -> Any:
        from envpool2.compat._dm import array_spec

        return array_spec("action", self._task.action_field)

    def __repr__(self) -> str:
        return f"EnvSpec({self._task.task_id!r}, {self.config})"


@functools.cache
def named_tuple_type(name: str, members: tuple[str, ...]) -> Any:
    """One type for equal members, so that one compiled function serves all pools of a task."""
    namedtuple: Any = collections.namedtuple
    return namedtuple(name, members)


def _pool(options: dict[str, Any]) -> dict[str, Any]:
    """The pool's options as `envpool2.make` takes them. Moves a list of seeds to `env_seed`."""
    if np.ndim(options["seed"]) > 0:
        if len(options["env_seed"]) > 0:
            raise ValueError("give the seed of each env as seed or as env_seed, not as both")
        options["seed"], options["env_seed"] = 0, options["seed"]
    options["env_seed"] = [_int32("env_seed", each) for each in options["env_seed"]]
    first = _int32("seed", options["seed"])
    batch_size = options["batch_size"]
    return {
        "num_envs": options["num_envs"],
        "batch_size": None if is_integer(batch_size) and batch_size == 0 else batch_size,
        "num_threads": options["num_threads"],
        "thread_affinity_offset": options["thread_affinity_offset"],
        "seed": [each % 2**32 for each in options["env_seed"]] or first % 2**32,
    }


def _int32(name: str, value: Any) -> int:
    scalar = np.asarray(value).item() if getattr(value, "shape", None) == () else value
    return check_integer(name, scalar, -(2**31), 2**31 - 1)


def _checked_picture(options: dict[str, Any], num_envs: int) -> dict[str, Any]:
    if options["render_mode"] not in (None, *RENDER_MODES):
        raise ValueError(unknown_name("render_mode", options["render_mode"], RENDER_MODES))
    check_integer("render_env_id", options["render_env_id"], 0, num_envs - 1)
    _int32("render_camera_id", options["render_camera_id"])
    for name in ("render_width", "render_height"):
        check_integer(name, options[name], 0, _LONGEST_SIDE)
    return {name: options[name] for name in _PICTURE_DEFAULTS}


def _default_spaces() -> Any:
    return importlib.import_module("gym.spaces") if has_old_gym() else gymnasium.spaces


def _space(spaces: Any, fields: Sequence[Field]) -> Any:
    """In the `spaces` module of gym or of Gymnasium."""
    leaves = collections.OrderedDict()
    for field in fields:
        low, high = (
            np.resize(bound, field.shape).astype(field.dtype) for bound in (field.low, field.high)
        )
        if field.discrete:
            leaves[field.path] = spaces.Discrete(int(high) + 1)
        else:
            leaves[field.path] = spaces.Box(low, high, field.shape, field.dtype)
    return next(iter(leaves.values())) if len(leaves) == 1 else spaces.Dict(leaves)
