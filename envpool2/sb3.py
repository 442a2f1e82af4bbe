"""A pool as a Stable-Baselines3 `VecEnv`: another name for `envpool2.adapters.sb3`."""

from envpool2.adapters.sb3 import PoolVecEnv

__all__ = ["PoolVecEnv"]
