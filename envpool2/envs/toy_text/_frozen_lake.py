"""Converts FrozenLake's options between Gymnasium's form and the library's scalars."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

_REWARDS = [f"reward_schedule[{i}]" for i in range(3)]


def to_native(options: dict[str, Any]) -> dict[str, Any]:
    native = dict(options)
    desc = native.pop("desc", None)
    if native.get("map_name", "") is None:
        del native["map_name"]
        if desc is None:
            from gymnasium.envs.toy_text.frozen_lake import generate_random_map

            desc = generate_random_map()
    if desc is not None:
        native["desc"] = "".join(f"{row}\n" for row in _rows(desc))
    if "reward_schedule" in native:
        native.update(zip(_REWARDS, _rewards(native.pop("reward_schedule")), strict=True))
    return native


def from_native(native: dict[str, Any]) -> dict[str, Any]:
    options = {name: value for name, value in native.items() if name not in _REWARDS}
    options["desc"] = native["desc"].split("\n")[:-1] or None
    options["reward_schedule"] = tuple(native[name] for name in _REWARDS)
    return options


def _rows(desc: Any) -> list[str]:
    if isinstance(desc, str | bytes) or not isinstance(desc, Iterable):
        raise TypeError(f"desc must be a list of rows, such as ['SF', 'HG'], got {desc!r}")
    rows = [_text(row) for row in desc]
    if not rows:
        raise ValueError("desc has no rows")
    for i, row in enumerate(rows):
        if not (row.isascii() and row.isprintable()):
            raise ValueError(f"row {i} of desc must hold printable ASCII letters, got {row!r}")
    return rows


def _text(cells: Any) -> str:
    if isinstance(cells, str):
        return cells
    if isinstance(cells, bytes):
        return cells.decode("latin-1")
    if isinstance(cells, Iterable):
        return "".join(map(_text, cells))
    raise TypeError(f"desc must hold letters, got {cells!r}")


def _rewards(schedule: Any) -> list[float]:
    rewards = list(schedule) if isinstance(schedule, Iterable) else []
    if len(rewards) != len(_REWARDS) or not all(isinstance(each, Real) for each in rewards):
        raise TypeError(
            f"reward_schedule must be three numbers (goal, hole, ice), got {schedule!r}"
        )
    return [float(reward) for reward in rewards]
