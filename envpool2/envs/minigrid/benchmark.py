"""Grid worlds, where the agent's view is most of the cost."""

from benchmarks import drivers
from benchmarks.harness import Bench, ours, peer

NUM_ENVS = 256
TASKS = ["DoorKey-8x8", "Dynamic-Obstacles-16x16", "MultiRoom-N6"]


def kilobytes_per_env(library: str, task_id: str, num_envs: int) -> float:
    return 1000 * drivers.pool_megabytes(library, task_id, num_envs) / num_envs


def measure(bench: Bench) -> None:
    for task_id in (f"MiniGrid-{name}-v0" for name in TASKS):
        contenders = {
            "envpool2": ours(drivers.scan, "envpool2", task_id, NUM_ENVS, length=128),
            "EnvPool": peer(drivers.scan, "envpool", task_id, NUM_ENVS, length=128),
        }
        bench.race(f"{task_id}, {NUM_ENVS} envs, scan", contenders)

    largest = "MiniGrid-DoorKey-16x16-v0"
    memory = {
        "envpool2": ours(kilobytes_per_env, "envpool2", largest, 10_000),
        "EnvPool": peer(kilobytes_per_env, "envpool", largest, 10_000),
    }
    bench.probe(f"{largest}, 10,000 envs, memory", "KB an env", memory)
