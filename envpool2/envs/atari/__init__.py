"""The Atari 2600 games. Their library holds parts of ALE, and so is under the GPL-2.0."""

import importlib.util
import os
from pathlib import Path
from typing import Any

from envpool2 import _core
from envpool2._spec.family import Family


def rom_path(game: str) -> Path:
    """Found without importing ale_py, which would load a second emulator."""
    if folder := os.environ.get("ALE_ROMS_DIR"):
        return Path(folder, f"{game}.bin")
    package = importlib.util.find_spec("ale_py")
    if package is None or package.origin is None:
        raise ImportError('the Atari games need the ROMs in ale-py: pip install ".[atari]"')
    return Path(package.origin).parent / "roms" / f"{game}.bin"


class _Atari(Family):
    def configure(self, task_id: str, options: dict[str, Any]) -> tuple[_core.Task, dict[str, Any]]:
        path = rom_path(self.attributes(task_id)["game"])
        return super().configure(task_id, options | {"rom_path": str(path)})


FAMILY = _Atari(Path(__file__).parent)
