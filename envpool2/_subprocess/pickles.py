"""Pickles between a pool and its workers.

A class that cannot be imported, such as one of a script, goes to the workers by value. It comes
back by name: loading it by value would overwrite the methods of the original with copies.
"""

import collections
import io
import pickle
import sys
import types
import weakref
from typing import Any

import cloudpickle

# A module, a qualified name, and a count among the classes of one pickle that share both.
_Name = tuple[str, str, int]
_known_classes: weakref.WeakValueDictionary[_Name, type] = weakref.WeakValueDictionary()
# In a worker, the classes that have come by value.
_received_classes: weakref.WeakSet[type] = weakref.WeakSet()


def to_worker(value: Any) -> bytes:
    file = io.BytesIO()
    pickler = _RecordingPickler(file)
    pickler.dump(value)
    classes = dict(pickler.classes)
    pickler.dump((classes, dict(pickler.script_functions)))
    _known_classes.update(classes)
    return file.getvalue()


def from_pool(data: bytes) -> Any:
    """Loads what `to_worker` has made.

    A class that comes a second time stays as it is, since the envs may keep state in it.
    """
    before = {cls: dict(vars(cls)) for cls in _received_classes}
    unpickler = pickle.Unpickler(io.BytesIO(data))
    value = unpickler.load()
    classes, script_functions = unpickler.load()
    # An env's own use of pickle finds the script's classes and functions by these names.
    script = vars(sys.modules["__main__"])
    for name, function in script_functions.items():
        script.setdefault(name, function)
    for name, cls in classes.items():
        for attribute, old in before.get(cls, {}).items():
            if vars(cls).get(attribute) is not old:
                setattr(cls, attribute, old)
        _received_classes.add(cls)
        _known_classes.setdefault(name, cls)
        if cls.__module__ == "__main__" and cls.__qualname__.isidentifier():
            script.setdefault(cls.__qualname__, cls)
    return value


def from_worker(value: Any) -> bytes:
    """Plain `pickle.loads` loads it, in the pool's process or in a worker."""
    file = io.BytesIO()
    NamingPickler(file).dump(value)
    return file.getvalue()


def known_class(module: str, name: str, count: int) -> type:
    found = _known_classes.get((module, name, count)) or getattr(
        sys.modules.get(module), name, None
    )
    if found is None:
        raise pickle.UnpicklingError(f"this process has no class {module}.{name}")
    return found


# Saved states outlive the layout of the package, so they name a module that never moves.
known_class.__module__ = "envpool2._pickling"


class NamingPickler(cloudpickle.Pickler):
    def __init__(self, file: Any) -> None:
        super().__init__(file)
        self._names = {id(cls): name for name, cls in _known_classes.items()}

    def reducer_override(self, value: Any) -> Any:
        if value is known_class:
            return NotImplemented  # By name, even if its module has not been imported.
        if id(value) in self._names:
            return known_class, self._names[id(value)]
        return super().reducer_override(value)


class _RecordingPickler(cloudpickle.Pickler):
    def __init__(self, file: Any) -> None:
        super().__init__(file)
        self.classes: dict[_Name, type] = {}
        self.script_functions: dict[str, types.FunctionType] = {}
        self._counts: collections.Counter[tuple[str, str]] = collections.Counter()

    def reducer_override(self, value: Any) -> Any:
        reduced = super().reducer_override(value)
        if reduced is not NotImplemented and isinstance(value, type):
            name = value.__module__, value.__qualname__
            self.classes[*name, self._counts[name]] = value
            self._counts[name] += 1
        elif isinstance(value, types.FunctionType) and _is_named_by_script(value):
            self.script_functions[value.__qualname__] = value
        return reduced


def _is_named_by_script(function: types.FunctionType) -> bool:
    named = getattr(sys.modules["__main__"], function.__qualname__, None)
    return function.__module__ == "__main__" and named is function
