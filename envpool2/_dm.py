"""Stored pickles of dm_env pools and of their time steps use these names, so they stay."""

from envpool2._host.dm import DmEnv, TimeStepFormat, empty_dm_env, observation_tuple

__all__ = ["DmEnv", "empty_dm_env", "observation_tuple"]

# As version 0.1.0 spelt them.
_Format = TimeStepFormat
_observation_tuple = observation_tuple
