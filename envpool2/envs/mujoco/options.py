"""Converts the values that Gymnasium takes and a native option cannot hold."""

import contextlib
import operator
from collections.abc import Mapping
from typing import Any

import numpy as np


def to_native(given: dict[str, Any]) -> dict[str, Any]:
    """A value that does not convert stays as it is, for the task to refuse."""
    native = dict(given)
    for name, value in given.items():
        with contextlib.suppress(TypeError, ValueError):
            if name.endswith("_range"):
                native[name] = np.asarray(value).astype(np.float64, casting="same_kind")
            elif name == "default_camera_config" and isinstance(value, Mapping):
                native[name] = {key: _without_enum(item) for key, item in value.items()}
            elif name == "visual_options" and isinstance(value, Mapping):
                # Its keys are mjtVisFlag, and those of a native dict are strings.
                native[name] = {str(operator.index(flag)): on for flag, on in value.items()}
    return native


def from_native(options: dict[str, Any]) -> dict[str, Any]:
    flags = options["visual_options"]
    if not isinstance(flags, dict):
        return options
    by_number = {int(flag) if flag.isdecimal() else flag: on for flag, on in flags.items()}
    return options | {"visual_options": by_number}


def _without_enum(value: Any) -> Any:
    """MuJoCo's enums, such as a camera's type, are not ints."""
    return value.value if hasattr(type(value), "__members__") else value
