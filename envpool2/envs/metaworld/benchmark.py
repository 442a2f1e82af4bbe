"""Meta-World, beside the bare physics and EnvPool."""

import time
from typing import Any

import numpy as np

from benchmarks import drivers, mujoco_drivers
from benchmarks.harness import Bench, ours, peer, reference
from benchmarks.mujoco_drivers import NUM_ENVS
from benchmarks.worker import Trial

_MT1 = "Meta-World/MT1"
_ENVPOOL_IDS = {
    "reach-v3": "MetaWorld/Reach-v3",
    "door-open-v3": "MetaWorld/DoorOpen-v3",
    "pick-place-v3": "MetaWorld/PickPlace-v3",
}
_GENERATOR_BYTES = 37
_LENGTH = 100


def bare_loop(env_name: str) -> Trial:
    """With one goal, all envs have their door in one place, so one stock model serves."""
    import mujoco

    from envpool2.envs.metaworld import FAMILY

    env, actions = mujoco_drivers.under_way(_MT1, _LENGTH, env_name=env_name, num_goals=1)
    model = mujoco.MjModel.from_xml_path(str(FAMILY.model_path(env_name)))
    model.eq_data[0, :11] = [0, 0, 0, 0, 0, 0, -1, 0, 0, 0, 5]
    if fixture := FAMILY.scene(env_name)["fixture"]:
        body = model.body(fixture)
        body.pos = env.get_fields(["xpos"])["xpos"][0, body.id]
    pointing_down = np.tile([1, 0, 1, 0], (NUM_ENVS, 1))
    states, controls = [], []
    for action in actions:
        states.append(mujoco_drivers.physics_states(env, model, _GENERATOR_BYTES))
        env.step(action)
        hand = env.get_fields(["mocap_pos"])["mocap_pos"][:, 0]
        controls.append(np.hstack([action[:, 3:], -action[:, 3:], hand, pointing_down]))
    env.close()
    return mujoco_drivers.replay(model, 5, [states, controls, np.ones(actions.shape[:2], bool)])


def started_mt50(what: str) -> float:
    """The "start" in seconds, or the peak "memory" of the whole process in MB, after a step."""
    import resource

    start = time.perf_counter()
    env: Any = drivers.make("envpool2", "Meta-World/MT50", num_envs=100)
    env.reset()
    seconds = time.perf_counter() - start
    env.step(env.action_space.sample())
    return (
        seconds if what == "start" else resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024e-6
    )


def measure(bench: Bench) -> None:
    for name, envpool_id in _ENVPOOL_IDS.items():
        title = f"Meta-World {name}, {NUM_ENVS} envs, scan"
        bare = {
            "envpool2": ours(
                mujoco_drivers.replayed_scan, _MT1, _LENGTH, env_name=name, num_goals=1
            ),
            "mj_step": reference(bare_loop, name),
        }
        bench.race(f"{title}, bare physics", bare)
        # EnvPool corrupts its heap with x64 off.
        scan: dict[str, Any] = {"num_envs": NUM_ENVS, "length": _LENGTH, "x64": True}
        rivals = {
            "envpool2": ours(drivers.scan, "envpool2", _MT1, env_name=name, **scan),
            "EnvPool": peer(drivers.scan, "envpool", envpool_id, **scan),
        }
        bench.race(f"{title}, EnvPool", rivals)
    for what, unit in [("start", "s"), ("memory", "MB")]:
        contenders = {"envpool2": ours(started_mt50, what)}
        bench.probe(f"Meta-World/MT50, 100 envs, {what}", unit, contenders)
