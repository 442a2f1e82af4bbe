"""Gymnasium's MuJoCo tasks, beside the bare physics and EnvPool, and MaMuJoCo beside them."""

from typing import Any

from benchmarks import drivers, mujoco_drivers
from benchmarks.harness import Bench, ours, reference

_GENERATOR_BYTES = 32
# Rollouts of about a tenth of a second on two cores.
_LENGTHS = {"HalfCheetah-v5": 256, "Ant-v5": 48, "Hopper-v5": 128, "Humanoid-v5": 48}
_FACTORISATIONS = (
    *(("HalfCheetah", "2x3"), ("HalfCheetah", "6x1"), ("Ant", "4x2")),
    *(("Hopper", "3x1"), ("Walker2d", "2x3"), ("Humanoid", "9|8")),
    *(("Swimmer", "2x1"), ("Reacher", "2x1")),
)


def model_of(task_id: str) -> tuple[Any, int]:
    import gymnasium

    env: Any = gymnasium.make(task_id).unwrapped
    return env.model, env.frame_skip


def measure_agents(bench: Bench) -> None:
    for scenario, conf in _FACTORISATIONS:
        for engine, num_envs in (("mujoco", 32), ("simd", 256)):
            options = {"num_envs": num_envs, "length": 16, "engine": engine}
            team = f"MaMuJoCo/{scenario}"
            contenders = {
                "agents": ours(drivers.scan, "envpool2", team, agent_conf=conf, **options),
                "one agent": ours(drivers.scan, "envpool2", f"{scenario}-v5", **options),
            }
            bench.race(f"{team} {conf}, {engine}, {num_envs} envs, scan", contenders)


def measure(bench: Bench) -> None:
    results = [
        mujoco_drivers.measure_speeds(bench, task_id, length, model_of, _GENERATOR_BYTES)
        for task_id, length in _LENGTHS.items()
    ]
    for rival, each in zip(("bare physics", "EnvPool"), zip(*results, strict=True), strict=True):
        bench.geometric_mean(f"MuJoCo, geometric mean, {rival}", each)
    for task_id in (*_LENGTHS, "InvertedPendulum-v5"):
        mujoco_drivers.measure_saved_states(bench, task_id)
    mujoco_drivers.measure_start(bench, "Ant-v5", 1024)

    cheetah = "HalfCheetah-v5"
    models = {
        "own parameters": ours(mujoco_drivers.own_parameters_scan, cheetah, 256),
        "shared model": ours(drivers.scan, "envpool2", cheetah, 32, length=256),
    }
    bench.race(f"{cheetah}, 32 envs, scan, parameters", models)
    for num_envs in (32, 1024):
        loop = (mujoco_drivers.bare_loop, cheetah, 8192 // num_envs, model_of, _GENERATOR_BYTES)
        layouts = {
            "per thread": reference(*loop, num_envs, data_per_env=False),
            "per env": reference(*loop, num_envs, data_per_env=True),
        }
        bench.race(f"{cheetah}, {num_envs:,} envs, mj_step, mjData", layouts)
    if bench.has("envpool2/envs/mujoco/mamujoco.py"):
        measure_agents(bench)
