"""The SIMD engine, beside libmujoco's engine, EnvPool, mujoco.batch and MJX."""

import itertools
import os
import statistics
import time
from typing import Any

import numpy as np

from benchmarks import drivers
from benchmarks.harness import Bench, ours, peer, reference
from benchmarks.worker import Trial

_GYMNASIUM = ("HalfCheetah-v5", "Hopper-v5", "Walker2d-v5", "Ant-v5", "Humanoid-v5")
_SUITE = ("WalkerWalk-v1", "CheetahRun-v1", "QuadrupedWalk-v1")
_MANY, _FEW, _LENGTH = 512, 32, 16


def scan(
    task_id: str, num_envs: int, engine: str, own_params: bool = False, **options: Any
) -> Trial:
    if own_params:
        usual = drivers.make("envpool2", task_id, num_envs=num_envs).get_params()
        factors = np.linspace(0.8, 1.2, num_envs)
        options["params"] = {
            name: (usual[name].T * factors).T for name in ("body_mass", "geom_friction")
        }
    # Longer where a step is cheap, to hide the call of the rollout.
    length = _LENGTH * (_MANY // num_envs if engine == "simd" else 1)
    return drivers.scan("envpool2", task_id, num_envs, length=length, engine=engine, **options)


def speed_up(task_id: str, num_envs: int, own_params: bool, instruction_set: str = "") -> float:
    """In CPU time on one thread, which other work on the machine disturbs least."""
    if instruction_set:
        os.environ["ENVPOOL2_INSTRUCTION_SET"] = instruction_set
    # libmujoco's cost for each env hardly depends on their number.
    trials = [
        scan(task_id, count, engine, own_params, num_threads=1)
        for engine, count in (("simd", num_envs), ("mujoco", _FEW))
    ]

    def rate(trial: Trial) -> float:
        start = time.process_time()
        return trial() / (time.process_time() - start)

    # The first rounds compile, and let the robots fall.
    return statistics.median([rate(trials[0]) / rate(trials[1]) for _ in range(9)][2:])


def mujoco_batch(task_id: str) -> Trial:
    """Physics alone, from the default pose."""
    import gymnasium
    from mujoco.batch import Batch

    env: Any = gymnasium.make(task_id).unwrapped
    actions = drivers.random_actions(env, _LENGTH, _MANY)
    batch = Batch(env.model, nsim=_MANY)
    ctrl = batch.bind("ctrl")

    def trial() -> int:
        batch.reset()
        for action in actions:
            ctrl[:] = action
            batch.step(nstep=env.frame_skip)
        return _LENGTH * _MANY

    return trial


def mjx_on_cpu(task_id: str) -> Trial:
    """Physics alone, in float32. Each trial is one env step, and the next goes on from it."""
    import gymnasium
    import jax
    from mujoco import mjx

    env: Any = gymnasium.make(task_id).unwrapped
    cpu = jax.devices("cpu")[0]
    model, start = mjx.put_model(env.model, cpu), mjx.make_data(env.model, cpu)
    data = jax.tree.map(lambda leaf: jax.numpy.broadcast_to(leaf, (_MANY, *leaf.shape)), start)
    actions = itertools.cycle(drivers.random_actions(env, _LENGTH, _MANY))

    @jax.jit
    @jax.vmap
    def step(data: Any, ctrl: Any) -> Any:
        data = data.replace(ctrl=ctrl)
        return jax.lax.fori_loop(0, env.frame_skip, lambda _, x: mjx.step(model, x), data)

    def trial() -> int:
        nonlocal data
        data = jax.block_until_ready(step(data, next(actions)))
        return _MANY

    return trial


def measure(bench: Bench) -> None:
    if not bench.has("envpool2/sim/mujoco/simd/engine.py"):
        return
    cases: dict[str, tuple[Any, ...]] = {
        f"{_MANY} envs": (_MANY, False),
        f"{_FEW} envs": (_FEW, False),
        f"{_MANY} envs, own parameters": (_MANY, True),
    }
    if os.uname().machine == "x86_64":
        cases[f"{_MANY} envs, AVX2"] = (_MANY, False, "avx2")
    for case, arguments in cases.items():
        results = [
            bench.probe(
                f"{task}, {case}, SIMD speed-up", "x", {"simd": ours(speed_up, task, *arguments)}
            )
            for task in _GYMNASIUM
        ]
        bench.geometric_mean(f"Geometric mean, {case}, SIMD speed-up", results)
    for task in _SUITE:
        contender = ours(speed_up, task, _MANY, own_params=False)
        bench.probe(f"{task}, {_MANY} envs, SIMD speed-up", "x", {"simd": contender})

    for task in _GYMNASIUM:
        # EnvPool corrupts its heap with x64 off.
        rivals = {
            "EnvPool": peer(drivers.scan, "envpool", task, _MANY, length=_LENGTH, x64=True),
            "mujoco.batch": reference(mujoco_batch, task),
        }
        # For the humanoid, two of JAX's batched LAPACK calls can each take one of XLA's threads
        # and wait for another. On two cores that never ends.
        if task != "Humanoid-v5":
            rivals["MJX"] = reference(mjx_on_cpu, task)
        for name, rival in rivals.items():
            contenders = {"simd": ours(scan, task, _MANY, "simd"), name: rival}
            bench.race(f"{task}, {_MANY} envs, scan, SIMD and {name}", contenders)
    memory = ours(drivers.pool_megabytes, "envpool2", "Ant-v5", 4096, engine="simd")
    bench.probe("Ant-v5, 4,096 envs, SIMD memory", "MB", {"simd": memory})
