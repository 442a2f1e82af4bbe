"""Converts between Gymnasium's keyword arguments and the native options."""

import hashlib
import os
from pathlib import Path
from typing import Any

import numpy as np

from envpool2.sim.mujoco.library import import_bindings, package_folder


def assets_folder() -> Path:
    return package_folder("gymnasium", "mujoco") / "envs" / "mujoco" / "assets"


def model_path(xml_file: Any) -> Path:
    """A bare name is one of Gymnasium's models, if it has one of that name."""
    if not isinstance(xml_file, str):
        raise TypeError(f"xml_file must be a string or a path, got {xml_file!r}")
    built_in = assets_folder() / xml_file
    if not xml_file.startswith((".", "~")) and os.path.isfile(built_in):
        return built_in
    return Path(os.path.expanduser(xml_file)).absolute()


def model_identity(xml_file: str) -> str:
    """The name of a model of Gymnasium's, or a hash of a user's file and all that it includes."""
    path = model_path(xml_file)
    if path.parent == assets_folder():
        return path.name
    files = {path, *map(Path, import_bindings().mju_getXMLDependencies(str(path)))}
    digests = {hashlib.sha256(file.read_bytes()).digest() for file in files if file.is_file()}
    return hashlib.sha256(b"".join(sorted(digests))).hexdigest()


def to_native(given: dict[str, Any]) -> dict[str, Any]:
    native: dict[str, Any] = {}
    for name, value in given.items():
        if name.endswith("_range"):
            native[f"{name}[0]"], native[f"{name}[1]"] = _pair(name, value)
        elif name == "xml_file":
            native[name] = str(model_path(value))
        else:
            native[name] = value
    return native | {"_folder": str(assets_folder())}


def from_native(native: dict[str, Any]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for name, value in native.items():
        if name.endswith("]"):
            pair = name.partition("[")[0]
            options[pair] = (*options.get(pair, ()), value)
        else:
            options[name] = value
    return options


def _pair(name: str, value: Any) -> list[float]:
    try:
        low, high = np.asarray(value).astype(np.float64, casting="same_kind").tolist()
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be a pair of numbers, got {value!r}") from None
    return [low, high]
