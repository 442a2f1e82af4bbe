"""From what the user gives to `from_gymnasium` to the envs in a worker."""

import dataclasses
import functools
import importlib
import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec, load_env_creator

from envpool2._spec.decoration import DECORATION_DEFAULTS, checked_decoration
from envpool2._spec.names import unknown_name
from envpool2._spec.options import POOL_DEFAULTS

MakeEnv = Callable[[], Any]

_OWN_OPTIONS = ("env_kwargs", "info_keys", "strict", "text_bytes", "state_bytes")
# The env gets the first two as well. The others make sense only for a vector env.
_NEVER_CLASH = ("render_mode", "max_episode_steps", "num_envs", "autoreset_mode")


@dataclasses.dataclass(frozen=True)
class Source:
    name: str
    # One for all envs, or one for each.
    functions: list[MakeEnv]
    pool_options: dict[str, Any]
    registered: EnvSpec | None = None
    # Options that the pool has taken, and that the user may have meant for the env.
    taken: tuple[str, ...] = ()


def read_source(source: Any, env_kwargs: Any, options: dict[str, Any], own: list[str]) -> Source:
    """`own` names the keyword arguments of `from_gymnasium` itself that were given."""
    if not isinstance(env_kwargs, Mapping):
        raise TypeError(f"env_kwargs must be a dict, got {env_kwargs!r}")
    decoration = options.keys() & DECORATION_DEFAULTS.keys()
    if decoration and isinstance(source, str | EnvSpec):
        decoration -= _arguments_of(source)
    pool = {name: options[name] for name in options if name in (*POOL_DEFAULTS, *decoration)}
    others = {name: options[name] for name in options if name not in pool}
    checked_decoration(pool)  # before any worker starts
    for name in others.keys() & env_kwargs.keys():
        raise TypeError(f"{name} is given twice: by itself, and in env_kwargs")
    if isinstance(source, str | EnvSpec):
        given = [*(name for name, value in pool.items() if value is not None), *own]
        taken = tuple(name for name in given if name not in (*env_kwargs, *_NEVER_CLASH))
        return _from_id(source, pool, others | dict(env_kwargs), taken)
    for name in others:
        raise TypeError(
            unknown_name("option", name, [*POOL_DEFAULTS, *DECORATION_DEFAULTS, *_OWN_OPTIONS])
        )
    is_list = isinstance(source, Iterable) and not callable(source)
    functions = list(source) if is_list else [source]
    for function in functions or [source]:
        if not callable(function) or isinstance(function, gymnasium.Env):
            raise TypeError(
                "expected an env's id, a function that makes an env, or a list of such functions, "
                f"got {function!r}"
            )
    if is_list and pool.setdefault("num_envs", len(functions)) != len(functions):
        raise ValueError(
            f"num_envs is {pool['num_envs']}, but there are {len(functions)} functions"
        )
    mode = pool.get("render_mode")
    return Source("PythonEnv", [_with_arguments(f, env_kwargs, mode) for f in functions], pool)


def _from_id(
    source: str | EnvSpec, pool: dict[str, Any], arguments: dict[str, Any], taken: tuple[str, ...]
) -> Source:
    registered = source if isinstance(source, EnvSpec) else gymnasium.registry.get(source)
    limit = arguments.pop("max_episode_steps", None)
    if pool.get("max_episode_steps") is None:
        pool["max_episode_steps"] = limit
    arguments = {"disable_env_checker": True} | arguments
    if pool.get("render_mode") is not None:
        arguments = {"render_mode": pool["render_mode"]} | arguments
    made_from = source
    if registered is None or registered.additional_wrappers:
        arguments["max_episode_steps"] = pool["max_episode_steps"]
    else:
        # The core does the work of these two wrappers, at less cost.
        made_from = dataclasses.replace(registered, max_episode_steps=None, order_enforce=False)
    if registered and pool["max_episode_steps"] is None:
        pool["max_episode_steps"] = registered.max_episode_steps
    name = source.id if isinstance(source, EnvSpec) else source.rpartition(":")[2]
    function = functools.partial(gymnasium.make, made_from, **arguments)
    return Source(name, [function], pool, registered, taken)


def _arguments_of(source: str | EnvSpec) -> set[str]:
    """The names that an env is known to take. This imports the env's module."""
    if isinstance(source, str):
        module, _, name = source.rpartition(":")
        if module:
            importlib.import_module(module)
        if name not in gymnasium.registry:
            return set()
        source = gymnasium.registry[name]
    return {*source.kwargs, *_parameters_of_constructor(source)}


def _with_arguments(function: Any, arguments: Mapping[str, Any], render_mode: Any) -> MakeEnv:
    if render_mode is not None and "render_mode" in _parameters(function):
        arguments = {"render_mode": render_mode} | dict(arguments)
    return functools.partial(function, **arguments) if arguments else function


def set_render_mode(env: gymnasium.Env, mode: str) -> None:
    """For an env whose function has no argument for it. Most envs read it when they draw."""
    if env.render_mode == mode:
        return
    offered = env.metadata.get("render_modes") or [mode]
    if env.render_mode is not None or mode not in offered:
        raise ValueError(
            f"render_mode is {mode!r}, but the env was made with {env.render_mode!r}, "
            f"and offers {offered}"
        )
    env.unwrapped.render_mode = mode


def clashes(env: gymnasium.Env, taken: Collection[str]) -> list[str]:
    """Those of the pool's options that the constructor of an env with an id also has."""
    spec = env.unwrapped.spec
    if not taken or spec is None:
        return []
    names = _parameters_of_constructor(spec)
    return [name for name in taken if name in names]


def _parameters_of_constructor(spec: EnvSpec) -> set[str]:
    creator = spec.entry_point
    return _parameters(load_env_creator(creator) if isinstance(creator, str) else creator)


def _parameters(function: Any) -> set[str]:
    """A class that takes **kwargs is assumed to pass them to its bases."""
    names: set[str] = set()
    for each in function.__mro__ if isinstance(function, type) else [function]:
        try:
            parameters = inspect.signature(each).parameters
        except (TypeError, ValueError):
            break
        names.update(parameters)
        if all(parameter.kind != parameter.VAR_KEYWORD for parameter in parameters.values()):
            break
    return names
