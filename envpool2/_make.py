"""Builds pools."""

from typing import Any

from envpool2._names import unknown_name
from envpool2._spec import PoolSpec
from envpool2._vector_env import PoolEnv

_FACADES = {"gymnasium": PoolEnv, "gym": PoolEnv}


def make(task_id: str, env_type: str = "gymnasium", **options: Any) -> PoolEnv:
    """Makes a pool of envs of one task, as a `gymnasium.vector.VectorEnv`.

    Options, beside the keyword arguments of the task's reference environment:
        num_envs: 1 by default.
        batch_size: if below `num_envs`, `recv` gives the first that many envs to finish.
        num_threads: 0, the default, means the CPUs that this process may use.
        thread_affinity_offset: pins the workers from this CPU on; -1 does not pin.
        seed: for the first reset. An int `s` gives env `i` the seed `s + i`; or one per env.
        autoreset_mode: a `gymnasium.vector.AutoresetMode`, or its value.
        max_episode_steps: the task's by default; -1 for no limit.
        render_mode: "rgb_array" or "human".
        params: values of `param_spec` by name, one for all envs or one for each.
    """
    if env_type not in _FACADES:
        raise ValueError(unknown_name("env_type", env_type, _FACADES))
    return _FACADES[env_type](PoolSpec(task_id, options))


def make_gymnasium(task_id: str, **options: Any) -> PoolEnv:
    """`make` with `env_type="gymnasium"`."""
    return make(task_id, "gymnasium", **options)


def make_gym(task_id: str, **options: Any) -> PoolEnv:
    """`make` with `env_type="gym"`, which is the same as "gymnasium"."""
    return make(task_id, "gym", **options)
