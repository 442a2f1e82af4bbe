"""EnvPool's task ids, which come from the compat.py of each family that has one."""

import functools
import importlib
import importlib.util
from collections.abc import Callable, Iterator

from envpool2._registry.families import built_in_families
from envpool2._spec.family import Family
from envpool2._spec.names import unknown_name
from envpool2._spec.translation import Translation


def _translated_families() -> Iterator[tuple[Family, type[Translation]]]:
    for family in built_in_families():
        module = f"envpool2.envs.{family.folder.name}.compat"
        if importlib.util.find_spec(module) is not None:
            yield family, importlib.import_module(module).TRANSLATION


@functools.cache
def _translations() -> dict[str, Callable[[], Translation]]:
    return {
        task_id: functools.partial(translation, family, task_id, native_id)
        for family, translation in _translated_families()
        for native_id in family.task_ids()
        for task_id in translation.envpool_ids(native_id)
    }


def list_all_envs() -> list[str]:
    """Those of EnvPool's ids that envpool2 has, sorted."""
    return sorted(_translations())


def new_translation(task_id: str) -> Translation:
    """The translation for an id of EnvPool's, not yet configured."""
    if not isinstance(task_id, str):
        raise TypeError(f"task_id must be a string such as 'Pong-v5', got {task_id!r}")
    if task_id in _translations():
        return _translations()[task_id]()
    for _, translation in _translated_families():
        if nearest := translation.nearest_tasks.get(task_id):
            raise ValueError(
                f"envpool2 has no {task_id}. The nearest task is {nearest}, whose rules differ"
            )
    raise ValueError(
        f"{unknown_name('task', task_id, _translations())} "
        "envpool2 lacks some of EnvPool's families: list_all_envs() gives the ids that it has."
    )
