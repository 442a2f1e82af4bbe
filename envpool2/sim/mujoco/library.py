"""Finds and loads MuJoCo from its wheel, and explains an installation that is broken."""

import ctypes
import functools
import importlib
import importlib.util
import re
import struct
from pathlib import Path
from typing import Any

from envpool2._spec.extras import install_command

VERSION = "4.2.0"
_LIBRARY_NAME = re.compile(r"libmujoco\.(?:so\.)?(\d+(?:\.\d+)+)(?:\.dylib)?")
# Of a 64-bit ELF file: its mark, and the offset, entry size and length of its table of sections.
_ELF_HEADER = struct.Struct("=4s36xQ10xHH")


class BrokenMujocoError(ImportError):
    """MuJoCo 3 and the three packages of MuJoCo 4 own the same files, and pip does not notice.

    Installing one over the other, even as an upgrade, leaves a mix. Hence the cure uninstalls.
    """

    @classmethod
    def because(cls, problem: str) -> "BrokenMujocoError":
        return cls(
            f"envpool2 needs an intact MuJoCo {VERSION}, but {problem}. To mend it, run\n"
            "  pip uninstall -y mujoco mujoco-core mujoco-studio\n"
            f"  pip install mujoco=={VERSION}\n"
            "If the error stays, delete the mujoco folder between the two commands."
        )


def package_folder(package: str, extra: str) -> Path:
    """Does not import the package, which would look for OpenGL."""
    found = importlib.util.find_spec(package)
    if found is None or found.origin is None:
        raise ImportError(f"this task needs {package}: {install_command(extra)}")
    return Path(found.origin).parent


@functools.cache
def load_library(extra: str) -> ctypes.CDLL:
    folder = package_folder("mujoco", extra)
    by_version = {
        match[1]: path for path in folder.iterdir() if (match := _LIBRARY_NAME.fullmatch(path.name))
    }
    # Beside a second library, the bindings and the plugins may belong to either.
    if list(by_version) != [VERSION]:
        found = " and ".join(sorted(by_version)) or "no MuJoCo library"
        raise BrokenMujocoError.because(f"{folder} holds {found}")
    return _open(by_version[VERSION])


@functools.cache
def load_plugins() -> None:
    """Those that come with MuJoCo, which a user's model may name."""
    load_library("mujoco")
    # A plugin registers itself when opened. mj_loadPluginLibrary would end the process on failure.
    for plugin in sorted((package_folder("mujoco", "mujoco") / "plugin").glob("lib*")):
        _open(plugin)


def import_bindings() -> Any:
    """The `mujoco` module. Stepping does without it."""
    try:
        bindings = importlib.import_module("mujoco")
    except (ImportError, OSError) as error:
        raise BrokenMujocoError.because("its Python bindings cannot be imported") from error
    if (version := getattr(bindings, "__version__", "unknown")) != VERSION:
        raise BrokenMujocoError.because(f"its Python bindings are of version {version}")
    return bindings


def _open(path: Path) -> ctypes.CDLL:
    try:
        if _is_cut_short(path):
            raise OSError("the file is cut short")
        return ctypes.CDLL(str(path))
    except OSError as error:
        raise BrokenMujocoError.because(f"{path} cannot be loaded ({error})") from None


def _is_cut_short(path: Path) -> bool:
    """The dynamic linker would map the missing part, and the process would die of SIGBUS."""
    with path.open("rb") as file:
        header = file.read(_ELF_HEADER.size).ljust(_ELF_HEADER.size, b"\0")
    mark, offset, entry_size, length = _ELF_HEADER.unpack(header)
    return mark == b"\x7fELF" and path.stat().st_size < offset + entry_size * length
