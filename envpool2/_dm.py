"""Stored pickles of dm_env pools and of their time steps use these names, so they stay."""

from envpool2._host.dm import DmEnv, _Format, _observation_tuple

__all__ = ["DmEnv", "_Format", "_observation_tuple"]
