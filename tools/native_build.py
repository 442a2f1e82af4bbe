"""Compiles the C++ libraries: in parallel, and only the files that changed."""

import hashlib
import os
import platform
import runpy
import shlex
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

FLAGS = runpy.run_path(str(Path(__file__).with_name("flags.bzl")))


@dataclass(frozen=True)
class Library:
    output: Path
    sources: Sequence[Path]
    compile_flags: Sequence[str] = ()
    link_flags: Sequence[str] = ()


def for_each_instruction_set(baseline: Library) -> list[Library]:
    """The library, and its builds for wider vectors. The package picks one when it runs."""
    wider = FLAGS["INSTRUCTION_SET_FLAGS"] if platform.machine() == "x86_64" else {}
    return [baseline] + [
        replace(
            baseline,
            output=baseline.output.with_name(f"lib{name}.so"),
            compile_flags=[*baseline.compile_flags, *flags],
        )
        for name, flags in wider.items()
    ]


def compiler() -> list[str]:
    return shlex.split(os.environ.get("CXX") or sysconfig.get_config_var("CXX") or "c++")


def build(libraries: Sequence[Library], work_dir: Path) -> None:
    work_dir.mkdir(parents=True, exist_ok=True)
    commands: dict[Path, list[str]] = {}
    objects_of: list[list[Path]] = []
    for library in libraries:
        objects_of.append([])
        for source in library.sources:
            command = [*compiler(), *library.compile_flags, "-c", str(source)]
            target = work_dir / f"{source.stem}-{_digest(command)}.o"
            commands[target] = command
            objects_of[-1].append(target)

    with ThreadPoolExecutor(_num_jobs()) as threads:
        # Leaving the map on an error cancels the files that have not begun.
        list(threads.map(_compile, commands.keys(), commands.values()))
    for library, objects in zip(libraries, objects_of, strict=True):
        _link(library, objects, work_dir)


def _num_jobs() -> int:
    cpus = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cpus, 16)


def _digest(command: Sequence[str]) -> str:
    return hashlib.sha256("\0".join(command).encode()).hexdigest()[:12]


def _is_newer(target: Path, inputs: Iterable[Path]) -> bool:
    try:
        built = target.stat().st_mtime_ns
        return all(path.stat().st_mtime_ns <= built for path in inputs)
    except FileNotFoundError:
        return False


def _compile(target: Path, command: list[str]) -> None:
    rule = target.with_suffix(".d")
    if rule.exists():
        inputs = shlex.split(rule.read_text().replace("\\\n", " "))[1:]
        if _is_newer(target, map(Path, inputs)):
            return
    print(f"compiling {command[-1]}", flush=True)
    _run([*command, "-MMD", "-MF", str(rule), "-o", str(target)])


def _link(library: Library, objects: list[Path], work_dir: Path) -> None:
    command = [*compiler(), "-shared", *map(str, objects), *library.link_flags]
    record = work_dir / f"{_digest([str(library.output)])}.link"
    same_command = record.exists() and record.read_text() == _digest(command)
    if same_command and _is_newer(library.output, objects):
        return
    library.output.parent.mkdir(parents=True, exist_ok=True)
    # Renamed into place, so that a running process keeps the file it has mapped.
    partial = library.output.with_suffix(".partial")
    _run([*command, "-o", str(partial)])
    partial.replace(library.output)
    record.write_text(_digest(command))


def _run(command: list[str]) -> None:
    try:
        status = subprocess.run(command, check=False).returncode
    except FileNotFoundError:
        raise SystemExit(
            f"envpool2 needs a C++17 compiler, and {command[0]} was not found: "
            "install g++, or set CXX"
        ) from None
    if status != 0:
        raise SystemExit(f"failed: {shlex.join(command)}")
