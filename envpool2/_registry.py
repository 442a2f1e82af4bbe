"""Finds the family that has a task."""

import functools
import importlib
import pkgutil

from envpool2 import envs
from envpool2._family import Family
from envpool2._names import unknown_name


@functools.cache
def families() -> list[Family]:
    return [
        importlib.import_module(f"{envs.__name__}.{module.name}").FAMILY
        for module in pkgutil.iter_modules(envs.__path__)
        if module.ispkg
    ]


def list_all_envs() -> list[str]:
    """The ids of all tasks, sorted."""
    return sorted(
        task_id for family in families() if family.is_built() for task_id in family.task_ids()
    )


def family_of(task_id: str) -> Family:
    if not isinstance(task_id, str):
        raise TypeError(f"task_id must be a string such as 'CartPole-v1', got {task_id!r}")
    for family in families():
        if task_id in family.task_ids():
            return family
    raise ValueError(unknown_name("task", task_id, list_all_envs()))
