"""Messages for names that were not recognised."""

import difflib
from collections.abc import Collection

_MOST_LISTED = 30


def unknown_name(kind: str, name: object, valid: Collection[str]) -> str:
    by_lowercase = {candidate.lower(): candidate for candidate in valid}
    nearest = difflib.get_close_matches(str(name).lower(), by_lowercase, n=3)
    message = f"unknown {kind} {name!r}."
    if nearest:
        message += f" Did you mean {' or '.join(repr(by_lowercase[near]) for near in nearest)}?"
    if len(valid) <= _MOST_LISTED:
        message += f" Valid: {', '.join(sorted(valid)) or 'none'}."
    return message
