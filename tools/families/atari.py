"""Adds the emulator: ALE's patched sources, and the code in envpool2/envs/atari/emulator."""

import hashlib
from dataclasses import replace
from pathlib import Path

from tools.native_build import Library, for_each_instruction_set
from tools.source_archive import source_folder

ALE = Path("third_party/ale")


def libraries(plain: Library) -> list[Library]:
    # As system headers, ALE's files get no warnings, but the compiler does not list them as inputs.
    patches = b"".join(path.read_bytes() for path in sorted(ALE.glob("*.patch")))
    flags = [
        f"-isystem{source_folder('ale') / 'src'}",
        f"-DALE_PATCHES_{hashlib.sha256(patches).hexdigest()[:12]}",
        # The rules do arithmetic on scores that a loaded state may set to anything.
        "-fwrapv",
    ]
    built = for_each_instruction_set(
        replace(
            plain,
            compile_flags=[*plain.compile_flags, *flags],
        )
    )
    # AVX-512 would be 2% faster than AVX2, for half as much build time again.
    return [library for library in built if library.output.name != "libavx512.so"]
