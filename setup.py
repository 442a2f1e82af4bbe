"""Builds the extension module and the shared libraries of each family of envs.

docs/internals/building.md describes the build and its environment variables.
"""

import runpy
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py

sys.path.insert(0, str(Path(__file__).parent))
from tools.build_facts import PACKAGE, families, is_benchmark
from tools.libraries import chosen_families, extension_module, family_libraries, was_asked_for
from tools.native_build import build
from tools.source_archive import NotFetchedError

MANIFEST = "tasks.json"


def usable_cpu_count() -> int:
    """The package's own count, which respects a container's quota."""
    return runpy.run_path(str(PACKAGE / "_spec/machine.py"))["usable_cpu_count"]()


class BuildNative(build_ext):
    def run(self) -> None:
        module = Path(self.get_ext_fullpath("envpool2._core"))
        package = PACKAGE if self.inplace else module.parent
        libraries = family_libraries(PACKAGE / "_subprocess", package / "_subprocess")
        manifests = {}
        for folder in chosen_families():
            try:
                built = family_libraries(folder, package / "envs" / folder.name)
            except NotFetchedError as error:
                if was_asked_for(folder):
                    raise
                print(f"warning: leaving out the {folder.name} family. {error}", file=sys.stderr)
                continue
            libraries += built
            manifests[package / "envs" / folder.name / MANIFEST] = built[0]

        # What an earlier build left would be loaded, or packed into the wheel. A build in place
        # leaves alone the families that it was not asked for.
        outputs = {*manifests, *(library.output for library in libraries)}
        for folder in chosen_families() if self.inplace else families():
            target = package / "envs" / folder.name
            for stale in {*target.glob("lib*.so"), *target.glob(MANIFEST)} - outputs:
                stale.unlink()

        jobs = int(self.parallel or usable_cpu_count())
        parts = ", ".join(["the core", *(manifest.parent.name for manifest in manifests)])
        print(f"envpool2: building {parts}, on {jobs} CPUs", flush=True)
        build(
            module=extension_module(package / module.name),
            libraries=libraries,
            manifests=manifests,
            work_dir=Path("build/native"),
            jobs=jobs,
        )


class BuildPython(build_py):
    def build_module(self, module: str, module_file: str, package: str) -> None:
        # A family's benchmark cases need the checkout's `benchmarks`, so no wheel holds them.
        if not is_benchmark(Path(module_file)):
            super().build_module(module, module_file, package)


setup(
    ext_modules=[Extension("envpool2._core", [])],
    cmdclass={"build_ext": BuildNative, "build_py": BuildPython},
)
