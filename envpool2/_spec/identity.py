"""The digests by which a saved state is matched to a pool's options.

They are part of the stored format, so the same options must give the same digests for good.
"""

import hashlib
import json
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Identity:
    """The options that a state depends on, in the order of their declaration."""

    values: dict[str, Any]
    defaults: dict[str, Any]
    # If not, they are only what the task has when it is given no option.
    defaults_are_declared: bool = True

    def digest(self) -> int:
        """Of the options that differ from their defaults, so that a task can gain options."""
        if not self.defaults_are_declared:
            # A default may depend on other options, which a later build of the task would declare.
            return _digest(self.values)
        return _digest({name: self.values[name] for name in self.values if self._is_set(name)})

    def format_1_digests(self) -> list[int]:
        """Format 1 covered all the options that the task had then.

        Which those were is not recorded. Any one stretch of consecutive options that are at their
        defaults may have been added since, so each such stretch is left out in turn.
        """
        names = list(self.values)
        is_set = [self._is_set(name) for name in names]
        digests = [_digest(self.values)]
        for first in range(len(names)):
            kept = dict(self.values)
            for last in range(first, min(first + _MOST_ADDED, len(names))):
                if is_set[last]:
                    break
                del kept[names[last]]
                digests.append(_digest(kept))
        return digests

    def _is_set(self, name: str) -> bool:
        return name not in self.defaults or _text(self.values[name]) != _text(self.defaults[name])


# Bounds the work for a task with very many options.
_MOST_ADDED = 32
_text = json.JSONEncoder(sort_keys=True, default=lambda data: {"bytes": data.hex()}).encode


def _digest(options: dict[str, Any]) -> int:
    return int.from_bytes(hashlib.sha256(_text(options).encode()).digest()[:8], "little")
