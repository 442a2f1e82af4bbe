"""Contenders for the two families on MuJoCo. Imports are late, as in `drivers`."""

import ctypes
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import drivers
from benchmarks.harness import Bench, Result, ours, peer, reference
from benchmarks.worker import Trial

NUM_ENVS = 32
_WARM_UP_STEPS = 50

# task id -> the reference's model, and how many physics steps an env step takes
ModelOf = Callable[[str], tuple[Any, int]]


def under_way(
    task_id: str, length: int, num_envs: int = NUM_ENVS, **options: Any
) -> tuple[Any, np.ndarray]:
    """A pool whose bodies have met the ground, and its next actions."""
    env = drivers.make("envpool2", task_id, num_envs=num_envs, **options)
    actions = drivers.random_actions(env, _WARM_UP_STEPS + length, num_envs)
    env.reset()
    for action in actions[:_WARM_UP_STEPS]:
        env.step(action)
    return env, actions[_WARM_UP_STEPS:].astype(np.float32)


def replayed_scan(task_id: str, length: int, **options: Any) -> Trial:
    """The same stretch of the same trajectories every time, as in `bare_loop`."""
    import jax

    env, actions = under_way(task_id, length, **options)
    x = env.xla()

    def body(handle: Any, action: Any) -> Any:
        handle, (obs, reward, *_) = x.step(handle, action)
        return handle, (obs, reward)

    @jax.jit
    def rollout(handle: Any, start: Any, actions: Any) -> Any:
        return jax.lax.scan(body, x.set_state(handle, start)[0], actions)

    inputs = jax.device_put((x.handle, env.get_state(), actions))

    def trial() -> int:
        jax.block_until_ready(rollout(*inputs))
        return length * NUM_ENVS

    return trial


def _compile_bare_loop() -> Any:
    import mujoco

    from tools.libraries import compiler

    wheel = Path(mujoco.__file__).parent
    source = Path(__file__).with_name("mujoco_bare.cc")
    flags = ["-std=c++17", "-O3", "-shared", "-fPIC", "-pthread", f"-I{wheel / 'include'}"]
    with tempfile.TemporaryDirectory() as folder:
        output = f"{folder}/bare.so"
        subprocess.run(
            [*compiler(), *flags, source, *wheel.glob("libmujoco.*"), "-o", output], check=True
        )
        return ctypes.CDLL(output).replay


def bare_loop(
    task_id: str,
    length: int,
    model_of: ModelOf,
    generator_bytes: int,
    num_envs: int = NUM_ENVS,
    data_per_env: bool | None = None,
) -> Trial:
    """mj_step from the states that the pool passes through. `data_per_env` means one thread."""
    model, substeps = model_of(task_id)
    env, actions = under_way(task_id, length, num_envs)
    states, stepped = [], []
    for action in actions:
        states.append(physics_states(env, model, generator_bytes))
        stepped.append(env.step(action)[-1]["elapsed_step"] > 0)
    env.close()
    return replay(model, substeps, [states, actions.astype(np.float64), stepped], data_per_env)


def physics_states(env: Any, model: Any, generator_bytes: int) -> np.ndarray:
    """The bytes of each env's saved state that mj_setState takes."""
    first = 48 + sum(values[0].nbytes for values in env.get_params().values()) + generator_bytes
    return env.get_state()[:, first : first + 8 * (1 + model.nq + 2 * model.nv + model.na)]


def replay(model: Any, substeps: int, record: list[Any], data_per_env: bool | None = None) -> Trial:
    """`record` has the states, the controls and the flags that mujoco_bare.cc describes."""
    import mujoco

    from envpool2._spec.machine import usable_cpu_count

    arrays = [np.array(each) for each in record]
    length, num_envs = arrays[-1].shape
    threads = min(usable_cpu_count(), num_envs) if data_per_env is None else 1
    data = [mujoco.MjData(model) for _ in range(num_envs if data_per_env else threads)]
    loop = _compile_bare_loop()

    def trial() -> int:
        loop(
            ctypes.c_void_p(model._address),  # noqa: SLF001
            (ctypes.c_void_p * len(data))(*(each._address for each in data)),  # noqa: SLF001
            *(bool(data_per_env), threads, num_envs, length, substeps),
            *(ctypes.c_void_p(array.ctypes.data) for array in arrays),
        )
        return length * num_envs

    return trial


def saves_and_restores(task_id: str, then_step: bool) -> Trial:
    """A restore may leave work to the next step, which `then_step` shows."""
    env, actions = under_way(task_id, 16)

    def trial() -> int:
        for action in actions:
            env.set_state(env.get_state())
            if then_step:
                env.step(action)
        return len(actions) * NUM_ENVS

    return trial


def own_parameters_scan(task_id: str, length: int) -> Trial:
    masses = drivers.make("envpool2", task_id, num_envs=NUM_ENVS).get_params()["body_mass"]
    params = {"body_mass": masses * np.linspace(0.99, 1.01, NUM_ENVS)[:, None]}
    return drivers.scan("envpool2", task_id, NUM_ENVS, length=length, params=params)


def measure_speeds(
    bench: Bench, task_id: str, length: int, model_of: ModelOf, generator_bytes: int
) -> tuple[Result | None, Result | None]:
    """Returns the results beside the bare physics and beside EnvPool."""
    title = f"{task_id}, {NUM_ENVS} envs"
    bare = {
        "envpool2": ours(replayed_scan, task_id, length),
        "mj_step": reference(bare_loop, task_id, length, model_of, generator_bytes),
    }
    # EnvPool corrupts its heap with x64 off.
    rivals = {
        "envpool2": ours(drivers.scan, "envpool2", task_id, NUM_ENVS, length=length, x64=True),
        "EnvPool": peer(drivers.scan, "envpool", task_id, NUM_ENVS, length=length, x64=True),
    }
    return (
        bench.race(f"{title}, scan, bare physics", bare),
        bench.race(f"{title}, scan, EnvPool", rivals),
    )


def measure_saved_states(bench: Bench, task_id: str) -> None:
    """Each ratio is a cost in steps."""
    contenders = {
        "step": ours(drivers.host, "envpool2", task_id, NUM_ENVS),
        "save and restore": ours(saves_and_restores, task_id, then_step=False),
        "save, restore and step": ours(saves_and_restores, task_id, then_step=True),
    }
    bench.race(f"{task_id}, {NUM_ENVS} envs, saved states", contenders)


def measure_start(bench: Bench, task_id: str, num_envs: int) -> None:
    for what, unit, driver in [
        ("memory", "MB", drivers.pool_megabytes),
        ("start", "s", drivers.start_seconds),
    ]:
        both = {
            "envpool2": ours(driver, "envpool2", task_id, num_envs),
            "EnvPool": peer(driver, "envpool", task_id, num_envs),
        }
        bench.probe(f"{task_id}, {num_envs:,} envs, {what}", unit, both, rounds=3)
