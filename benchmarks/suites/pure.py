"""Pure envs, against a handle in the same autoreset mode and against envs written in JAX."""

import importlib
import itertools
from typing import Any

import numpy as np

from benchmarks import drivers
from benchmarks.harness import Bench, ours, peer
from benchmarks.worker import Trial

_MODE = {"autoreset_mode": "SameStep"}
_CALLS = 16


def scan(task_id: str, num_envs: int, length: int, **options: Any) -> Trial:
    """Keeps what `drivers.scan` keeps."""
    import envpool2

    env = envpool2.make_pure(task_id, **options)
    state, _ = env.reset(seed=np.arange(num_envs))
    actions = drivers.random_actions(env, length, num_envs)

    def body(state: Any, action: Any) -> Any:
        state, (obs, reward, *_) = env.step(state, action)
        return state, (obs, reward)

    return drivers.rollouts(body, state, actions, length * num_envs)


def jitted_step(task_id: str, num_envs: int) -> Trial:
    import jax

    import envpool2

    env = envpool2.make_pure(task_id)
    state, _ = env.reset(seed=np.arange(num_envs))
    step = jax.jit(env.step)
    actions = itertools.cycle(list(jax.device_put(drivers.random_actions(env, 64, num_envs))))

    def trial() -> int:
        nonlocal state
        for action in itertools.islice(actions, _CALLS):
            state, (obs, *_) = step(state, action)
            obs.block_until_ready()
        return _CALLS * num_envs

    return trial


def xland_scan(task_id: str, num_envs: int, length: int) -> Trial:
    """XLand-MiniGrid's port of a MiniGrid task, with its own same-step autoreset."""
    import jax
    import xminigrid
    from xminigrid.wrappers import GymAutoResetWrapper

    bare, params = xminigrid.make(task_id.removesuffix("-v0"))
    env = GymAutoResetWrapper(bare)
    keys = jax.random.split(jax.random.key(0), num_envs)
    step = jax.jit(jax.vmap(env.reset, (None, 0)))(params, keys)
    shape = length, num_envs
    actions = jax.random.randint(jax.random.key(1), shape, 0, env.num_actions(params))

    def body(step: Any, action: Any) -> Any:
        step = jax.vmap(env.step, (None, 0, 0))(params, step, action)
        return step, (step.observation, step.reward)

    return drivers.rollouts(body, step, actions, length * num_envs)


def measure(bench: Bench) -> None:
    if not bench.has("envpool2/_pure/env.py"):
        return
    gymnax_scan = importlib.import_module("benchmarks.suites.classic_control").gymnax_scan

    door_key = "MiniGrid-DoorKey-8x8-v0"
    rivals = {
        "CartPole-v1": {"gymnax": peer(gymnax_scan, "CartPole-v1", 4096)},
        door_key: {"XLand-MiniGrid": peer(xland_scan, door_key, 256, 128)},
    }
    cases: list[tuple[str, int, int, dict[str, Any]]] = [
        ("CartPole-v1", 4096, 128, {}),
        (door_key, 256, 128, {}),
        ("ALE/Pong-v5", 16, 32, {}),
        ("Hopper-v5", 32, 32, {}),
        ("HalfCheetah-v5", 512, 16, {"engine": "simd"}),
    ]
    for task_id, num_envs, length, options in cases:
        options |= _MODE
        contenders = {
            "pure": ours(scan, task_id, num_envs, length, **options),
            "handle": ours(drivers.scan, "envpool2", task_id, num_envs, length=length, **options),
        }
        title = f"{task_id}, {num_envs:,} envs, pure scan"
        bench.race(title, contenders | rivals.get(task_id, {}))

    from_python = {
        "pure": ours(jitted_step, "CartPole-v1", 16),
        "handle": ours(drivers.jitted_step, "envpool2", "CartPole-v1", 16, **_MODE),
    }
    bench.race("CartPole-v1, 16 envs, pure jit(step)", from_python)
