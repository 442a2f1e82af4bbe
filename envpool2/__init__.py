"""A multithreaded pool of RL environments whose rollouts run inside jitted JAX loops."""

from envpool2._make import make, make_gym, make_gymnasium
from envpool2._registry import list_all_envs
from envpool2._spec import make_spec

__all__ = ["list_all_envs", "make", "make_gym", "make_gymnasium", "make_spec"]
