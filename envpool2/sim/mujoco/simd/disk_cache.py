"""Keeps compiled kernels between processes. Losing or damaging the folder only costs time."""

import contextlib
import hashlib
import os
import tempfile
from pathlib import Path

_DIGEST_BYTES = hashlib.sha256().digest_size


def read(key: str) -> bytes | None:
    try:
        with _path(key).open("rb") as file:
            # The content will be run, so it must be this user's own.
            if os.fstat(file.fileno()).st_uid != os.getuid():
                return None
            digest, content = file.read(_DIGEST_BYTES), file.read()
    except (OSError, RuntimeError):
        return None
    return content if digest == _digest(key, content) else None


def write(key: str, content: bytes) -> None:
    """A file appears whole or not at all, so that any number of processes may write at once."""
    with contextlib.suppress(OSError, RuntimeError):
        path = _path(key)
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder) / key
            draft.write_bytes(_digest(key, content) + content)
            draft.replace(path)


def _digest(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).digest()


def _path(key: str) -> Path:
    """Raises RuntimeError if it needs the home folder and there is none."""
    if folder := os.environ.get("ENVPOOL2_KERNEL_CACHE"):
        return Path(folder) / key
    return (
        Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "envpool2/kernels" / key
    )
