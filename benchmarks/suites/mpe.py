"""Particles, against JaxMARL's rewrite of them in JAX."""

import importlib
from typing import Any

import numpy as np

from benchmarks import drivers
from benchmarks.harness import Bench, ours, reference
from benchmarks.worker import Trial

# With JaxMARL's ids.
_TASKS = {
    "MPE/simple_spread_v4": "MPE_simple_spread_v3",
    "MPE/simple_tag_v4": "MPE_simple_tag_v3",
}
# An episode of 25 steps, and the step in which a pool only resets.
_LENGTH = 26


def _moves(num_envs: int, num_agents: int) -> np.ndarray:
    return np.random.default_rng(0).integers(5, size=(_LENGTH, num_envs, num_agents), dtype="i4")


def pool_scan(task_id: str, num_envs: int) -> Trial:
    """A jitted rollout that keeps observations and rewards. Steps that only reset do not count."""
    import envpool2

    env = envpool2.make_multi_agent(task_id, num_envs=num_envs, seed=0)
    env.reset()
    x = env.xla()

    def body(handle: Any, action: Any) -> Any:
        handle, (obs, reward, *_) = x.step(handle, action)
        return handle, (obs, reward)

    return drivers.rollouts(
        body, x.handle, _moves(num_envs, len(env.agents)), (_LENGTH - 1) * num_envs
    )


def jaxmarl_scan(task_id: str, num_envs: int) -> Trial:
    """The same through JaxMARL's interface, on its own env or on the adapter."""
    import jax

    library = "envpool2.adapters.jaxmarl" if task_id in _TASKS else "jaxmarl"
    env = importlib.import_module(library).make(task_id)
    keys = jax.random.split(jax.random.key(0), (_LENGTH, num_envs))
    actions = dict(
        zip(env.agents, np.moveaxis(_moves(num_envs, env.num_agents), 2, 0), strict=True)
    )

    def body(state: Any, inputs: Any) -> Any:
        obs, state, reward, *_ = jax.vmap(env.step)(inputs[0], state, inputs[1])
        return state, (obs, reward)

    return drivers.rollouts(
        body, jax.vmap(env.reset)(keys[0])[1], (keys, actions), _LENGTH * num_envs
    )


def measure(bench: Bench) -> None:
    if not bench.has("envpool2/envs/mpe"):
        return
    spread, tag = _TASKS
    for task_id, num_envs in [(spread, 256), (spread, 4096), (tag, 4096)]:
        contenders = {
            "envpool2": ours(pool_scan, task_id, num_envs),
            "JaxMARL": reference(jaxmarl_scan, _TASKS[task_id], num_envs),
            "adapter": ours(jaxmarl_scan, task_id, num_envs),
        }
        bench.race(f"{task_id}, {num_envs:,} envs, scan", contenders)
