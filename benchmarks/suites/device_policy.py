"""Rollouts with a policy on JAX's default device, such as a GPU. They need no peer."""

import os
from typing import Any

import numpy as np

from benchmarks import drivers
from benchmarks.harness import Bench, ours
from benchmarks.worker import Trial

_LENGTH = 200


def policy(obs: Any) -> Any:
    import jax

    first, second = (jax.random.normal(jax.random.key(0), shape) for shape in [(4, 256), (256,)])
    return (jax.numpy.tanh(obs @ first) @ second > 0).astype(np.int32)


def in_one_jit(num_envs: int) -> Trial:
    import jax

    x = drivers.make("envpool2", "CartPole-v1", num_envs=num_envs).xla()
    handle, (obs, _) = x.reset(x.handle)

    def body(_: Any, carry: Any) -> Any:
        handle, (obs, *_) = x.step(carry[0], policy(carry[1]))
        return handle, obs

    rollout = jax.jit(lambda *carry: jax.lax.fori_loop(0, _LENGTH, body, carry))

    def trial() -> int:
        jax.block_until_ready(rollout(handle, obs))
        return _LENGTH * num_envs

    return trial


def from_python(num_envs: int) -> Trial:
    import jax

    env = drivers.make("envpool2", "CartPole-v1", num_envs=num_envs)
    obs, _ = env.reset()
    act = jax.jit(policy)

    def trial() -> int:
        nonlocal obs
        for _ in range(_LENGTH):
            obs, *_ = env.step(act(obs))
        return _LENGTH * num_envs

    return trial


def measure(bench: Bench) -> None:
    # The contenders are processes that share the device.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    import jax

    device = jax.devices()[0].device_kind
    for size in (16, 256, 4096):
        both = {"one jit": ours(in_one_jit, size), "Python loop": ours(from_python, size)}
        bench.race(f"CartPole-v1, {size:,} envs, policy on {device}", both)
