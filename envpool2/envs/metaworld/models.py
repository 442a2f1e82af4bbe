"""Finds Meta-World's models, and fetches them on first use.

They are in the wheel of metaworld, which cannot be a dependency, since it pins an old MuJoCo. The
wheel is only unpacked: none of its code is installed or run.
"""

import fcntl
import functools
import hashlib
import importlib.metadata
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

VERSION = "3.1.2"
SHA256 = "57bf9ab7e1360777b0f853dafde29d3b39c7e002ee678c125df924be016c3a3a"
_ASSETS = "metaworld/assets"
_LOCAL_COPY = "ENVPOOL2_METAWORLD_ARCHIVE"


class MissingModelsError(ImportError):
    @classmethod
    def because(cls, problem: str) -> "MissingModelsError":
        return cls(
            f"envpool2 could not get Meta-World's models: {problem}\n"
            f"Where there is an index, run\n  pip download --no-deps metaworld=={VERSION}\n"
            f"and set {_LOCAL_COPY} to that wheel. ENVPOOL2_ARCHIVE_CACHE names the folder that "
            "keeps the models."
        )


@functools.cache
def models_folder() -> Path:
    """That of an installed metaworld of the same version, or else one in the user's cache."""
    for package in importlib.metadata.distributions(name="metaworld"):
        installed = Path(str(package.locate_file(_ASSETS)))
        if package.version == VERSION and installed.is_dir():
            return installed.absolute()
    folder = _cache_folder().absolute() / f"metaworld-{VERSION}"
    try:
        if not folder.is_dir():
            _fetch(folder)
    except OSError as error:
        raise MissingModelsError.because(str(error)) from error
    return folder


def _cache_folder() -> Path:
    if chosen := os.environ.get("ENVPOOL2_ARCHIVE_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "envpool2")


def _fetch(folder: Path) -> None:
    """Of several processes, one does the work. The folder appears whole or not at all."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if folder.is_dir():
            return
        with tempfile.TemporaryDirectory(dir=folder.parent) as work:
            wheel = Path(os.environ.get(_LOCAL_COPY) or _download(work))
            if (found := hashlib.sha256(wheel.read_bytes()).hexdigest()) != SHA256:
                raise MissingModelsError.because(
                    f"{wheel.name} has the SHA-256 {found}, and not {SHA256}"
                )
            with zipfile.ZipFile(wheel) as archive:
                names = archive.namelist()
                archive.extractall(work, [name for name in names if name.startswith(_ASSETS)])
            Path(work, _ASSETS).rename(folder)


def _download(folder: str) -> Path:
    """pip knows the user's index, proxy and credentials."""
    print(f"envpool2: fetching the models of metaworld {VERSION}, 37 MB", file=sys.stderr)
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-input", "--no-deps"]
    wanted = ["--only-binary=:all:", f"--dest={folder}", f"metaworld=={VERSION}"]
    done = subprocess.run([*pip, *wanted], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise MissingModelsError.because(f"pip said\n{done.stderr.strip()}")
    return next(Path(folder).glob("*.whl"))
