"""Stored pickles of pools, and states of Python envs, name these functions here, so they stay."""

from envpool2._host.vector_env import restore
from envpool2._subprocess.pickles import known_class
from envpool2._subprocess.pool import restore_python_pool

__all__ = ["known_class", "restore", "restore_python_pool"]
