"""`envpool2 bench`: tries pool settings on this machine."""

import itertools
import time
from collections.abc import Callable
from typing import Any

import envpool2
from envpool2._cli.progress import with_progress
from envpool2._make import make_either_kind
from envpool2._spec import machine
from envpool2._spec.arguments import is_integer

_SIZES = (4, 16, 64, 256, 1024, 4096, 16384)
_LONGEST_STEP_SECONDS = 0.03
# A larger or more threaded pool must gain this much to count as better.
_MARGIN = 1.03
_ACTION_BATCHES = 16


def bench(task_id: str, options: dict[str, Any], seconds: float) -> None:
    options = {
        name: options[name] for name in options if (name, options[name]) != ("batch_size", None)
    }
    for name in {"num_envs", "batch_size", "num_threads"} & options.keys():
        if not is_integer(options[name]):
            raise TypeError(f"{name} must be an integer, got {options[name]!r}")
    settings = _settings_to_try(task_id, options)
    speeds = [_host_speed(task_id, options | each, seconds) for each in with_progress(settings)]
    print(*(f"{name:>12}" for name in (*settings[0], "steps/s")))
    best = 0
    for i, (each, speed) in enumerate(zip(settings, speeds, strict=True)):
        print(*(f"{value:12,.0f}" for value in (*each.values(), speed)))
        if speed > _MARGIN * speeds[best]:
            best = i
    chosen = ", ".join(f"{name}={value}" for name, value in settings[best].items())
    print(f"best: {chosen}, at {speeds[best]:,.0f} steps/s from Python")
    sync = options | settings[best] | {"batch_size": None}
    print(f"that many envs inside jit: {_scan_speed(task_id, sync, seconds):,.0f} steps/s")


def _settings_to_try(task_id: str, options: dict[str, Any]) -> list[dict[str, int]]:
    """What `options` gives is kept."""
    if "num_envs" in options:
        sizes = [options["num_envs"]]
    else:
        alone = _host_speed(task_id, options | {"num_envs": 16, "batch_size": None}, 0.05)
        least = options.get("batch_size") or 1
        fitting = [size for size in _SIZES if size >= least] or [least]
        sizes = [size for size in fitting if size / alone < _LONGEST_STEP_SECONDS] or fitting[:1]
    cpus = machine.usable_cpu_count()
    threads = [options["num_threads"]] if "num_threads" in options else {1, -(-cpus // 2), cpus}
    return [
        {"num_envs": size, "batch_size": batch, "num_threads": count}
        for size, count in itertools.product(sizes, sorted(threads))
        for batch in ([options["batch_size"]] if "batch_size" in options else _batches(size))
    ]


def _batches(num_envs: int) -> list[int]:
    return [num_envs, num_envs // 2] if num_envs > 1 else [num_envs]


def _random_actions(task_id: str, options: dict[str, Any], rows: int) -> list[Any]:
    sizes = {"num_envs": rows, "batch_size": None, "seed": None, "params": None}
    space = envpool2.make_spec(task_id, **options | sizes).action_space
    space.seed(0)
    return [space.sample() for _ in range(_ACTION_BATCHES)]


def _calls_per_second(call: Callable[[], Any], seconds: float) -> float:
    call()
    calls, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds or calls == 0:
        call()
        calls += 1
    return calls / elapsed


def _host_speed(task_id: str, options: dict[str, Any], seconds: float) -> float:
    with make_either_kind(task_id, **options) as env:
        actions = itertools.cycle(_random_actions(task_id, options, env.batch_size))
        env.async_reset()
        env.recv()
        return env.batch_size * _calls_per_second(lambda: env.step(next(actions)), seconds)


def _scan_speed(task_id: str, options: dict[str, Any], seconds: float) -> float:
    import jax

    with make_either_kind(task_id, **options) as env:
        env.reset()
        x = env.xla()
        batches = _random_actions(task_id, options, env.num_envs)
        actions = jax.tree.map(lambda *leaves: jax.numpy.stack(leaves), *batches)
        rollout = jax.jit(lambda actions: jax.lax.scan(x.step, x.handle, actions)[1][:2])
        rate = _calls_per_second(lambda: jax.block_until_ready(rollout(actions)), seconds)
        return len(batches) * env.num_envs * rate
