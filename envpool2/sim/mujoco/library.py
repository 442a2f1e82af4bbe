"""Finds MuJoCo's shared library in its wheel, for the two families that link to it."""

import ctypes
import functools
import importlib.util
import os
import re
from pathlib import Path

VERSION = "4.2.0"
_LIBRARY_NAME = re.compile(r"libmujoco\.(?:so\.)?(\d+(?:\.\d+)+)(?:\.dylib)?")


def package_folder(package: str, extra: str) -> Path:
    """Does not import the package, which would look for OpenGL."""
    found = importlib.util.find_spec(package)
    if found is None or found.origin is None:
        raise ImportError(f"this task needs {package}: {_install_command(extra)}")
    return Path(found.origin).parent


@functools.cache
def load_plugins() -> None:
    """Those that come with MuJoCo, which a user's model may name."""
    for plugin in sorted((package_folder("mujoco", "mujoco") / "plugin").glob("lib*")):
        load_library("mujoco").mj_loadPluginLibrary(os.fsencode(plugin))


def _install_command(extra: str) -> str:
    return f'in a checkout of envpool2, run pip install ".[{extra}]"'


@functools.cache
def load_library(extra: str) -> ctypes.CDLL:
    folder = package_folder("mujoco", extra)
    by_version = {
        match[1]: path for path in folder.iterdir() if (match := _LIBRARY_NAME.fullmatch(path.name))
    }
    if VERSION not in by_version:
        raise ImportError(
            f"envpool2 was built for MuJoCo {VERSION}, and {folder} holds "
            f"{' and '.join(by_version) or 'no MuJoCo library'}: {_install_command(extra)}"
        )
    return ctypes.CDLL(str(by_version[VERSION]))
