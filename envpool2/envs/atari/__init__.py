"""The Atari 2600 games. Their library holds parts of ALE, and so is under the GPL-2.0."""

import importlib.util
import os
import re
from pathlib import Path
from typing import Any

from envpool2 import _core
from envpool2._spec.extras import install_command
from envpool2._spec.family import Family

_OLD_ID = re.compile(r"(?P<game>\w+?)(?P<ram>-ram)?NoFrameskip-v(?P<version>[04])")


def rom_path(game: str) -> Path:
    """Found without importing ale_py, which would load a second emulator."""
    if folder := os.environ.get("ALE_ROMS_DIR"):
        return Path(folder, f"{game}.bin")
    package = importlib.util.find_spec("ale_py")
    if package is None or package.origin is None:
        raise ImportError(f"the Atari games need the ROMs in ale-py: {install_command('atari')}")
    return Path(package.origin).parent / "roms" / f"{game}.bin"


def _installed_rom(folder: Any, game: str) -> Path:
    """Looks where PettingZoo does."""
    if not isinstance(folder, str):
        raise TypeError(f"auto_rom_install_path must be a string or a path, got {folder!r}")
    places = [Path(folder, inner, f"{game}.bin") for inner in ("", "roms", f"ROM/{game}")]
    return next(filter(Path.exists, places), places[0])


class _Atari(Family):
    def __init__(self, folder: Path, pads_actions: bool = False) -> None:
        super().__init__(folder)
        self._pads_actions = pads_actions

    def configure(self, task_id: str, options: dict[str, Any]) -> tuple[_core.Task, dict[str, Any]]:
        game = self.attributes(task_id)["game"]
        internal: dict[str, Any]
        if task_id in self.multi_agent_ids():
            folder = options.get("auto_rom_install_path")
            path = rom_path(game) if folder is None else _installed_rom(folder, game)
            internal = {"rom_path": str(path)}
        else:
            internal = {"rom_path": str(rom_path(game)), "pads_actions": self._pads_actions}
        return super().configure(task_id, options | internal)

    def for_lists(self) -> Family:
        return _FOR_LISTS

    def advice(self, task_id: str) -> str | None:
        old = _OLD_ID.fullmatch(task_id)
        if old is None or f"ALE/{old['game']}-v5" not in self.task_ids():
            return None
        new_id = f"{old['game']}-v5"
        sticky = f"repeat_action_probability={0.25 if old['version'] == '0' else 0.0}"
        bare = f"{sticky}, frameskip=1, noop_max=0, use_fire_reset=False, reward_clipping=False"
        if old["ram"]:
            return f'Use envpool2.make("ALE/{new_id}", {bare}, obs_type="ram").'
        rows = self._screen_rows(f"ALE/{new_id}")
        return (
            "For that id under the usual wrappers (no-ops, 4 frames a step, 84x84 grey, a stack of "
            f'4), use envpool2.make("{new_id}", {sticky}), and to train add episodic_life=True '
            "and reward_clip=True. For the bare game, frame by frame, use "
            f'envpool2.make("ALE/{new_id}", {bare}, stack_num=1, grayscale=False, '
            f"img_height={rows}, img_width=160)."
        )

    def _screen_rows(self, task_id: str) -> int:
        task, _ = self.configure(task_id, {})
        shapes = {path: shape for (path, _, shape, *_), *_ in task.state_fields()}
        return int(shapes["screens/#0/pixels"][0])

    def cure_for_spaces(self, role: str, options: list[dict[str, Any]]) -> str | None:
        if role == "action" and not all(each["full_action_space"] for each in options):
            return "Pass full_action_space=True, which gives every game 18 actions."
        return None


FAMILY = _Atari(Path(__file__).parent)
_FOR_LISTS = _Atari(FAMILY.folder, pads_actions=True)
