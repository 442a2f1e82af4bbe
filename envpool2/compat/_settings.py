"""Checks the arguments of EnvPool's `make`."""

import copy
import functools
import importlib.metadata
from pathlib import Path
from typing import Any

import numpy as np

from envpool2._spec.arguments import check_integer, is_integer
from envpool2._spec.names import unknown_name
from envpool2._spec.options import RENDER_MODES
from envpool2._spec.translation import require_default
from envpool2.compat._ids import new_translation
from envpool2.compat._tuples import named_tuple_type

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
_RENDER_DEFAULTS: dict[str, Any] = {
    "render_mode": None,
    "render_env_id": 0,
    "render_width": 0,
    "render_height": 0,
    "render_camera_id": -1,
    "from_pixels": False,
}
_FIXED = ("max_num_players", "base_path")
_LONGEST_SIDE = 16384


@functools.cache
def has_old_gym() -> bool:
    """Found without importing gym, which prints a notice."""
    try:
        major, minor = importlib.metadata.version("gym").split(".")[:2]
    except importlib.metadata.PackageNotFoundError:
        return False
    return (int(major), int(minor)) < (0, 26)


class Settings:
    """`config` has every option under EnvPool's name. Users get it in an `EnvSpec`."""

    def __init__(self, task_id: str, given: dict[str, Any]) -> None:
        # What makes the same pool on any machine.
        self.portable_options = copy.deepcopy(given) | {"thread_affinity_offset": -1}
        self.translation = translation = new_translation(task_id)
        shared = _POOL_DEFAULTS | {"gym_reset_return_info": not has_old_gym()} | _RENDER_DEFAULTS
        own = translation.honoured() | translation.fixed()
        for name in given.keys() - shared.keys() - own.keys():
            raise TypeError(unknown_name(f"{task_id} option", name, [*shared, *own]))
        for name in given.keys() & _FIXED:
            require_default(task_id, name, given[name], shared[name])
        translation.from_pixels = bool(given.get("from_pixels"))
        if translation.from_pixels and not translation.pixel_defaults:
            raise ValueError(f"from_pixels=True is for MuJoCo's tasks, and not for {task_id}")
        pixel_options = translation.pixel_defaults if translation.from_pixels else {}
        options = shared | pixel_options | given
        if not (options["gym_reset_return_info"] or has_old_gym()):
            raise ValueError(
                "reset gives the observation alone, as gym_reset_return_info=False asks, only "
                'with the old gym package: pip install "gym<0.26"'
            )

        chosen = {name: options[name] for name in (*given.keys() & own, *pixel_options)}
        translation.configure(chosen, _pool(options))
        options["batch_size"] = translation.native.batch_size
        self.render_options = _render_options(options, translation.native.num_envs)
        values = {name: options[name] for name in _POOL_DEFAULTS} | translation.config
        self.config = named_tuple_type("Config", tuple(values))(**values)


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


def _render_options(options: dict[str, Any], num_envs: int) -> dict[str, Any]:
    if options["render_mode"] not in (None, *RENDER_MODES):
        raise ValueError(unknown_name("render_mode", options["render_mode"], RENDER_MODES))
    check_integer("render_env_id", options["render_env_id"], 0, num_envs - 1)
    _int32("render_camera_id", options["render_camera_id"])
    for name in ("render_width", "render_height"):
        check_integer(name, options[name], 0, _LONGEST_SIDE)
    return {name: options[name] for name in _RENDER_DEFAULTS}
