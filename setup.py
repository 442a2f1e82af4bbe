"""Builds the extension module and one shared library for each family of envs.

ENVPOOL2_FAMILIES=a,b builds only those families. ENVPOOL2_WERROR=1 makes compiler warnings errors.
"""

import importlib.util
import os
import shlex
import sys
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

sys.path.insert(0, str(Path(__file__).parent))
from tools.native_build import FLAGS, Library, build

PACKAGE = Path("envpool2")


def headers_of(package: str) -> str:
    found = importlib.util.find_spec(package)
    if found is None or not found.submodule_search_locations:
        raise SystemExit(f"the build needs {package}: use `pip install .` or `make build`")
    return f"-isystem{Path(found.submodule_search_locations[0], 'include')}"


def compile_flags() -> list[str]:
    return [
        *FLAGS["COMMON_FLAGS"],
        *FLAGS["WARNING_FLAGS"],
        *(["-Werror"] if os.environ.get("ENVPOOL2_WERROR") == "1" else []),
        *["-O3", "-DNDEBUG", "-fPIC", "-pthread", "-I.", f"-I{PACKAGE / 'include'}"],
        *shlex.split(os.environ.get("CXXFLAGS", "")),
    ]


def link_flags() -> list[str]:
    return ["-pthread", *shlex.split(os.environ.get("LDFLAGS", ""))]


def sources_in(*folders: Path) -> list[Path]:
    return [source for folder in folders for source in sorted(folder.rglob("*.cc"))]


def extension_module(output: Path) -> Library:
    python = f"-isystem{sysconfig.get_path('include')}"
    return Library(
        output,
        sources_in(PACKAGE / "bindings", PACKAGE / "ffi", PACKAGE / "core"),
        [*compile_flags(), python, headers_of("pybind11"), headers_of("jaxlib")],
        [*link_flags(), "-Wl,-undefined,dynamic_lookup" if sys.platform == "darwin" else "-ldl"],
    )


def chosen_families() -> list[str]:
    known = sorted(marker.parent.name for marker in PACKAGE.glob("envs/*/__init__.py"))
    chosen = os.environ.get("ENVPOOL2_FAMILIES", "").replace(",", " ").split()
    # "python" names the backend of from_gymnasium, which is always built.
    for name in set(chosen) - {*known, "python"}:
        raise SystemExit(f"ENVPOOL2_FAMILIES names {name!r}; the families are {', '.join(known)}")
    return [name for name in known if name in chosen or not chosen]


def plain_library(folder: Path, package: Path) -> Library:
    output = package / folder / "libbaseline.so"
    return Library(output, sources_in(PACKAGE / folder), compile_flags(), link_flags())


def family_libraries(name: str, package: Path) -> list[Library]:
    """tools/families/<name>.py, if there is one, adapts the plain library to the family."""
    plain = plain_library(Path("envs", name), package)
    if not Path("tools/families", f"{name}.py").exists():
        return [plain]
    return importlib.import_module(f"tools.families.{name}").libraries(plain)


class BuildNative(build_ext):
    def run(self) -> None:
        module = Path(self.get_ext_fullpath("envpool2._core"))
        libraries = [extension_module(module)]
        libraries.append(plain_library(Path("_subprocess"), module.parent))
        for name in chosen_families():
            libraries += family_libraries(name, module.parent)
        build(libraries, Path(self.build_temp))


setup(ext_modules=[Extension("envpool2._core", [])], cmdclass={"build_ext": BuildNative})
