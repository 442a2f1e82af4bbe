"""What the options of any task cost, and a pool of several tasks against a pool for each."""

import itertools
from collections.abc import Sequence
from functools import partial
from typing import Any

from benchmarks import drivers
from benchmarks.harness import Bench, ours, reference
from benchmarks.worker import Trial

_NUM_ENVS = 4096
_ENVS_PER_GAME = 4
_STEPS = 16


def _pools(tasks: Any, envs_per_task: int, together: bool, **options: Any) -> list[Any]:
    if together:
        return [drivers.make("envpool2", tasks, num_envs=envs_per_task * len(tasks), **options)]
    pairs: Any = ((task, {}) if isinstance(task, str) else task for task in tasks)
    return [
        drivers.make("envpool2", task_id, num_envs=envs_per_task, **options | own)
        for task_id, own in pairs
    ]


def several_tasks(
    tasks: Sequence[Any], envs_per_task: int, together: bool, **options: Any
) -> Trial:
    """Apart, each pool takes all its steps before the next one starts, so its caches are warm."""
    pools = _pools(tasks, envs_per_task, together, **options)
    actions = [itertools.cycle(list(drivers.random_actions(p, 256, len(p)))) for p in pools]
    for pool in pools:
        pool.reset()

    def trial() -> int:
        for pool, own in zip(pools, actions, strict=True):
            for action in itertools.islice(own, _STEPS):
                pool.step(action)
        return _STEPS * envs_per_task * len(tasks)

    return trial


def keep_stacks_without_an_env(num_envs: int) -> Trial:
    """The most that `drivers.scan` could reach with four of CartPole's frames."""
    import jax
    import jax.numpy as jnp

    length, first = drivers.scan_length(num_envs), jnp.zeros((num_envs, 4, 4), jnp.float32)
    rollout = jax.jit(lambda obs: jax.lax.scan(lambda obs, _: (obs + 1, obs), obs, length=length))

    def trial() -> int:
        jax.block_until_ready(rollout(first))
        return length * num_envs

    return trial


def atari_57(together: bool) -> Trial:
    return several_tasks(_games(), _ENVS_PER_GAME, together, full_action_space=True)


def atari_57_start_seconds() -> float:
    games: Any = _games()
    num_envs = _ENVS_PER_GAME * len(games)
    return drivers.start_seconds("envpool2", games, num_envs, full_action_space=True)


def _games() -> list[str]:
    from envpool2.envs.atari.scores import ATARI_57

    return list(ATARI_57)


def measure(bench: Bench) -> None:
    if not bench.has("envpool2/_spec/mixed.py"):
        return
    cases: dict[str, Any] = {
        "host step": drivers.host,
        "scan for rewards": partial(drivers.scan, keeps_obs=False),
        "scan": drivers.scan,
    }
    for name, driver in cases.items():
        contenders = {
            "4 frames": ours(driver, "envpool2", "CartPole-v1", _NUM_ENVS, frame_stack=4),
            "plain": ours(driver, "envpool2", "CartPole-v1", _NUM_ENVS),
        }
        if driver is drivers.scan:
            contenders["no env"] = reference(keep_stacks_without_an_env, _NUM_ENVS)
        bench.race(f"CartPole-v1, {_NUM_ENVS:,} envs, frame_stack, {name}", contenders)

    bench.race(
        "57 games, 228 envs, host step",
        {"one pool": ours(atari_57, together=True), "57 pools": ours(atari_57, together=False)},
    )
    bench.probe("57 games, make and reset", "s", {"one pool": ours(atari_57_start_seconds)})

    # The cheap task comes first, where one measure for the whole pool would be taken.
    unequal = ["CartPole-v1", ("CartPole-v1", {"action_repeat": 100})]
    bench.race(
        "Two tasks of unequal cost, 4,096 envs, host step",
        {
            "one pool": ours(several_tasks, unequal, _NUM_ENVS // 2, together=True),
            "two pools": ours(several_tasks, unequal, _NUM_ENVS // 2, together=False),
        },
    )
