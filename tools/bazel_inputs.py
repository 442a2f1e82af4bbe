"""Prints, as JSON, what Bazel takes from the Python build: build facts, headers and libraries."""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tools import libraries
from tools.build_facts import facts_of, families, simulators


def _files(include_folders: Sequence[Path], linked_files: Sequence[Path] = ()) -> dict[str, Any]:
    return {
        "include_folders": [str(path.resolve()) for path in include_folders],
        "linked_files": [str(path.absolute()) for path in linked_files],
    }


def main() -> None:
    facts = {folder: facts_of(folder) for folder in (*families(), *simulators())}
    files = {
        f"{folder.parent.name}/{folder.name}": _files(
            libraries.include_folders(each), libraries.linked_files(each)
        )
        for folder, each in facts.items()
    }
    files["bindings/python"] = _files(libraries.python_headers())
    files["ffi/xla"] = _files(libraries.xla_headers())
    inputs = {
        "families": {folder.name: dataclasses.asdict(facts[folder]) for folder in families()},
        "simulators": {folder.name: dataclasses.asdict(facts[folder]) for folder in simulators()},
        "files": files,
    }
    print(json.dumps(inputs))


if __name__ == "__main__":
    main()
