"""Prints requirements from pyproject.toml, the one place where versions are pinned.

The argument is one of:
    tools: what the build needs.
    oldest: the oldest supported JAX and Gymnasium.
    newest: what it takes to build and test a wheel.
    a dependency group or an extra: its packages, and envpool2's own dependencies. A group that is
        installed apart from the rest comes without those.
"""

import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

PYPROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())
DEPENDENCIES: list[str] = PYPROJECT["project"]["dependencies"]
EXTRAS: dict[str, list[str]] = PYPROJECT["project"]["optional-dependencies"]
GROUPS: dict[str, list[str | dict[str, str]]] = PYPROJECT["dependency-groups"]
INSTALLED_APART = ("old-gym", "no-deps", "metaworld")


def expanded(entries: list[str] | list[str | dict[str, str]]) -> Iterator[str]:
    """With the groups and the extras of envpool2 that they name replaced by their packages."""
    for entry in entries:
        if isinstance(entry, dict):
            yield from expanded(GROUPS[entry["include-group"]])
        elif entry.startswith("envpool2["):
            for extra in entry.removeprefix("envpool2[").removesuffix("]").split(","):
                yield from expanded(EXTRAS[extra])
        else:
            yield entry


def requirements(kind: str) -> list[str]:
    if kind == "tools":
        return PYPROJECT["build-system"]["requires"]
    if kind == "oldest":
        floors = dict(line.split(">=") for line in DEPENDENCIES)
        floors["jaxlib"] = floors["jax"]
        return [f"{name}=={floors[name]}" for name in ("jax", "jaxlib", "gymnasium")]
    if kind == "newest":
        shared = ("pytest", "flatbuffers", "ml-dtypes")
        tools = [line for line in expanded(GROUPS["test"]) if line.startswith(shared)]
        return [*DEPENDENCIES, "build", *tools]
    own = list(expanded(GROUPS[kind] if kind in GROUPS else EXTRAS[kind]))
    return own if kind in INSTALLED_APART else DEPENDENCIES + own


if __name__ == "__main__":
    print("\n".join(requirements(sys.argv[1])))
