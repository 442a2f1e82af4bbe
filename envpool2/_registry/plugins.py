"""Libraries of tasks that were built outside the package."""

import functools
import importlib.metadata
import os
import warnings
from collections.abc import Collection
from pathlib import Path
from typing import Any

from envpool2 import _core
from envpool2._spec.family import Family, Renderer

ENTRY_POINT_GROUP = "envpool2.plugins"


class Plugin(Family):
    def __init__(self, library: str | os.PathLike[str]) -> None:
        self.library = Path(library).resolve()
        super().__init__(self.library.parent)
        if not self.library.is_file():
            raise FileNotFoundError(f"there is no plugin at {self.library}")
        try:
            entries = _core.load_family(os.fsencode(self.library))
        except RuntimeError as error:
            raise ImportError(str(error), path=str(self.library)) from None
        self._entries = {entry.id: entry for entry in entries}
        if not entries or len(self._entries) < len(entries):
            raise ImportError(f"{self.library} must register one or more tasks, with distinct ids")

    def is_built(self) -> bool:
        return True

    def task_ids(self) -> Collection[str]:
        return self._entries.keys()

    def renderer(self, task_id: str, options: dict[str, Any]) -> Renderer:
        raise RuntimeError(f"{task_id} comes from a plugin, which has no renderer")


@functools.cache
def installed_plugins() -> list[Plugin]:
    """An entry point names a library's path. A broken one must not take the others down."""
    plugins = []
    for entry_point in importlib.metadata.entry_points(group=ENTRY_POINT_GROUP):
        try:
            plugins.append(Plugin(entry_point.load()))
        except Exception as error:
            warnings.warn(f"cannot load the plugin {entry_point.name}: {error}", stacklevel=2)
    return plugins


def get_include() -> str:
    """The folder to give the compiler with -I when building a plugin."""
    return str(Path(__file__).parents[1] / "include")
