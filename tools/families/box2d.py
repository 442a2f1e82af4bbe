"""Adds the patched sources of Box2D, which engine.cc includes."""

import hashlib
from dataclasses import replace

from tools.native_build import Library
from tools.source_archive import THIRD_PARTY, source_folder


def libraries(plain: Library) -> list[Library]:
    # The compiler does not list system headers as inputs, so a flag stands for them.
    patches = b"".join(path.read_bytes() for path in sorted(THIRD_PARTY.glob("box2d/*.patch")))
    flags = [
        f"-isystem{source_folder('box2d')}",
        f"-DBOX2D_PATCHES={hashlib.sha256(patches).hexdigest()}",
    ]
    return [replace(plain, compile_flags=[*plain.compile_flags, *flags])]
