"""The shared libraries of the package: their sources, flags and inputs."""

import importlib.util
import os
import platform
import shlex
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tools.build_facts import FLAGS, PACKAGE, BuildFacts, facts_of, families, is_benchmark
from tools.index_settings import requested_extras
from tools.source_archive import include_folder


@dataclass(frozen=True)
class Object:
    source: Path
    flags: tuple[str, ...]
    # More sources that are compiled in the same unit.
    joined: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Library:
    output: Path
    objects: Sequence[Object]
    link_flags: Sequence[str]
    # Archives and shared libraries. A change to one links the library again.
    linked_files: Sequence[Path] = ()
    is_program: bool = False


def compiler() -> list[str]:
    return shlex.split(os.environ.get("CXX") or sysconfig.get_config_var("CXX") or "c++")


def chosen_families() -> list[Path]:
    known = [folder.name for folder in families()]
    named = _named_families()
    # "python" names the backend of from_gymnasium, which is always built.
    for name in named - {*known, "python", "all"}:
        raise SystemExit(f"ENVPOOL2_FAMILIES names {name!r}; the families are {', '.join(known)}")
    return [folder for folder in families() if {folder.name, "all"} & named or not named]


def was_asked_for(family: Path) -> bool:
    """By ENVPOOL2_FAMILIES, or by the extra of its name."""
    return bool({family.name, "all"} & (_named_families() | requested_extras()))


def _named_families() -> set[str]:
    return set(os.environ.get("ENVPOOL2_FAMILIES", "").replace(",", " ").split())


def extension_module(output: Path) -> Library:
    # Each layer sees only the headers that it needs, so the core's objects serve every Python.
    *others, last = objects_in(
        [PACKAGE / "bindings"], _system_headers([*python_headers(), *xla_headers()])
    )
    objects = [
        # As one unit, since pybind11 costs each unit as much as several files of ours.
        replace(last, joined=tuple(each.source for each in others)),
        *objects_in([PACKAGE / "ffi"], _system_headers(xla_headers())),
        *objects_in([PACKAGE / "core"], []),
    ]
    python = "-Wl,-undefined,dynamic_lookup" if sys.platform == "darwin" else "-ldl"
    return Library(output, objects, [*_link_flags(), python])


def family_libraries(folder: Path, output_folder: Path) -> list[Library]:
    """The baseline library, and then its builds for wider vectors."""
    own = facts_of(folder)
    simulators = [PACKAGE / "sim" / name for name in own.simulators]
    parts = [*map(facts_of, simulators), own]
    headers = [path for part in parts for path in include_folders(part)]
    flags = [*_system_headers(headers), *(flag for part in parts for flag in part.flags)]
    linked = [file for part in parts for file in linked_files(part)]
    link_flags = _link_flags()
    if sys.platform != "darwin" and any(file.suffix == ".a" for file in linked):
        link_flags.append("-Wl,--exclude-libs,ALL")  # An archive's symbols stay private.

    flags_of_set: dict[str, list[str]] = {"baseline": []}
    if platform.machine() == "x86_64":
        flags_of_set |= {
            name: FLAGS["INSTRUCTION_SET_FLAGS"][name] for name in own.instruction_sets
        }
    return [
        Library(
            output=output_folder / f"lib{name}.so",
            objects=objects_in([folder, *simulators], [*flags, *set_flags]),
            link_flags=link_flags,
            linked_files=linked,
        )
        for name, set_flags in flags_of_set.items()
    ]


def python_headers() -> list[Path]:
    return [Path(sysconfig.get_path("include")), in_package("pybind11/include")]


def xla_headers() -> list[Path]:
    chosen = os.environ.get("ENVPOOL2_XLA_HEADERS")
    if chosen and not Path(chosen, "xla/ffi/api/ffi.h").is_file():
        raise SystemExit(f"ENVPOOL2_XLA_HEADERS names {chosen}, which has no xla/ffi/api/ffi.h")
    return [Path(chosen) if chosen else in_package("jaxlib/include")]


def include_folders(facts: BuildFacts) -> list[Path]:
    """Fetches the archives, if need be."""
    return [*map(in_package, facts.headers), *map(include_folder, facts.archives)]


def linked_files(facts: BuildFacts) -> list[Path]:
    return [file for pattern in facts.libraries for file in _matches(pattern)]


def objects_in(folders: Sequence[Path], extra_flags: Sequence[str]) -> list[Object]:
    sources = [source for folder in folders for source in sorted(folder.rglob("*.cc"))]
    return objects_of([source for source in sources if not is_benchmark(source)], extra_flags)


def objects_of(sources: Sequence[Path], extra_flags: Sequence[str]) -> list[Object]:
    flags = (
        *FLAGS["COMMON_FLAGS"],
        *FLAGS["WARNING_FLAGS"],
        *(["-Werror"] if os.environ.get("ENVPOOL2_WERROR") == "1" else []),
        *["-O3", "-DNDEBUG", "-fPIC", "-pthread", "-I.", f"-I{PACKAGE / 'include'}"],
        *shlex.split(os.environ.get("CXXFLAGS", "")),
        *extra_flags,
    )
    return [Object(source, flags) for source in sources]


def _link_flags() -> list[str]:
    return ["-pthread", *shlex.split(os.environ.get("LDFLAGS", ""))]


def _system_headers(folders: Sequence[Path]) -> list[str]:
    """Other people's headers get no warnings."""
    return [f"-isystem{folder}" for folder in folders]


def in_package(path: str) -> Path:
    """Relative where it can be, so that a compiler cache serves any checkout."""
    package, _, rest = path.partition("/")
    found = importlib.util.find_spec(package)
    if found is None or not found.submodule_search_locations:
        raise SystemExit(f"the build needs {package}: use `pip install .` or `make build`")
    located = Path(next(iter(found.submodule_search_locations)), rest)
    return located.relative_to(Path.cwd()) if located.is_relative_to(Path.cwd()) else located


def _matches(pattern: str) -> list[Path]:
    path = in_package(pattern)
    if files := sorted(path.parent.glob(path.name)):
        return files
    raise SystemExit(f"the build needs {pattern}, and there is no {path}")
