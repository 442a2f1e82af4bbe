"""Rigid bodies in the plane, where the solver is most of the cost."""

from benchmarks import drivers
from benchmarks.harness import Bench, ours, peer

NUM_ENVS = 64
# The length of a rollout.
TASKS = {"LunarLander-v3": 128, "BipedalWalker-v3": 64, "CarRacing-v3": 4}


def measure(bench: Bench) -> None:
    for task_id, length in TASKS.items():
        contenders = {
            "envpool2": ours(drivers.scan, "envpool2", task_id, NUM_ENVS, length=length),
            "EnvPool": peer(drivers.scan, "envpool", task_id, NUM_ENVS, length=length),
        }
        bench.race(f"{task_id}, {NUM_ENVS} envs, scan", contenders)
