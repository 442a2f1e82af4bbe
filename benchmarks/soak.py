"""Runs pools for a long time, and fails if the process grows: python -m benchmarks.soak"""

import gc
import os
import time
from collections.abc import Callable

import jax
import numpy as np
from absl import app, flags

import envpool2
from benchmarks.drivers import resident_megabytes

_STEPS = flags.DEFINE_integer("steps", 100_000_000, "Env steps, over all three paths.")
_CYCLES = flags.DEFINE_integer("cycles", 1000, "Pools to make and close.")
_REPORTS = 5
_ALLOWED_MEGABYTES = 10
_NUM_ENVS, _LENGTH = 256, 32
_TASK = "CartPole-v1"


def mixed_steps() -> Callable[[], int]:
    """Each call makes a pool of its own, and also goes on with two that last."""
    actions = np.random.default_rng(0).integers(2, size=(_LENGTH, _NUM_ENVS), dtype=np.int32)
    sync = envpool2.make(_TASK, num_envs=_NUM_ENVS, num_threads=3)
    queued = envpool2.make(_TASK, num_envs=2 * _NUM_ENVS, batch_size=_NUM_ENVS, num_threads=3)
    x = sync.xla()
    rollout = jax.jit(lambda handle: jax.lax.scan(x.step, handle, actions)[1])
    sync.reset()
    queued.async_reset()
    repeats = -(-_STEPS.value // (_CYCLES.value * 3 * actions.size))

    def cycle() -> int:
        for _ in range(repeats):
            for action in actions:
                sync.step(action)
                queued.send(action, queued.recv()[4]["env_id"])
            jax.block_until_ready(rollout(x.handle))
        with envpool2.make(_TASK, num_envs=_NUM_ENVS, num_threads=3) as env:
            env.reset()
            jax.block_until_ready(rollout(env.xla().handle))
            env.async_reset()
        return (3 * repeats + 1) * actions.size

    return cycle


def usage() -> tuple[float, int, int]:
    gc.collect()
    time.sleep(0.3)  # Dropped pools end in the background.
    threads, descriptors = (len(os.listdir(f"/proc/self/{each}")) for each in ("task", "fd"))
    return resident_megabytes(), threads, descriptors


def main(_: list[str]) -> None:
    cycle = mixed_steps()
    for _turn in range(50):  # Fills the caches of JAX and of the allocator.
        cycle()
    first = last = usage()
    print("| Env steps | Pools made | Resident MB | Threads | Descriptors |\n|---|---|---|---|---|")
    steps = 0
    for made in range(_CYCLES.value + 1):
        steps += cycle() if made else 0
        if made % max(1, _CYCLES.value // _REPORTS) == 0 or made == _CYCLES.value:
            last = usage()
            print(f"| {steps:,} | {made:,} | {last[0]:.1f} | {last[1]} | {last[2]} |", flush=True)
    if last[0] > first[0] + _ALLOWED_MEGABYTES or last[1:] != first[1:]:
        raise SystemExit(f"the process grew from {first} to {last}")


if __name__ == "__main__":
    app.run(main)
