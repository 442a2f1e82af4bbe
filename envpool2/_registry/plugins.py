"""Libraries of tasks that were built outside the package."""

import contextlib
import ctypes
import hashlib
import importlib.metadata
import os
import re
import warnings
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from envpool2 import _core
from envpool2._spec.family import Family, Renderer

ENTRY_POINT_GROUP = "envpool2.plugins"
_TASK_ID = re.compile(r"[\w./-]+-v\d+")
# What each library's file held when it was opened.
_digests: dict[Path, bytes] = {}


class Plugin(Family):
    def __init__(self, library: str | os.PathLike[str]) -> None:
        self.library = Path(library).resolve()
        super().__init__(self.library.parent)
        if not self.library.is_file():
            raise FileNotFoundError(f"there is no plugin at {self.library}")
        _refuse_if_rebuilt(self.library)
        try:
            entries = _core.load_family(os.fsencode(self.library))
        except RuntimeError as error:
            raise ImportError(str(error), path=str(self.library)) from None
        self._entries = {entry.id: entry for entry in entries}
        if not entries or len(self._entries) < len(entries):
            raise ImportError(f"{self.library} must register one or more tasks, with distinct ids")

    def is_built(self) -> bool:
        return True

    def all_ids(self) -> Collection[str]:
        return self._entries.keys()

    def attributes(self, task_id: str) -> dict[str, Any]:
        return self.entry(task_id).attributes()

    def renderer(self, task_id: str, options: dict[str, Any]) -> Renderer:
        raise RuntimeError(f"{task_id} has no renderer: its plugin declares no Spec::Frame")


def _refuse_if_rebuilt(library: Path) -> None:
    """Opening a path that is already open gives the old code, which live pools may be running."""
    digest = hashlib.sha256(library.read_bytes()).digest()
    if _digests.get(library, digest) != digest and _is_open(library):
        raise ImportError(
            f"{library} has changed since this process loaded it, and a process cannot replace "
            "code that it has loaded: restart Python to use the new build",
            path=str(library),
        )
    _digests[library] = digest


def _is_open(library: Path) -> bool:
    """A library that was refused may be open too, unless the dynamic linker refused it."""
    try:
        ctypes.CDLL(str(library), mode=os.RTLD_NOLOAD)
    except OSError:
        return False
    return True


def announced_ids() -> Iterator[str]:
    """The ids of installed plugins, as far as they can be had while envpool2 is being imported.

    An entry point that is named after an id needs no loading. For another, a failure is not
    final: the plugin's own module may be what is importing envpool2.
    """
    for entry_point in _entry_points():
        if _TASK_ID.fullmatch(entry_point.name):
            yield entry_point.name
            continue
        with contextlib.suppress(Exception):
            yield from filter(_TASK_ID.fullmatch, Plugin(entry_point.load()).task_ids())


def load_entry_points() -> list[Plugin]:
    """An entry point names a library's path. A broken one must not take the others down."""
    plugins: dict[Path, Plugin] = {}
    for entry_point in _entry_points():
        try:
            library = Path(entry_point.load()).resolve()
            if library not in plugins:
                plugins[library] = Plugin(library)
        except Exception as error:
            warnings.warn(f"cannot load the plugin {entry_point.name}: {error}", stacklevel=2)
    return list(plugins.values())


def _entry_points() -> Collection[importlib.metadata.EntryPoint]:
    try:
        return importlib.metadata.entry_points(group=ENTRY_POINT_GROUP)
    except (TypeError, ValueError) as error:
        warnings.warn(
            f"cannot look for plugins, since some package's entry_points.txt is damaged: {error}",
            stacklevel=2,
        )
        return ()


def get_include() -> str:
    """The folder to give the compiler with -I when building a plugin."""
    return str(Path(__file__).parents[1] / "include")
