"""Connect Four against Pgx, whose game is written in JAX."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks import drivers
from benchmarks.harness import Bench, ours, reference
from benchmarks.worker import Trial

TASK_ID = "PettingZoo/connect_four_v3"
STEPS = 2**17  # of all envs, in one rollout
COLUMNS = 7
# What a rollout keeps of each step's boards and rewards. Both libraries draw the boards anyway.
KEPT: dict[str, Callable[[Any, Any], Any]] = {
    "rewards": lambda boards, rewards: rewards,
    "flat boards": lambda boards, rewards: (boards.reshape(len(boards), -1), rewards),
    "boards": lambda boards, rewards: (boards, rewards),
}


def _moves(num_envs: int) -> np.ndarray:
    """Random columns. A move into a full one loses the game, in both libraries."""
    return np.random.default_rng(0).integers(
        COLUMNS, size=(STEPS // num_envs, num_envs), dtype=np.int32
    )


def scan(num_envs: int, keeps: str, pure: bool) -> Trial:
    """Its boards are both players' views. Each kind of env has its default autoreset mode."""
    import envpool2

    env: Any
    if pure:
        env = envpool2.make_pure(TASK_ID)
        state, _ = env.reset(seed=np.arange(num_envs))
    else:
        env = envpool2.make_multi_agent(TASK_ID, num_envs=num_envs).xla()
        state, _ = env.reset(env.handle)

    def step(state: Any, action: Any) -> Any:
        state, (obs, reward, *_) = env.step(state, action)
        return state, KEPT[keeps](obs["observation"], reward)

    return drivers.rollouts(step, state, np.stack([_moves(num_envs)] * 2, axis=-1), STEPS)


def pgx_scan(num_envs: int, keeps: str) -> Trial:
    """Its boards are the mover's view. It has Pgx's own same-step autoreset."""
    import jax
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make("connect_four")
    keys = jax.random.split(jax.random.key(0), (STEPS // num_envs, num_envs))

    def step(state: Any, inputs: Any) -> Any:
        state = jax.vmap(auto_reset(env.step, env.init))(state, *inputs)
        return state, KEPT[keeps](state.observation, state.rewards)

    return drivers.rollouts(
        step, jax.jit(jax.vmap(env.init))(keys[0]), (_moves(num_envs), keys), STEPS
    )


def measure(bench: Bench) -> None:
    if not bench.has("envpool2/envs/board_games"):
        return
    for num_envs, keeps in itertools.product((1024, 4096), KEPT):
        contenders = {
            "handle": ours(scan, num_envs, keeps, pure=False),
            "pure": ours(scan, num_envs, keeps, pure=True),
            "Pgx": reference(pgx_scan, num_envs, keeps),
        }
        bench.race(f"Connect Four, {num_envs:,} envs, scan that keeps {keeps}", contenders)
