"""A multithreaded pool of RL environments whose rollouts run inside jitted JAX loops."""

import importlib
from types import ModuleType

from envpool2._make import from_gymnasium, make, make_dm, make_gym, make_gymnasium
from envpool2._registry.families import list_all_envs, load_plugin
from envpool2._registry.families import register_with_gymnasium as _register
from envpool2._registry.plugins import get_include
from envpool2._spec.config import make_spec

__all__ = [
    "from_gymnasium",
    "get_include",
    "list_all_envs",
    "load_plugin",
    "make",
    "make_dm",
    "make_gym",
    "make_gymnasium",
    "make_spec",
]

_register()


def __getattr__(name: str) -> ModuleType:
    if name == "testing":  # It imports JAX, so it waits until it is used.
        return importlib.import_module(f"{__name__}.testing")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
