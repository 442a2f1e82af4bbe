"""A module for each suite, with `measure(bench)`.

A family's suite is envpool2/envs/<family>/benchmark.py, imported as benchmarks.suites.<family>.
Under that name it loads without envpool2, which the peers' venv lacks, and which is another
checkout's in a comparison. So a suite imports envpool2 only inside the functions that need it.
"""

import importlib.util
import pkgutil
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path

_FAMILY_SUITES = {
    path.parent.name: path
    for path in Path(__file__).parents[2].glob("envpool2/envs/*/benchmark.py")
}
NAMES = sorted([*_FAMILY_SUITES, *(module.name for module in pkgutil.iter_modules(__path__))])


class _FamilySuiteFinder:
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        package, _, family = name.rpartition(".")
        if package != __name__ or family not in _FAMILY_SUITES:
            return None
        return importlib.util.spec_from_file_location(name, _FAMILY_SUITES[family])


sys.meta_path.append(_FamilySuiteFinder())
