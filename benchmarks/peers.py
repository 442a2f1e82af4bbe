"""Installs the peers in a venv of their own, since their pins clash with ours."""

import importlib.metadata
import subprocess
from pathlib import Path

from tools import newer_python

# EnvPool's xla() fails on an older JAX than it was built with.
_PEERS = ["envpool==1.2.7", "jax==0.12.1", "flax", "seaborn", "xminigrid==0.9.3"]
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
        subprocess.run([newer_python.find(), "-m", "venv", "--clear", venv], check=True)
        pip = [str(python), "-m", "pip", "install", "--quiet"]
        subprocess.run([*pip, *wanted], check=True)
        subprocess.run([*pip, "--no-deps", *_WITHOUT_DEPENDENCIES], check=True)
        record.write_text("\n".join(wanted))
    return python
