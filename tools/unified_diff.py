"""Applies unified diffs, so that a build needs neither `patch` nor `git`.

The sources are pinned, so a hunk must match exactly, at the line it names.
"""

import re
from collections import deque

_HUNK_HEADER = re.compile(rb"@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@")


class PatchError(Exception):
    pass


def apply_patch(patch: bytes, files: dict[str, bytes]) -> None:
    """Changes `files`, by path. Paths lose their first part, as with `patch -p1`."""
    lines = deque(_lines(patch))
    found = False
    while lines:
        line = lines.popleft()
        if line.startswith(b"--- ") and lines and lines[0].startswith(b"+++ "):
            _patch_file(_path(line), _path(lines.popleft()), lines, files)
            found = True
        elif _HUNK_HEADER.match(line):
            raise PatchError(f"the hunk before {line.decode().strip()} is longer than it says")
    if not found:
        raise PatchError("it changes no file")


def _lines(text: bytes) -> list[bytes]:
    return re.findall(rb"[^\n]*\n|[^\n]+", text)


def _path(header: bytes) -> str | None:
    name = header[4:].split(b"\t")[0].strip().decode()
    return None if name == "/dev/null" else name.partition("/")[2]


def _patch_file(
    old_path: str | None, new_path: str | None, patch: deque[bytes], files: dict[str, bytes]
) -> None:
    if old_path is not None and old_path not in files:
        raise PatchError(f"there is no {old_path}")
    source = [] if old_path is None else _lines(files.pop(old_path))
    result: list[bytes] = []
    copied = 0
    while patch and (header := _HUNK_HEADER.match(patch[0])):
        patch.popleft()
        old, new = _read_hunk(patch, int(header[2] or 1), int(header[3] or 1))
        start = int(header[1]) - bool(old)
        if start < copied or source[start : start + len(old)] != old:
            raise PatchError(f"{old_path} differs from the hunk for line {int(header[1])}")
        result += source[copied:start] + new
        copied = start + len(old)
    if new_path is not None:
        files[new_path] = b"".join(result + source[copied:])


def _read_hunk(patch: deque[bytes], num_old: int, num_new: int) -> tuple[list[bytes], list[bytes]]:
    old: list[bytes] = []
    new: list[bytes] = []
    while len(old) < num_old or len(new) < num_new:
        if not patch:
            raise PatchError("it ends inside a hunk")
        line = patch.popleft()
        # Editors strip the space of an empty context line.
        mark, text = (b" ", line) if line in (b"\n", b"\r\n") else (line[:1], line[1:])
        if patch and patch[0].startswith(b"\\"):  # "\ No newline at end of file"
            patch.popleft()
            text = text.removesuffix(b"\n")
        if mark not in b" -+":
            raise PatchError(f"a hunk holds the line {line!r}")
        if mark != b"+":
            old.append(text)
        if mark != b"-":
            new.append(text)
    return old, new
