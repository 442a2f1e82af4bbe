"""Stored pickles of pools name `envpool2._pickling.restore`, so that name stays."""

from envpool2._host.pickling import restore

__all__ = ["restore"]
