"""Installs the peers in a venv of their own, since their pins clash with ours."""

import importlib.metadata
import os
import shutil
import subprocess
import sys
from pathlib import Path

# EnvPool's newest release needs Python 3.12, and its xla() a recent JAX.
_PYTHONS = ["python3.12", "python3.13"]
_PEERS = ["envpool==1.2.7", "jax==0.12.1", "flax", "seaborn"]
# It pins an older Gymnasium, and runs well on ours.
_WITHOUT_DEPENDENCIES = ["gymnax==1.1.0"]
# Both sides run on the same versions of these.
_SHARED = ["gymnasium", "ale-py", "mujoco"]


def install(venv: Path) -> Path:
    """Returns the venv's interpreter."""
    python = venv / "bin/python"
    wanted = [*_PEERS, *(f"{name}=={importlib.metadata.version(name)}" for name in _SHARED)]
    record = venv / "installed.txt"
    if not record.exists() or record.read_text().split() != wanted:
        subprocess.run([_recent_python(), "-m", "venv", "--clear", venv], check=True)
        pip = [str(python), "-m", "pip", "install", "--quiet"]
        subprocess.run([*pip, *wanted], check=True)
        subprocess.run([*pip, "--no-deps", *_WITHOUT_DEPENDENCIES], check=True)
        record.write_text("\n".join(wanted))
    return python


def _recent_python() -> str:
    if sys.version_info >= (3, 12):
        return sys.executable
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    for name in _PYTHONS:
        for found in [shutil.which(name), *pyenv.glob(f"versions/*/bin/{name}")]:
            if found and subprocess.run([found, "-V"], capture_output=True).returncode == 0:
                return str(found)
    raise SystemExit(f"the peers need one of {', '.join(_PYTHONS)} on the PATH")
