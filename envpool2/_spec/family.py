"""A shared library of tasks, loaded on first use."""

import functools
import importlib
import json
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from envpool2 import _core
from envpool2._spec.names import unknown_name

HOW_TO_BUILD_ALL = (
    "reinstall envpool2 with ENVPOOL2_FAMILIES=all. Without that, a family is left out if its "
    "sources cannot be downloaded"
)


class Renderer(Protocol):
    def draw(self, snapshot: dict[str, Any], params: dict[str, Any]) -> np.ndarray:
        """An RGB frame, from the named fields of one env's snapshot, and its parameters."""

    def close(self) -> None: ...


class NoOpenGLError(RuntimeError):
    """A `Renderer` cannot work here. A task whose option `renderer` is "auto" then draws itself."""


class Family:
    """The library in `folder`, built once per instruction set as lib<set>.so."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def is_built(self) -> bool:
        """False for a family that the build left out."""
        return bool(self._manifest)

    def all_ids(self) -> Collection[str]:
        """Known without loading the library. A family that was not built has none."""
        return self._manifest.keys()

    def task_ids(self) -> Collection[str]:
        """Those that `make` takes."""
        return [each for each in self.all_ids() if not self.attributes(each).get("multi_agent")]

    def multi_agent_ids(self) -> Collection[str]:
        """Those that `make_multi_agent` takes."""
        return [each for each in self.all_ids() if self.attributes(each).get("multi_agent")]

    def has_task(self, task_id: str) -> bool:
        """Also true of a task that only the package uses, and that no list shows."""
        return task_id in self.all_ids()

    def attributes(self, task_id: str) -> dict[str, Any]:
        """The constant facts that the task declares, such as its game. Loads no library."""
        return self._manifest[task_id]

    def entry(self, task_id: str) -> _core.Entry:
        return self._entries[task_id]

    def configure(self, task_id: str, options: dict[str, Any]) -> tuple[_core.Task, dict[str, Any]]:
        """The task, and all the options that users may give it, with their values."""
        task = _core.Task(self.entry(task_id), options)
        flags = task.option_flags()
        return task, {
            name: value
            for name, value in task.options().items()
            if not flags[name] & _core.OPTION_INTERNAL
        }

    def meaning(self, task_id: str, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        """The arguments of `make` that these stand for. An id may stand for a list of tasks."""
        return task_id, options

    def advice(self, task_id: str) -> str | None:
        """What to use in place of an id that the family knows of, but does not have."""
        return None

    def bytes_of_own_params(self, task: _core.Task) -> int:
        """What an env takes beyond its usual size once its parameters are not the defaults."""
        return 0

    def identity(self, options: dict[str, Any]) -> dict[str, Any]:
        """Options as a saved state depends on them: a file by its contents, say, not its name."""
        return options

    def for_lists(self) -> "Family":
        """The family as a pool of several tasks uses it. It may pad spaces to make them equal."""
        return self

    def cure_for_spaces(self, role: str, options: list[dict[str, Any]]) -> str | None:
        """A sentence on how tasks with these options get one "action" or "observation" space."""
        return None

    def model(self, options: dict[str, Any]) -> Any:
        """A new copy of the user's own model, in a family that takes one."""
        raise AttributeError("only MuJoCo-v0 has the attribute 'model'")

    def renderer(self, task_id: str, options: dict[str, Any]) -> Renderer:
        """For a task that does not draw its own frames."""
        module = importlib.import_module(f"envpool2.envs.{self.folder.name}.rendering")
        return module.Renderer(task_id, options)

    @functools.cached_property
    def _manifest(self) -> dict[str, dict[str, Any]]:
        """What the library answered when the build asked it for its tasks."""
        path = self.folder / "tasks.json"
        return json.loads(path.read_bytes()) if path.exists() else {}

    @functools.cached_property
    def _entries(self) -> dict[str, _core.Entry]:
        for name in usable_instruction_sets():
            library = self.folder / f"lib{name}.so"
            if library.exists():
                return {entry.id: entry for entry in _core.load_family(str(library))}
        raise ImportError(f"the {self.folder.name} family was not built: {HOW_TO_BUILD_ALL}")


def usable_instruction_sets() -> list[str]:
    """Those of this CPU, fastest first, from ENVPOOL2_INSTRUCTION_SET down."""
    names = _core.instruction_sets()
    best = os.environ.get("ENVPOOL2_INSTRUCTION_SET") or names[0]
    if best not in names:
        raise ValueError(unknown_name("ENVPOOL2_INSTRUCTION_SET for this CPU", best, names))
    return names[names.index(best) :]
