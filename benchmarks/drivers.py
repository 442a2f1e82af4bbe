"""The ways to drive a pool, written once for envpool2 and for EnvPool.

`library` is the module's name. Imports are late, since no venv has every library.
"""

import importlib
import itertools
import os
import time
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.worker import Trial

_HOST_STEPS = 16
_SEVERAL_AGENTS = ("MaMuJoCo/", "PettingZoo/")


def make(library: str, task_id: str | list[str], **options: Any) -> Any:
    module = importlib.import_module(library)
    if isinstance(task_id, str) and task_id.startswith(_SEVERAL_AGENTS):
        return module.make_multi_agent(task_id, seed=0, **options)
    return module.make(task_id, "gymnasium", seed=0, **options)


def random_actions(env: Any, steps: int, rows: int) -> np.ndarray:
    space = getattr(env, "single_action_space", None) or env.action_space
    generator = np.random.default_rng(0)
    if hasattr(space, "n"):
        return generator.integers(space.n, size=(steps, rows), dtype=np.int32)
    if hasattr(space, "nvec"):
        return generator.integers(space.nvec, size=(steps, rows, *space.shape), dtype=np.int32)
    return generator.uniform(space.low, space.high, (steps, rows, *space.shape)).astype(space.dtype)


def scan_length(num_envs: int) -> int:
    """Long enough to hide the dispatch, and no longer than users can keep."""
    return int(np.clip(2**19 // num_envs, 16, 1024))


def step_on_host(env: Any, num_envs: int) -> Trial:
    """For any vector env."""
    actions = itertools.cycle(list(random_actions(env, scan_length(num_envs), num_envs)))
    env.reset()

    def trial() -> int:
        step = env.step
        for action in itertools.islice(actions, _HOST_STEPS):
            step(action)
        return _HOST_STEPS * num_envs

    return trial


def host(library: str, task_id: str, num_envs: int, **options: Any) -> Trial:
    return step_on_host(make(library, task_id, num_envs=num_envs, **options), num_envs)


def asynchronous(
    library: str, task_id: str, num_envs: int, batch_size: int, **options: Any
) -> Trial:
    env = make(library, task_id, num_envs=num_envs, batch_size=batch_size, **options)
    actions = itertools.cycle(list(random_actions(env, scan_length(batch_size), batch_size)))
    env.async_reset()

    def trial() -> int:
        for action in itertools.islice(actions, _HOST_STEPS):
            env.send(action, env.recv()[-1]["env_id"])
        return _HOST_STEPS * batch_size

    return trial


def jitted_step(library: str, task_id: str, num_envs: int, **options: Any) -> Trial:
    """`jit(step)`, called from Python."""
    import jax

    env = make(library, task_id, num_envs=num_envs, **options)
    env.reset()
    handle, _, _, step = env.xla()
    step = jax.jit(step)
    actions = itertools.cycle(list(jax.device_put(random_actions(env, 64, num_envs))))

    def trial() -> int:
        nonlocal handle
        for action in itertools.islice(actions, _HOST_STEPS):
            handle, _ = step(handle, action)
            handle.block_until_ready()
        return _HOST_STEPS * num_envs

    trial.env = env  # type: ignore[attr-defined]  # EnvPool's functions do not keep it alive.
    return trial


def rollouts(body: Any, carry: Any, inputs: Any, steps: int) -> Trial:
    """Each trial is one jitted scan, which counts as `steps` and goes on from the last."""
    import jax

    rollout = jax.jit(lambda carry, inputs: jax.lax.scan(body, carry, inputs))
    inputs = jax.device_put(inputs)

    def trial() -> int:
        nonlocal carry
        carry, _ = jax.block_until_ready(rollout(carry, inputs))
        return steps

    return trial


def scan(
    library: str,
    task_id: str,
    num_envs: int,
    *,
    length: int | None = None,
    x64: bool = False,
    keeps_obs: bool = True,
    **options: Any,
) -> Trial:
    """A jitted rollout that keeps rewards, and observations if asked. The pool writes both."""
    import jax

    jax.config.update("jax_enable_x64", x64)
    env = make(library, task_id, num_envs=num_envs, **options)
    env.reset()
    handle, _, _, step = env.xla()
    actions = random_actions(env, length or scan_length(num_envs), num_envs)

    def body(handle: Any, action: Any) -> Any:
        handle, (obs, reward, *_) = step(handle, action)
        return handle, (obs, reward) if keeps_obs else reward

    trial = rollouts(body, handle, actions, len(actions) * num_envs)
    trial.env = env  # type: ignore[attr-defined]
    return trial


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def pool_megabytes(library: str, task_id: str, num_envs: int, **options: Any) -> float:
    """What a pool adds to the process, after a reset and while the caller holds two steps."""
    actions = random_actions(make(library, task_id, num_envs=1, **options), 3, num_envs)
    before = resident_megabytes()
    env = make(library, task_id, num_envs=num_envs, **options)
    results = env.reset()
    for action in actions:
        results = env.step(action)
    assert results
    return resident_megabytes() - before


def start_seconds(library: str, task_id: str, num_envs: int, **options: Any) -> float:
    """The time to make and reset a pool, after the library's import."""
    importlib.import_module(library)
    start = time.perf_counter()
    env = make(library, task_id, num_envs=num_envs, **options)
    env.reset()
    return time.perf_counter() - start
