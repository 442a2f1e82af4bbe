"""Asks a family's built library for its tasks, and writes them to its tasks.json.

The package reads that file, so that it knows every id without loading a library.
"""

import argparse
import ctypes
import importlib.util
import json
from pathlib import Path
from types import ModuleType


def _load_core(path: Path) -> ModuleType:
    """By its path, since the package's own dependencies are not installed during a build."""
    spec = importlib.util.spec_from_file_location("_core", path)
    if spec is None or spec.loader is None:
        raise SystemExit(f"{path} is not an extension module")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("core", type=Path, help="the extension module")
    parser.add_argument("library", type=Path, help="the family's library")
    parser.add_argument("needed", type=Path, nargs="*", help="shared libraries that it links to")
    parser.add_argument("--output", type=Path, required=True)
    arguments = parser.parse_args()

    for needed in arguments.needed:
        ctypes.CDLL(str(needed.resolve()))
    core = _load_core(arguments.core.resolve())
    tasks: dict[str, dict[str, object]] = {}
    for entry in core.load_family(str(arguments.library.resolve())):
        if entry.id in tasks:
            raise SystemExit(f"{arguments.library} registers the id {entry.id!r} twice")
        tasks[entry.id] = entry.attributes()
    partial = arguments.output.with_suffix(".partial")
    partial.write_text(json.dumps(tasks, indent=1) + "\n")
    partial.replace(arguments.output)


if __name__ == "__main__":
    main()
