"""Cheap envs, where the pool's own cost decides."""

import time
from types import SimpleNamespace
from typing import Any

import numpy as np

from benchmarks import drivers
from benchmarks.harness import Bench, ours, peer, reference
from benchmarks.worker import Trial

CART_POLE = "CartPole-v1"


def gymnax_scan(task_id: str, num_envs: int) -> Trial:
    import gymnax
    import jax

    env, params = gymnax.make(task_id)
    spaces = SimpleNamespace(action_space=env.action_space(params))
    length = drivers.scan_length(num_envs)
    actions = drivers.random_actions(spaces, length, num_envs)
    key = jax.random.key(0)
    _, state = jax.vmap(env.reset, (0, None))(jax.random.split(key, num_envs), params)

    def body(state: Any, inputs: Any) -> Any:
        key, action = inputs
        step = jax.vmap(env.step, (0, 0, 0, None))
        obs, state, reward, *_ = step(jax.random.split(key, num_envs), state, action, params)
        return state, (obs, reward)

    inputs = jax.random.split(key, length), actions
    return drivers.rollouts(body, state, inputs, length * num_envs)


def gymnasium_numpy(num_envs: int) -> Trial:
    import gymnasium

    env = gymnasium.make_vec(CART_POLE, num_envs, vectorization_mode="vector_entry_point")
    return drivers.step_on_host(env, num_envs)


def vmapped_scan(lanes: int, envs_per_lane: int, lane_axis: int) -> Trial:
    """`lane_axis` is where the lanes are in the actions and in the kept results."""
    import jax

    num_envs = lanes * envs_per_lane
    env = drivers.make("envpool2", CART_POLE, num_envs=num_envs)
    env.reset()
    handle, _, _, step = env.xla()
    length = drivers.scan_length(num_envs)
    flat = drivers.random_actions(env, length, num_envs)
    actions = jax.device_put(np.moveaxis(flat.reshape(length, lanes, envs_per_lane), 1, lane_axis))
    handle = handle.reshape(lanes, envs_per_lane, -1)

    def body(handle: Any, action: Any) -> Any:
        handle, (obs, reward, *_) = step(handle, action)
        return handle, (obs, reward)

    axes = 0, lane_axis
    rollout = jax.jit(jax.vmap(lambda *both: jax.lax.scan(body, *both), axes, axes))

    def trial() -> int:
        jax.block_until_ready(rollout(handle, actions))
        return length * num_envs

    return trial


def idle_cpu_percent() -> float:
    env = drivers.make("envpool2", CART_POLE, num_envs=40_960)
    env.reset()
    env.step(np.zeros(env.num_envs, np.int32))
    time.sleep(0.2)
    start = time.process_time()
    time.sleep(1)
    return 100 * (time.process_time() - start)


def measure(bench: Bench) -> None:
    def against_envpool(path: str, driver: Any, task_id: str, *sizes: int, **rivals: Any) -> None:
        both = {
            "envpool2": ours(driver, "envpool2", task_id, *sizes),
            "EnvPool": peer(driver, "envpool", task_id, *sizes),
        }
        bench.race(f"{task_id}, {sizes[0]:,} env{'s' * (sizes[0] > 1)}, {path}", both | rivals)

    for task_id, num_envs in [
        *((CART_POLE, size) for size in (16, 256, 4096)),
        *((task_id, 4096) for task_id in ("Pendulum-v1", "Acrobot-v1")),
    ]:
        rival = peer(gymnax_scan, task_id, num_envs)
        against_envpool("scan", drivers.scan, task_id, num_envs, gymnax=rival)
    for num_envs in (1, 16):
        against_envpool("host step", drivers.host, CART_POLE, num_envs)
    numpy_env = reference(gymnasium_numpy, 4096)
    against_envpool("host step", drivers.host, CART_POLE, 4096, Gymnasium=numpy_env)
    for num_envs in (16, 4096):
        against_envpool("jit(step)", drivers.jitted_step, CART_POLE, num_envs)
        against_envpool("async halves", drivers.asynchronous, CART_POLE, num_envs, num_envs // 2)

    flat = ours(drivers.scan, "envpool2", CART_POLE, 4096)
    for lane_axis, layout in enumerate(("lanes first", "time first")):
        mapped = ours(vmapped_scan, 8, 512, lane_axis)
        bench.race(f"CartPole-v1, scan, vmap, {layout}", {"8 x 512": mapped, "flat": flat})
    for path, driver in (("scan", drivers.scan), ("host step", drivers.host)):
        sizes = {f"{n:,} envs": ours(driver, "envpool2", CART_POLE, n) for n in (4096, 40_960)}
        bench.race(f"CartPole-v1, {path}, scaling", sizes)
        if bench.has("docs/guide/faults.md"):
            modes = {
                mode: ours(driver, "envpool2", CART_POLE, 4096, on_error=mode)
                for mode in ("truncate", "raise")
            }
            bench.race(f"CartPole-v1, 4,096 envs, {path}, on_error", modes)
        for num_envs in (16, 256, 4096, 40_960):
            threads = {
                name: ours(driver, "envpool2", CART_POLE, num_envs, num_threads=count)
                for name, count in (("default threads", 0), ("1 thread", 1))
            }
            bench.race(f"CartPole-v1, {num_envs:,} envs, {path}, threads", threads)

    million = ours(drivers.pool_megabytes, "envpool2", CART_POLE, 1_000_000)
    bench.probe("CartPole-v1, 1,000,000 envs, memory", "MB", {"envpool2": million})
    bench.probe("An idle pool", "% of a core", {"envpool2": ours(idle_cpu_percent)})
