"""Finds a Python of 3.12 or later, which the newest JAX and EnvPool need."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

_NAMES = ["python3.12", "python3.13", "python3.14"]


def find() -> str:
    if sys.version_info >= (3, 12):
        return sys.executable
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    for name in _NAMES:
        for found in [shutil.which(name), *pyenv.glob(f"versions/*/bin/{name}")]:
            if found and subprocess.run([found, "-V"], capture_output=True).returncode == 0:
                return str(found)
    raise SystemExit(f"this needs one of {', '.join(_NAMES)} on the PATH")


if __name__ == "__main__":
    print(find())
