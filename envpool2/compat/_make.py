"""Builds pools from EnvPool's arguments."""

import functools
import importlib.util
from typing import Any

from envpool2._spec.extras import install_command
from envpool2._spec.names import unknown_name
from envpool2.compat._gymnasium import GymnasiumEnvPool
from envpool2.compat._pool import EnvPool
from envpool2.compat._settings import Settings, has_old_gym
from envpool2.compat._spec import EnvSpec


def make(task_id: str, env_type: str = "gymnasium", **options: Any) -> Any:
    """Makes a pool with EnvPool's ids, options, spaces, dtypes and info keys.

    `env_type` is "gymnasium", "dm" or "gym". The last is "gymnasium" too, unless a `gym` package
    below 0.26 is installed: then the pool has that package's interface.
    """
    pool_class = _pool_class(env_type)
    settings = Settings(task_id, options)
    remake = functools.partial(make, task_id, env_type, **settings.portable_options)
    return pool_class(settings, remake)


# Pickles outlive the layout of the package, so they name a module that never moves.
make.__module__ = "envpool2.compat"


def _pool_class(env_type: str) -> type[EnvPool]:
    if env_type == "dm":
        if importlib.util.find_spec("dm_env") is None:
            raise ImportError(f'EnvPool\'s "dm" interface needs dm_env: {install_command("dm")}')
        from envpool2.compat._dm import DmEnvPool

        return DmEnvPool
    if env_type == "gym" and has_old_gym():
        from envpool2.compat._old_gym import GymEnvPool

        return GymEnvPool
    if env_type not in ("gymnasium", "gym"):
        raise ValueError(unknown_name("env_type", env_type, ["gymnasium", "gym", "dm"]))
    return GymnasiumEnvPool


def make_gymnasium(task_id: str, **options: Any) -> Any:
    """`make` with `env_type="gymnasium"`."""
    return make(task_id, "gymnasium", **options)


def make_gym(task_id: str, **options: Any) -> Any:
    """`make` with `env_type="gym"`."""
    return make(task_id, "gym", **options)


def make_dm(task_id: str, **options: Any) -> Any:
    """`make` with `env_type="dm"`."""
    return make(task_id, "dm", **options)


def make_spec(task_id: str, **options: Any) -> EnvSpec:
    """Checks the options of `make`, and gives `config` and the spaces without building a pool."""
    return EnvSpec(Settings(task_id, options))
