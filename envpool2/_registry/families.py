"""Finds the family that has a task."""

import functools
import importlib
import os
import pkgutil
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import gymnasium

from envpool2 import envs
from envpool2._registry import gymnasium_ids
from envpool2._registry.plugins import Plugin, announced_ids, load_entry_points
from envpool2._spec.family import HOW_TO_BUILD_ALL, Family
from envpool2._spec.mixed import MIXED_ID, MixedSpec, TaskList
from envpool2._spec.names import unknown_name
from envpool2._spec.resolved import ResolvedSpec

_loaded: list[Plugin] = []


class _PerhapsNotBuiltError(ImportError, ValueError):
    """Only a family's library knows its ids, so this id is either wrong or was left out."""


@functools.cache
def built_in_families() -> list[Family]:
    return [
        importlib.import_module(f"{envs.__name__}.{module.name}").FAMILY
        for module in pkgutil.iter_modules(envs.__path__)
        if module.ispkg
    ]


@functools.cache
def _installed_plugins() -> list[Plugin]:
    plugins = load_entry_points()
    for i, plugin in enumerate(plugins):
        for clash in _clashes(plugin, [*built_in_families(), *plugins[:i]]):
            warnings.warn(f"{clash}, so the plugin's task is left out", stacklevel=2)
        try:
            gymnasium_ids.register(plugin.task_ids())
        except gymnasium.error.Error as error:
            warnings.warn(f"Gymnasium refuses an id of {plugin.library}: {error}", stacklevel=2)
    return plugins


def _clashes(plugin: Plugin, others: list[Family]) -> Iterator[str]:
    for other in others:
        owner = other.library if isinstance(other, Plugin) else f"the {other.folder.name} family"
        for task_id in plugin.all_ids():
            if other.has_task(task_id):
                yield f"{plugin.library} has the id {task_id!r}, which is taken by {owner}"


def families() -> Iterator[Family]:
    """Installed plugins come last, so that only an id that needs them loads them."""
    yield from built_in_families()
    yield from _loaded
    yield from _installed_plugins()


def _built_ids(among: Iterable[Family]) -> Iterator[str]:
    return (task_id for family in among for task_id in family.task_ids())


def list_all_envs(*, multi_agent: bool = False) -> list[str]:
    """The ids of all tasks that `make` takes, or else `make_multi_agent`, sorted."""
    if multi_agent:
        return sorted({task_id for family in families() for task_id in family.multi_agent_ids()})
    return sorted(set(_built_ids(families())))


def ids_of_either_kind() -> list[str]:
    return sorted({task_id for family in families() for task_id in family.all_ids()})


def register_with_gymnasium() -> None:
    """Opens no library, but for plugins whose entry points do not say what ids they have."""
    gymnasium_ids.register([*_built_ids(built_in_families()), *announced_ids()])


def family_of(task_id: str) -> Family:
    if not isinstance(task_id, str):
        raise TypeError(f"task_id must be a string such as 'CartPole-v1', got {task_id!r}")
    for family in families():
        if family.has_task(task_id):
            return family
    for family in built_in_families():
        if advice := family.advice(task_id):
            raise ValueError(f"envpool2 has no {task_id}. {advice}")
    message = unknown_name("task", task_id, ids_of_either_kind())
    if left_out := [family.folder.name for family in built_in_families() if not family.is_built()]:
        raise _PerhapsNotBuiltError(
            f"{message} It may belong to a family that was not built ({', '.join(left_out)}): "
            f"{HOW_TO_BUILD_ALL}"
        )
    raise ValueError(message)


def resolve(task_id: str | TaskList, options: dict[str, Any]) -> ResolvedSpec:
    """Checks the arguments of `make`."""
    if isinstance(task_id, str) and task_id == MIXED_ID and "tasks" in options:
        options = dict(options)
        task_id = options.pop("tasks")
    elif isinstance(task_id, str):
        task_id, options = family_of(task_id).meaning(task_id, options)
    if isinstance(task_id, list | tuple):
        return MixedSpec(task_id, options, family_of)
    return ResolvedSpec(task_id, options, family_of(task_id))


def load_plugin(path: str | os.PathLike[str]) -> list[str]:
    """Registers the tasks of a shared library, and returns their ids. This runs its code."""
    plugin = Plugin(path)
    others = list(families())
    if not any(isinstance(other, Plugin) and other.library == plugin.library for other in others):
        for clash in _clashes(plugin, others):
            raise ValueError(clash)
        gymnasium_ids.register(plugin.task_ids())
        _loaded.append(plugin)
    return sorted(plugin.all_ids())
