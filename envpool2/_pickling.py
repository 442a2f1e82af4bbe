"""Stored pickles of pools name `envpool2._pickling.restore`, so that name stays."""

from envpool2._host.vector_env import restore

__all__ = ["restore"]
