"""A multithreaded pool of RL environments whose rollouts run inside jitted JAX loops."""

import importlib
from typing import TYPE_CHECKING

from envpool2._host.vector_env import PoolEnv
from envpool2._make import (
    from_gymnasium,
    make,
    make_dm,
    make_gym,
    make_gymnasium,
    make_multi_agent,
    make_pure,
    make_spec,
)
from envpool2._registry.families import list_all_envs, load_plugin
from envpool2._registry.families import register_with_gymnasium as _register
from envpool2._registry.plugins import get_include
from envpool2._registry.pool_spec import PoolSpec

# pyproject.toml reads the version from here.
__version__ = "0.1.0"

__all__ = [
    "PoolEnv",
    "PoolSpec",
    "PureEnv",
    "XlaFunctions",
    "from_gymnasium",
    "get_include",
    "list_all_envs",
    "load_plugin",
    "make",
    "make_dm",
    "make_gym",
    "make_gymnasium",
    "make_multi_agent",
    "make_pure",
    "make_spec",
]

_register()

# These import JAX, so they wait until they are used.
if TYPE_CHECKING:
    from envpool2 import testing as testing
    from envpool2 import wrappers as wrappers
    from envpool2._pure.env import PureEnv
    from envpool2._xla.functions import XlaFunctions
else:

    def __getattr__(name: str) -> object:
        if name in ("testing", "wrappers"):
            return importlib.import_module(f"{__name__}.{name}")
        if name == "PureEnv":
            return importlib.import_module(f"{__name__}._pure.env").PureEnv
        if name == "XlaFunctions":
            return importlib.import_module(f"{__name__}._xla.functions").XlaFunctions
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
