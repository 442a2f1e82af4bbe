"""Builds the plugins of tests/abi/v1, which were written for the first release."""

import os
import shlex
import subprocess
from pathlib import Path

_RELEASED = Path(__file__).parent / "abi/v1"
RELEASED_HEADERS = _RELEASED / "include"
RELEASED_SOURCES = sorted([*_RELEASED.glob("*.c"), *_RELEASED.glob("*.cc")])


def build(source, headers, folder):
    """With the flags that the docs give to authors, and with warnings as errors."""
    if source.suffix == ".c":
        compiler = [*shlex.split(os.environ.get("CC", "cc")), "-std=c99", "-pedantic"]
    else:
        compiler = [*shlex.split(os.environ.get("CXX", "c++")), "-std=c++17"]
    flags = ["-O2", "-ffp-contract=off", "-shared", "-fPIC", "-Wall", "-Wextra", "-Werror"]
    library = folder / f"{source.stem}.so"
    subprocess.run([*compiler, *flags, f"-I{headers}", source, "-o", library], check=True)
    return library
