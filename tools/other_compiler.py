"""Runs the native tests on another compiler's build, and compares its bits with the usual one's.

python -m tools.other_compiler COMPILER [EMULATOR...]
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from tools import libraries, native_build
from tools.build_facts import PACKAGE, families
from tools.libraries import Library, Object

_OUTPUT = Path("build/compilers")
_COMPARED = [
    PACKAGE / "envs" / name for name in ("classic_control", "toy_text", "minigrid", "atari")
]
# Compiled here, since Debian's library is for this CPU alone.
_GTEST = Path("/usr/src/googletest/googletest")


class Build:
    """What one compiler makes, in a folder with the repository's layout."""

    def __init__(self, name: str, emulator: Sequence[str] = ()) -> None:
        self.root = _OUTPUT / name
        self._emulator = emulator
        self.digest = self._program(Path("tests/native/digest/digest.cc"))

    def plugins(self, folders: Iterable[Path], sets: Sequence[str] = ()) -> list[Library]:
        """The baseline of each, and its builds for those instruction sets."""
        names = {f"lib{name}.so" for name in ("baseline", *sets)}
        return [
            library
            for folder in folders
            for library in libraries.family_libraries(folder, self.root / folder)
            if library.output.name in names
        ]

    def tests(self) -> list[Library]:
        flags = [f"-isystem{_GTEST}", f"-isystem{_GTEST / 'include'}"]
        sources = [_GTEST / "src/gtest-all.cc", _GTEST / "src/gtest_main.cc"]
        gtest = libraries.objects_of(sources, [*flags, "-O0"])
        files = sorted(Path("tests/native").glob("*_test.cc"))
        return [self._program(file, flags, gtest) for file in files]

    def run(self, program: Library, *arguments: Path) -> str:
        command = [*self._emulator, *(str(path.resolve()) for path in (program.output, *arguments))]
        done = subprocess.run(command, cwd=self.root, stdout=subprocess.PIPE, text=True)
        if done.returncode:
            raise SystemExit(f"{done.stdout}{program.output} ended with {done.returncode}")
        return done.stdout

    def digests(self, library: Library) -> dict[str, str]:
        """By task. They are also kept beside the library."""
        text = self.run(self.digest, library.output, libraries.in_package("ale_py/roms"))
        library.output.with_suffix(".digests").write_text(text)
        return dict(line.split(" ", 1) for line in text.splitlines())

    def _program(
        self, source: Path, flags: Sequence[str] = (), more: Sequence[Object] = ()
    ) -> Library:
        core = libraries.objects_in([PACKAGE / "core"], [])
        objects = [*libraries.objects_of([source], flags), *more, *core]
        return Library(self.root / source.stem, objects, ["-pthread", "-ldl"], is_program=True)


def _whole_package() -> list[Library]:
    folders = [PACKAGE / "_subprocess", *families()]
    plugins = [each for folder in folders for each in libraries.family_libraries(folder, folder)]
    return [libraries.extension_module(PACKAGE / "_core.so"), *plugins]


def main(compiler: str, *emulator: str) -> None:
    for needed in (compiler, *emulator[:1]):
        if not shutil.which(needed):
            raise SystemExit(f"{needed} was not found; see docs/internals/building.md")
    if not _GTEST.is_dir():
        raise SystemExit(f"there is no {_GTEST}: install libgtest-dev")
    if compiler in (Path(word).name for word in libraries.compiler()):
        raise SystemExit(f"{compiler} would be compared with itself: name another compiler in CXX")

    usual = Build("usual")
    references = usual.plugins(_COMPARED)
    native_build.build_only([usual.digest, *references], Path("build/native"))

    os.environ["CXX"] = compiler
    other = Build(Path(compiler).name, emulator)
    runs_avx2 = not emulator and "avx2" in Path("/proc/cpuinfo").read_text().split()
    compared = other.plugins(_COMPARED, ["avx2"] if runs_avx2 else [])
    tests = other.tests()
    native_build.build_only(
        [other.digest, *compared, *tests, *other.plugins([Path("tests/probe")])],
        other.root / "objects",
        # Python's headers and MuJoCo's library are for this CPU alone.
        checked=[] if emulator else _whole_package(),
    )

    for test in tests:
        print(f"{test.output}: {other.run(test).splitlines()[-1]}", flush=True)
    expected = {each.output.parent.name: usual.digests(each) for each in references}
    agrees = True
    for library in compared:
        found = other.digests(library)
        unmatched = found.items() ^ expected[library.output.parent.name].items()
        differing = sorted({task_id for task_id, _ in unmatched})
        verdict = f"other bits in {differing}" if differing else "the same bits"
        print(f"{library.output}: {len(found)} tasks, {verdict}", flush=True)
        agrees &= bool(found) and not differing
    if not agrees:
        raise SystemExit(f"{compiler} does not give the bits of the usual compiler")


if __name__ == "__main__":
    main(*sys.argv[1:])
