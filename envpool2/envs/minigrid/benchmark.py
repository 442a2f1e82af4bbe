"""Grid worlds, where the agent's view is most of the cost."""

import importlib

from benchmarks import drivers
from benchmarks.harness import Bench, ours, peer, reference
from benchmarks.worker import Trial

NUM_ENVS = 256
TASKS = ["DoorKey-8x8", "Dynamic-Obstacles-16x16", "MultiRoom-N6"]
BABYAI_TASKS = ["GoToLocal", "BossLevel"]
WRAPPERS = {
    "full": "FullyObsWrapper",
    "rgb": "RGBImgObsWrapper",
    "rgb_partial": "RGBImgPartialObsWrapper",
}


def wrapped_in_python(task_id: str, observation: str, num_envs: int = 4) -> Trial:
    """A loop over envs is as fast for few as for many. The tiles are painted beforehand."""
    import gymnasium

    wrapper = getattr(importlib.import_module("minigrid.wrappers"), WRAPPERS[observation])
    env = gymnasium.make_vec(task_id, num_envs, wrappers=[wrapper], disable_env_checker=True)
    trial = drivers.step_on_host(env, num_envs)
    for _ in range(8):
        trial()
    return trial


def kilobytes_per_env(library: str, task_id: str, num_envs: int) -> float:
    return 1000 * drivers.pool_megabytes(library, task_id, num_envs) / num_envs


def measure(bench: Bench) -> None:
    task_ids = [f"MiniGrid-{name}-v0" for name in TASKS]
    if bench.has("envpool2/envs/minigrid/babyai"):
        task_ids += [f"BabyAI-{name}-v0" for name in BABYAI_TASKS]
    for task_id in task_ids:
        contenders = {
            "envpool2": ours(drivers.scan, "envpool2", task_id, NUM_ENVS, length=128),
            "EnvPool": peer(drivers.scan, "envpool", task_id, NUM_ENVS, length=128),
        }
        bench.race(f"{task_id}, {NUM_ENVS} envs, scan", contenders)

    for observation in WRAPPERS if bench.has("envpool2/envs/minigrid/pictures.h") else ():
        task_id = task_ids[0]
        contenders = {
            "envpool2": ours(drivers.host, "envpool2", task_id, NUM_ENVS, observation=observation),
            "minigrid": reference(wrapped_in_python, task_id, observation),
        }
        bench.race(f"{task_id}, {observation}, {NUM_ENVS} envs, host step", contenders)

    largest = "MiniGrid-DoorKey-16x16-v0"
    memory = {
        "envpool2": ours(kilobytes_per_env, "envpool2", largest, 10_000),
        "EnvPool": peer(kilobytes_per_env, "envpool", largest, 10_000),
    }
    bench.probe(f"{largest}, 10,000 envs, memory", "KB an env", memory)
