"""Reads build.toml, in which a folder of C++ says what it needs beyond being compiled once."""

import dataclasses
import runpy
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

PACKAGE = Path("envpool2")
FLAGS = runpy.run_path(str(Path(__file__).with_name("flags.bzl")))


@dataclass(frozen=True)
class BuildFacts:
    # On x86-64 a family's library is built once more for each of these.
    instruction_sets: list[str] = field(default_factory=list)
    # Added to the compiler's flags.
    flags: list[str] = field(default_factory=list)
    # Folders of third_party/, whose patched sources go on the include path.
    archives: list[str] = field(default_factory=list)
    # Folders of envpool2/sim/ that are compiled into a family's library.
    simulators: list[str] = field(default_factory=list)
    # Include folders, and patterns of files to link, each as "<Python package>/<path>".
    headers: list[str] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)


def facts_of(folder: Path) -> BuildFacts:
    path = folder / "build.toml"
    given = tomllib.loads(path.read_text()) if path.exists() else {}
    keys = [each.name for each in dataclasses.fields(BuildFacts)]
    for key, value in given.items():
        if key not in keys:
            raise SystemExit(f"{path} has the key {key!r}; the keys are {', '.join(keys)}")
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise SystemExit(f"{path}: {key} must be a list of strings, got {value!r}")
    choices = {
        "instruction_sets": list(FLAGS["INSTRUCTION_SET_FLAGS"]),
        "archives": sorted(pin.parent.name for pin in Path("third_party").glob("*/pin.toml")),
        "simulators": [simulator.name for simulator in simulators()],
    }
    for key, valid in choices.items():
        for name in set(given.get(key, [])) - set(valid):
            raise SystemExit(f"{path}: {key} names {name!r}; the choices are {', '.join(valid)}")
    return BuildFacts(**given)


def families() -> list[Path]:
    return _packages_in(PACKAGE / "envs")


def simulators() -> list[Path]:
    return _packages_in(PACKAGE / "sim")


def is_benchmark(path: Path) -> bool:
    """Whether a file is one of a family's benchmark cases, and not the product."""
    return path.is_relative_to(PACKAGE / "envs") and "".join(path.parts[3:]).startswith("benchmark")


def _packages_in(folder: Path) -> list[Path]:
    return sorted(marker.parent for marker in folder.glob("*/__init__.py"))
