"""Writes the Ninja file and compile_commands.json, and runs Ninja."""

import hashlib
import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import ninja

from tools.libraries import Library, Object, compiler

_MANIFEST_SCRIPT = Path("tools/task_manifest.py")
# clangd looks here of its own accord.
_COMPILE_COMMANDS = Path("build/compile_commands.json")


def build(
    *,
    module: Library,
    libraries: Sequence[Library],
    manifests: Mapping[Path, Library],
    work_dir: Path,
    jobs: int,
) -> None:
    """Brings the libraries up to date, and each manifest with the library whose tasks it lists."""
    text, writer = _start([module, *libraries], work_dir)
    _write_manifests(writer, module, manifests)
    _write_compile_commands([module, *libraries])
    _run_ninja(text.getvalue(), work_dir, [f"-j{jobs}"])


def build_only(
    libraries: Sequence[Library], work_dir: Path, checked: Sequence[Library] = ()
) -> None:
    """Loads nothing that it builds, so the compiler may be for another CPU.

    The compiler only looks for errors in the sources of `checked`, which is much quicker.
    """
    text, writer = _start(libraries, work_dir)
    compiled = {each for library in libraries for each in library.objects}
    others = {each: None for library in checked for each in library.objects if each not in compiled}
    _write_checks(writer, others, work_dir)
    _run_ninja(text.getvalue(), work_dir, ["-k0"])


def _start(libraries: Sequence[Library], work_dir: Path) -> tuple[io.StringIO, ninja.Writer]:
    if not shutil.which(compiler()[0]):
        raise SystemExit(
            f"envpool2 needs a C++17 compiler, and {compiler()[0]} was not found: "
            "install g++, or set CXX"
        )
    text = io.StringIO()
    writer = ninja.Writer(text)  # type: ignore[arg-type]  # Its stub says str.
    writer.variable("builddir", ninja.escape(str(work_dir)))
    _write_libraries(writer, libraries, work_dir)
    return text, writer


def _run_ninja(text: str, work_dir: Path, options: Sequence[str]) -> None:
    ninja_file = work_dir / "build.ninja"
    work_dir.mkdir(parents=True, exist_ok=True)
    ninja_file.write_text(text)
    if subprocess.run([_ninja(), "-f", str(ninja_file), *options], check=False).returncode:
        raise SystemExit("the C++ build failed")


def _write_libraries(writer: ninja.Writer, libraries: Sequence[Library], work_dir: Path) -> None:
    writer.variable("cxx", _words(compiler()))
    writer.rule(
        "compile",
        # -MD, unlike -MMD, lists system headers: those of the pinned packages and archives.
        command="$cxx $flags -c $in -MD -MF $out.d -o $out",
        description="compiling $in",
        depfile="$out.d",
        deps="gcc",
    )
    writer.rule(
        "link",
        # Renamed into place, so that no process can load half a library.
        command="$cxx $kind $in $flags -o $out.partial && mv -f $out.partial $out",
        description="linking $out",
    )
    # Libraries that compile a source with equal flags share its object.
    paths = {each: _path_of(each, work_dir) for library in libraries for each in library.objects}
    for each, path in paths.items():
        _write_step(writer, "compile", each, path)
    for library in libraries:
        writer.build(
            [str(library.output)],
            "link",
            [*(paths[each] for each in library.objects), *map(str, library.linked_files)],
            variables={
                "flags": _words(library.link_flags),
                "kind": "" if library.is_program else "-shared",
            },
        )


def _write_checks(writer: ninja.Writer, objects: Iterable[Object], work_dir: Path) -> None:
    writer.rule(
        "check",
        command="$cxx $flags -fsyntax-only $in -MD -MF $out.d -MT $out && touch $out",
        description="checking $in",
        depfile="$out.d",
        deps="gcc",
    )
    for each in objects:
        _write_step(writer, "check", each, f"{_path_of(each, work_dir)}.checked")


def _write_step(writer: ninja.Writer, rule: str, each: Object, output: str) -> None:
    flags = [*each.flags, *(word for file in each.joined for word in ("-include", str(file)))]
    writer.build([output], rule, [str(each.source)], variables={"flags": _words(flags)})


def _write_manifests(
    writer: ninja.Writer, module: Library, manifests: Mapping[Path, Library]
) -> None:
    writer.rule(
        "manifest",
        command=f"{_sanitizer_variables(module)}{_words([sys.executable, '-P'])} $in --output $out",
        description="listing $out",
    )
    for manifest, library in manifests.items():
        shared = [file for file in library.linked_files if file.suffix != ".a"]
        inputs = [_MANIFEST_SCRIPT, module.output, library.output, *shared]
        writer.build([str(manifest)], "manifest", list(map(str, inputs)))


def _sanitizer_variables(module: Library) -> str:
    """Python can load a library built with ASan or TSan only after that sanitizer's runtime."""
    flags = " ".join([*module.objects[0].flags, *module.link_flags])
    for name, runtime in {"address": "libasan.so", "thread": "libtsan.so"}.items():
        if re.search(rf"-fsanitize=\S*{name}", flags):
            return f"ASAN_OPTIONS=detect_leaks=0 LD_PRELOAD=$$($cxx -print-file-name={runtime}) "
    return ""


def _write_compile_commands(libraries: Sequence[Library]) -> None:
    """One command for each source: the first, which is the baseline's."""
    first: dict[Path, Object] = {}
    for library in libraries:
        for each in library.objects:
            for source in (each.source, *each.joined):
                first.setdefault(source, each)
    commands = [
        {
            "directory": os.getcwd(),
            "file": str(source),
            "arguments": [*compiler(), *each.flags, "-c", str(source)],
        }
        for source, each in first.items()
    ]
    _COMPILE_COMMANDS.parent.mkdir(exist_ok=True)
    _COMPILE_COMMANDS.write_text(json.dumps(commands, indent=1))


def _path_of(each: Object, work_dir: Path) -> str:
    flags = hashlib.sha256(shlex.join(each.flags).encode()).hexdigest()[:8]
    return str(work_dir / str(each.source.with_suffix(f".{flags}.o")).lstrip("/"))


def _words(words: Iterable[str]) -> str:
    return ninja.escape(shlex.join(words))


def _ninja() -> str:
    """pip puts the program beside the package (--target), among the scripts, or on the PATH."""
    folders = [str(Path(ninja.__file__).parents[1] / "bin"), sysconfig.get_path("scripts")]
    found = shutil.which("ninja", path=os.pathsep.join([*folders, *os.get_exec_path()]))
    if found is None:
        raise SystemExit("the build needs ninja: use `pip install .` or `make build`")
    return found
