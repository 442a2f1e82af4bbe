"""MuJoCo Playground's envs through envpool2.adapters.mjx, against the same envs on MJX."""

import contextlib
import os
import tempfile
import time
from typing import Any

from benchmarks import playground
from benchmarks.harness import Bench, ours, reference
from benchmarks.worker import Trial

_ENVS = 512
# A call first copies all of MJX's Data, which costs as much as three of CheetahRun's steps.
_LENGTH = 50


def compiled_rollout(name: str, engine: str | None) -> tuple[Any, Any, Any, float]:
    """The rollout, its first state and actions, and the CPU-seconds to trace and compile it.

    With no engine, the physics is MJX's own.
    """
    import jax

    from envpool2.adapters import mjx as fast

    env = playground.load(name)
    keys = jax.random.split(jax.random.key(0), _ENVS)
    actions = jax.random.uniform(keys[0], (_LENGTH, _ENVS, env.action_size), minval=-1)
    # All contenders start from the same states.
    with fast.installed():
        state = jax.jit(jax.vmap(env.reset))(keys)

    def body(state: Any, action: Any) -> Any:
        state = jax.vmap(env.step)(state, action)
        return state, (state.obs, state.reward)

    start = time.process_time()
    with fast.installed(engine=engine) if engine else contextlib.nullcontext():
        rollout = jax.jit(lambda *inputs: jax.lax.scan(body, *inputs)).lower(state, actions)
    return rollout.compile(), state, actions, time.process_time() - start


def scan(name: str, engine: str | None) -> Trial:
    import jax

    rollout, state, actions, _ = compiled_rollout(name, engine)

    def trial() -> int:
        jax.block_until_ready(rollout(state, actions))
        return _LENGTH * _ENVS

    return trial


def seconds_to_compile(name: str, engine: str | None) -> float:
    """The SIMD engine's kernel counts too, so its cache starts empty."""
    with tempfile.TemporaryDirectory() as os.environ["ENVPOOL2_KERNEL_CACHE"]:
        return compiled_rollout(name, engine)[-1]


def measure(bench: Bench) -> None:
    if not bench.has("envpool2/adapters/mjx"):
        return
    for name in ("CheetahRun", playground.GO1):
        rates, compiles = (
            {
                "SIMD": ours(function, name, "simd"),
                "libmujoco": ours(function, name, "mujoco"),
                "MJX": reference(function, name, None),
            }
            for function in (scan, seconds_to_compile)
        )
        bench.race(f"Playground's {name}, {_ENVS} envs in scan", rates)
        slowest_first = dict(reversed(compiles.items()))
        bench.probe(f"Playground's {name}, CPU time to compile", "s", slowest_first, rounds=3)
