"""Games of a few integers."""

from benchmarks import drivers
from benchmarks.harness import Bench, ours, peer

NUM_ENVS = 4096


def measure(bench: Bench) -> None:
    for task_id in ("FrozenLake-v1", "Taxi-v4", "Blackjack-v1"):
        contenders = {
            "envpool2": ours(drivers.scan, "envpool2", task_id, NUM_ENVS),
            "EnvPool": peer(drivers.scan, "envpool", task_id, NUM_ENVS),
        }
        bench.race(f"{task_id}, {NUM_ENVS:,} envs, scan", contenders)
