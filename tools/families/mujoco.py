"""Links to the library in MuJoCo's wheel, and to NumPy's distributions."""

import importlib.util
import sys
from dataclasses import replace
from pathlib import Path

from tools.native_build import Library

PHYSICS = Path("envpool2/sim/mujoco")


def libraries(plain: Library) -> list[Library]:
    library = with_physics(plain)
    numpy = _folder_of("numpy")
    hide_archives = [] if sys.platform == "darwin" else ["-Wl,--exclude-libs,ALL"]
    return [
        replace(
            library,
            link_flags=[
                *library.link_flags,
                str(numpy / "random/lib/libnpyrandom.a"),
                *hide_archives,
            ],
        )
    ]


def with_physics(plain: Library) -> Library:
    """Records MuJoCo's versioned name and no path: the package loads that library first."""
    mujoco = _folder_of("mujoco")
    # Equal flags in both families let them share the objects of the common sources.
    headers = [mujoco / "include", _folder_of("numpy") / "_core/include"]
    return replace(
        plain,
        sources=[*plain.sources, *sorted(PHYSICS.glob("*.cc"))],
        compile_flags=[*plain.compile_flags, *(f"-isystem{folder}" for folder in headers)],
        link_flags=[*plain.link_flags, *map(str, mujoco.glob("libmujoco.*"))],
    )


def _folder_of(package: str) -> Path:
    found = importlib.util.find_spec(package)
    if found is None or found.origin is None:
        raise SystemExit(f"the build needs {package}: use `pip install .` or `make build`")
    return Path(found.origin).parent
