"""Fetches, verifies, unpacks and patches a pinned source distribution.

third_party/<name>/pin.toml holds `package`, `version`, `sha256`, and `paths`: the files and folders
to unpack, relative to the archive's top folder. Its optional `include` names the folder that goes
on the include path. third_party/<name>/*.patch are applied in order.

ENVPOOL2_<NAME>_ARCHIVE names a local copy of the archive, for a build without an index.
ENVPOOL2_ARCHIVE_CACHE names the folder that keeps downloads (default ~/.cache/envpool2).
"""

import hashlib
import io
import os
import sys
import tarfile
import tomllib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from tools.index_settings import index_settings
from tools.unified_diff import PatchError, apply_patch

THIRD_PARTY = Path(__file__).parents[1] / "third_party"


class NotFetchedError(SystemExit):
    """No index gave the archive. The build may go on without the families that need it."""


@dataclass(frozen=True)
class Pin:
    name: str
    package: str
    version: str
    sha256: str
    paths: list[str]
    include: str = "."

    @classmethod
    def read(cls, folder: Path) -> "Pin":
        return cls(folder.name, **tomllib.loads((folder / "pin.toml").read_text()))

    @property
    def variable(self) -> str:
        return f"ENVPOOL2_{self.name.upper()}_ARCHIVE"

    def matches(self, archive: Path) -> bool:
        return archive.is_file() and _sha256(archive) == self.sha256

    def failure(self, cause: str) -> SystemExit:
        return SystemExit(
            f"envpool2 could not get the source distribution of {self.package} {self.version}: "
            f"{cause}\nTo build without an index, set {self.variable} to a copy of that archive "
            f"(SHA-256 {self.sha256}). ENVPOOL2_FAMILIES leaves a family out of the build."
        )


def include_folder(name: str) -> Path:
    return source_folder(name) / Pin.read(THIRD_PARTY / name).include


def source_folder(
    name: str, build_dir: Path = Path("build"), third_party: Path = THIRD_PARTY
) -> Path:
    """The patched sources. A file whose contents stay the same keeps its modification time."""
    pin_file = third_party / name / "pin.toml"
    patches = sorted(pin_file.parent.glob("*.patch"))
    folder = build_dir / "third_party" / name
    record = folder.with_name(f"{name}.inputs")
    inputs = " ".join(_sha256(path) for path in [pin_file, *patches])
    if folder.is_dir() and record.exists() and record.read_text() == inputs:
        return folder

    pin = Pin.read(pin_file.parent)
    files = _unpack(pin, _archive(pin))
    for patch in patches:
        try:
            apply_patch(patch.read_bytes(), files)
        except PatchError as error:
            raise SystemExit(f"{patch} does not apply: {error}") from None
    record.unlink(missing_ok=True)
    _mirror(files, folder)
    record.write_text(inputs)
    return folder


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _cache_folder() -> Path:
    if chosen := os.environ.get("ENVPOOL2_ARCHIVE_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "envpool2")


def _archive(pin: Pin) -> bytes:
    if local := os.environ.get(pin.variable):
        return _verified(pin, Path(local), f"{local}, which {pin.variable} names,")
    cached = _cache_folder() / f"{pin.package}-{pin.version}.tar.gz"
    if pin.matches(cached):
        return cached.read_bytes()
    archive = _download(pin)
    try:
        cached.parent.mkdir(parents=True, exist_ok=True)
        cached.write_bytes(archive)  # A torn write fails the checksum, and is fetched again.
    except OSError as error:
        print(f"not caching {cached.name}: {error}", file=sys.stderr)
    return archive


def _verified(pin: Pin, archive: Path, description: str) -> bytes:
    if not archive.is_file():
        raise pin.failure(f"{description} is not a file")
    if not pin.matches(archive):
        raise pin.failure(f"{description} has the SHA-256 {_sha256(archive)}")
    return archive.read_bytes()


def _download(pin: Pin) -> bytes:
    # Imported here, so that a build from a local archive needs no HTTP client.
    from tools.download import DownloadError, download

    print(f"fetching the sources of {pin.package} {pin.version}", file=sys.stderr, flush=True)
    try:
        return download(
            package=pin.package, version=pin.version, sha256=pin.sha256, settings=index_settings()
        )
    except DownloadError as error:
        raise NotFetchedError(str(pin.failure(str(error)))) from None


def _unpack(pin: Pin, archive: bytes) -> dict[str, bytes]:
    files = {}
    with tarfile.open(fileobj=io.BytesIO(archive)) as members:
        for member in members:
            path = PurePosixPath(*PurePosixPath(member.name).parts[1:])
            wanted = ".." not in path.parts and any(map(path.is_relative_to, pin.paths))
            if wanted and member.isfile() and (contents := members.extractfile(member)):
                files[str(path)] = contents.read()
    for wanted_path in pin.paths:
        if not any(PurePosixPath(path).is_relative_to(wanted_path) for path in files):
            raise SystemExit(f"{pin.package} {pin.version} holds no {wanted_path}")
    return files


def _mirror(files: dict[str, bytes], folder: Path) -> None:
    for path in list(folder.rglob("*")):
        if path.is_file() and path.relative_to(folder).as_posix() not in files:
            path.unlink()
    for name, contents in files.items():
        path = folder / name
        if not path.exists() or path.read_bytes() != contents:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(contents)
