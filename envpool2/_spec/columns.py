"""The arrays that a reset or a step gives, as the core lists them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from envpool2 import _core
from envpool2._spec.fields import Field


@dataclass(frozen=True)
class Column:
    # "obs", "reward", "terminated", "truncated", "info", "final_obs" or "final_info".
    part: str
    field: Field

    @property
    def is_final(self) -> bool:
        return self.part in ("final_obs", "final_info")


def columns_of(
    task: _core.Task, autoreset: _core.Autoreset, on_error: _core.OnError
) -> list[Column]:
    described = task.result_columns(autoreset, on_error)
    return [Column(part.name, Field(*field)) for part, field in described]


def stored_names(columns: Sequence[Column]) -> list[str]:
    """What pickles call the columns. A task's info may repeat a key of the pool's own."""
    names: list[str] = []
    for column in columns:
        name = f"{column.part}/{column.field.path}"
        names.append(f"task's {name}" if name in names else name)
    return names


def by_part(columns: Sequence[Column], arrays: Sequence[Any]) -> dict[str, dict[str, Any]]:
    """The arrays of these columns, by their part and then by their path."""
    parts: dict[str, dict[str, Any]] = {}
    for column, array in zip(columns, arrays, strict=True):
        parts.setdefault(column.part, {})[column.field.path] = array
    return parts
