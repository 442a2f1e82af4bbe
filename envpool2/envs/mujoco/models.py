"""Finds the model that `xml_file` names."""

import hashlib
import os
from pathlib import Path
from typing import Any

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


def lasting_name(xml_file: str) -> str:
    """A name that finds the same file from any working directory."""
    path = model_path(xml_file)
    if xml_file.startswith("~") or path == assets_folder() / xml_file:
        return xml_file
    return str(path)


def model_identity(xml_file: str) -> str:
    """The name of a model of Gymnasium's, or a hash of a user's file and all that it includes."""
    path = model_path(xml_file)
    if path.parent == assets_folder():
        return path.name
    files = {path, *map(Path, import_bindings().mju_getXMLDependencies(str(path)))}
    digests = {hashlib.sha256(file.read_bytes()).digest() for file in files if file.is_file()}
    return hashlib.sha256(b"".join(sorted(digests))).hexdigest()
