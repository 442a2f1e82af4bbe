"""Rigid bodies in the plane, where the solver is most of the cost."""

import numpy as np

from benchmarks import drivers
from benchmarks.harness import Bench, ours, peer
from benchmarks.worker import Trial

NUM_ENVS = 64
# The length of a rollout.
TASKS = {"LunarLander-v3": 128, "BipedalWalker-v3": 64, "CarRacing-v3": 8}


def saves_and_restores(task_id: str, shift: int) -> Trial:
    """With a shift, each state goes to a slot that holds another level."""
    env = drivers.make("envpool2", task_id, num_envs=NUM_ENVS)
    env.reset()
    for action in drivers.random_actions(env, 60, NUM_ENVS):
        env.step(action)
    slots = np.roll(np.arange(NUM_ENVS), shift)

    def trial() -> int:
        env.set_state(env.get_state(), slots)
        return NUM_ENVS

    return trial


def measure(bench: Bench) -> None:
    for task_id, length in TASKS.items():
        contenders = {
            "envpool2": ours(drivers.scan, "envpool2", task_id, NUM_ENVS, length=length),
            "EnvPool": peer(drivers.scan, "envpool", task_id, NUM_ENVS, length=length),
        }
        bench.race(f"{task_id}, {NUM_ENVS} envs, scan", contenders)
    for task_id in TASKS:
        contenders = {
            "step": ours(drivers.host, "envpool2", task_id, NUM_ENVS),
            "same level": ours(saves_and_restores, task_id, 0),
            "other level": ours(saves_and_restores, task_id, 1),
        }
        bench.race(f"{task_id}, {NUM_ENVS} envs, save and restore", contenders)
