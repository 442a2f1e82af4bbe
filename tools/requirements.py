"""Prints requirements from pyproject.toml, the one place where versions are pinned.

The argument is `tools` (for the build), `oldest` (the oldest supported JAX and Gymnasium), `newest`
(to build and test a wheel), or the name of an extra (with the package's own dependencies, but for
`old-gym`, `no-deps` and `metaworld`).
"""

import sys
import tomllib
from pathlib import Path

PYPROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())
DEPENDENCIES: list[str] = PYPROJECT["project"]["dependencies"]


def of_extra(name: str) -> list[str]:
    lines = []
    for line in PYPROJECT["project"]["optional-dependencies"][name]:
        if line.startswith("envpool2["):
            for extra in line.removeprefix("envpool2[").removesuffix("]").split(","):
                lines += of_extra(extra)
        else:
            lines.append(line)
    return lines


def requirements(kind: str) -> list[str]:
    if kind == "tools":
        return PYPROJECT["build-system"]["requires"]
    if kind == "oldest":
        floors = dict(line.split(">=") for line in DEPENDENCIES)
        floors["jaxlib"] = floors["jax"]
        return [f"{name}=={floors[name]}" for name in ("jax", "jaxlib", "gymnasium")]
    if kind == "newest":
        shared = ("pytest", "flatbuffers", "ml-dtypes")
        tools = [line for line in of_extra("test") if line.startswith(shared)]
        return [*DEPENDENCIES, "build", *tools]
    if kind in ("old-gym", "no-deps", "metaworld"):
        return of_extra(kind)
    return DEPENDENCIES + of_extra(kind)


if __name__ == "__main__":
    print("\n".join(requirements(sys.argv[1])))
