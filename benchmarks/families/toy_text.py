"""Games of a few integers."""

from benchmarks import drivers
from benchmarks.harness import Bench, ours, peer

NUM_ENVS = 4096
# Ours, and EnvPool's for the same game.
TASKS = {"FrozenLake-v1": "FrozenLake-v1", "Taxi-v4": "Taxi-v3", "Blackjack-v1": "Blackjack-v1"}


def measure(bench: Bench) -> None:
    for task_id, their_id in TASKS.items():
        contenders = {
            "envpool2": ours(drivers.scan, "envpool2", task_id, NUM_ENVS),
            "EnvPool": peer(drivers.scan, "envpool", their_id, NUM_ENVS),
        }
        bench.race(f"{task_id}, {NUM_ENVS:,} envs, scan", contenders)
