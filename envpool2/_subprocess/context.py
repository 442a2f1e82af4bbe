"""Gives a worker the context of the pool's process: command line, registry and script.

Registered envs and the script's names are fetched when they are first used. Most never are, and
loading them all would import every package that they mention.
"""

import contextlib
import os
import pickle
import sys
import threading
import types
import warnings
from multiprocessing.connection import Connection
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec

from envpool2._subprocess import pickles

# What Gymnasium reads of every spec, when it looks for one or registers another.
_LISTED = ("id", "namespace", "name", "version")


def of_this_process() -> dict[str, Any]:
    specs = list(gymnasium.registry.items())
    return {
        "argv": getattr(sys, "argv", [""]),
        "specs": {key: [getattr(spec, name) for name in _LISTED] for key, spec in specs},
    }


class Answers:
    """What the workers of one pool may ask. It runs on threads of the pool's process."""

    def __init__(self) -> None:
        self._warned: set[str] = set()
        self._lock = threading.Lock()

    def registered(self, env_id: str) -> EnvSpec:
        return gymnasium.registry[env_id]

    def all_registered(self) -> dict[str, bytes]:
        """Pickled one by one, so that the worker need not load them all."""
        pickled = {}
        for key, spec in list(gymnasium.registry.items()):
            with contextlib.suppress(Exception):  # It matters only if somebody makes that env.
                pickled[key] = pickles.to_worker(spec)
        return pickled

    def in_script(self, name: str) -> Any:
        return getattr(sys.modules["__main__"], name)

    def warn(self, topic: str, message: str) -> None:
        """Once for each topic, whichever worker comes first. As an error, it comes each time."""
        with self._lock:
            if topic not in self._warned:
                warnings.warn(message, stacklevel=1)
                self._warned.add(topic)


class Parent:
    """The pool's process, as a worker sees it."""

    def __init__(self, questions: Connection) -> None:
        self._questions = questions
        self._lock = threading.Lock()
        self._worker = os.getpid()
        self._specs: dict[str, EnvSpec] = {}
        self._specs_for_children: dict[str, bytes] = {}
        # `adopt` puts another module in its place while its code is still running.
        self._own_main = sys.modules["__main__"]

    def ask(self, question: str, *arguments: Any) -> Any:
        """Calls a method of `Answers`. What that raises comes back as a RuntimeError."""
        if os.getpid() != self._worker:
            raise RuntimeError("a process that an env has forked cannot reach the pool's")
        with self._lock:
            self._questions.send((question, arguments))
            succeeded, answer = pickle.loads(self._questions.recv_bytes())
        if not succeeded:
            raise RuntimeError(answer)
        return pickles.from_pool(answer)

    def warn(self, topic: str, message: str) -> None:
        """Raises if the user has made warnings errors."""
        self.ask("warn", topic, message)

    def registered(self, env_id: str) -> EnvSpec:
        if env_id in self._specs_for_children:
            return pickles.from_pool(self._specs_for_children[env_id])
        return self.ask("registered", env_id)

    def adopt(self, argv: list[str], specs: dict[str, list[Any]]) -> None:
        sys.argv = argv
        script = types.ModuleType("__main__")
        vars(script)["__getattr__"] = self._fetch_from_script
        sys.modules["__main__"] = script
        self._specs = {key: _LazySpec(self, key, listed) for key, listed in specs.items()}
        # A package that the parent has imported registers its ids here a second time.
        warnings.filterwarnings("ignore", ".*Overriding environment .* already in registry")
        self.restore_registry()
        os.register_at_fork(before=self._fetch_specs_for_children)

    def restore_registry(self) -> None:
        """Importing a package may have replaced a spec that the user had changed."""
        gymnasium.registry.update(self._specs)

    def _fetch_specs_for_children(self) -> None:
        """A process that an env forks may make envs too, and cannot ask."""
        if not self._specs_for_children:
            with contextlib.suppress(RuntimeError, EOFError, OSError):
                self._specs_for_children = self.ask("all_registered")

    def _fetch_from_script(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        try:
            value = self.ask("in_script", name)
        except RuntimeError as error:
            raise AttributeError(f"cannot get {name!r} from the main script: {error}") from None
        return vars(sys.modules["__main__"]).setdefault(name, value)


class _LazySpec(EnvSpec):
    """Turns into the parent's spec when more than its id is read."""

    def __init__(self, parent: Parent, key: str, listed: list[Any]) -> None:
        object.__getattribute__(self, "__dict__").update(
            zip(_LISTED, listed, strict=True), source=(parent, key)
        )

    def __getattribute__(self, name: str) -> Any:
        if name in _LISTED:
            return object.__getattribute__(self, name)
        parent, key = object.__getattribute__(self, "source")
        spec = parent.registered(key)
        self.__dict__, self.__class__ = vars(spec), type(spec)
        return getattr(self, name)
