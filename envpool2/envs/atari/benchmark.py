"""Atari games, beside EnvPool, ale-py's vector env and PettingZoo."""

import contextlib
import importlib
import itertools
import multiprocessing
import os
import time
from typing import Any

import numpy as np

from benchmarks import drivers
from benchmarks.harness import Bench, ours, peer, reference
from benchmarks.worker import Trial

NUM_ENVS = 16
GAMES = (
    *("Asteroids", "BeamRider", "Boxing", "Breakout", "Enduro", "MontezumaRevenge"),
    *("MsPacman", "Pong", "Qbert", "Riverraid", "Seaquest", "SpaceInvaders"),
)
# These take envpool2 longest: a coprocessor, frames that end early, and code in RAM.
UNUSUAL_GAMES = ("Pitfall2", "JourneyEscape", "UpNDown")
_PONG, _PONG_STEPS = "PettingZoo/pong_v3", 8
# The options that stand for SuperSuit's usual wrappers.
USUAL_WRAPPERS = {
    "maxpool": True,
    "frame_skip": 4,
    "reward_clip": True,
    "color_reduction": "B",
    "img_height": 84,
    "img_width": 84,
    "stack_num": 4,
    "agent_indicator": True,
}


def ale_vector(game: str, num_envs: int = NUM_ENVS) -> Trial:
    """With the settings of the other two where they bear on the work."""
    import gymnasium

    importlib.import_module("ale_py")
    env = gymnasium.make_vec(f"ALE/{game}-v5", num_envs, repeat_action_probability=0.0)
    return drivers.step_on_host(env, num_envs)


def pettingzoo_env(game: str, **options: Any) -> Any:
    """PettingZoo's game, under the wrappers that envpool2's options stand for.

    It is the reference of the parity tests too.
    """
    import supersuit as suit

    from envpool2.envs.atari import rom_path

    wrappers = {
        name: options.pop(name, None) for name in (*USUAL_WRAPPERS, "repeat_action_probability")
    }
    module = game.rpartition("_")[0]
    env = importlib.import_module(f"pettingzoo.atari.{module}.{module}").parallel_env(
        auto_rom_install_path=rom_path("pong").parent, **options
    )
    if wrappers["maxpool"]:
        env = suit.max_observation_v0(env, 2)
    if chance := wrappers["repeat_action_probability"]:
        env = suit.sticky_actions_v0(env, chance)
    if frames := wrappers["frame_skip"]:
        env = suit.frame_skip_v0(env, frames)
    if wrappers["reward_clip"]:
        env = suit.clip_reward_v0(env)
    if channel := wrappers["color_reduction"]:
        env = suit.color_reduction_v0(env, channel)
    if wrappers["img_height"]:
        env = suit.resize_v1(env, wrappers["img_width"], wrappers["img_height"])
    if depth := wrappers["stack_num"]:
        env = suit.frame_stack_v1(env, depth)
    return suit.agent_indicator_v0(env) if wrappers["agent_indicator"] else env


def _play_pettingzoo(requests: Any, is_wrapped: bool) -> None:
    """Takes as many steps as each request asks for, until the other end closes."""
    env = pettingzoo_env("pong_v3", **(USUAL_WRAPPERS if is_wrapped else {}))
    env.reset(seed=1)
    generator = np.random.default_rng(0)
    with contextlib.suppress(EOFError):
        while steps := requests.recv():
            for actions in generator.integers(6, size=(steps, 2)):
                env.step(dict(zip(env.agents, actions, strict=True)))
                if not env.agents:
                    env.reset()
            requests.send(None)


def pettingzoo_pong(is_wrapped: bool) -> Trial:
    """A process for each core. They send no observations, and seldom wait for each other."""
    steps, pipes = 32 if is_wrapped else 128, []
    for _ in os.sched_getaffinity(0):
        pipe, theirs = multiprocessing.Pipe()
        context = multiprocessing.get_context("spawn")
        context.Process(target=_play_pettingzoo, args=(theirs, is_wrapped), daemon=True).start()
        theirs.close()
        pipes.append(pipe)

    def trial() -> int:
        for pipe in pipes:
            pipe.send(steps)
        for pipe in pipes:
            pipe.recv()
        return steps * len(pipes)

    return trial


def measure_two_players(bench: Bench) -> None:
    scan = "envpool2", _PONG, NUM_ENVS
    cases = {
        "usual wrappers": ours(drivers.scan, *scan, length=_PONG_STEPS, **USUAL_WRAPPERS),
        "raw, frames dropped": ours(drivers.scan, *scan, length=_PONG_STEPS, keeps_obs=False),
        "raw, frames kept": ours(drivers.scan, *scan, length=_PONG_STEPS),
    }
    for name, contender in cases.items():
        theirs = reference(pettingzoo_pong, is_wrapped=name == "usual wrappers")
        title = f"{_PONG}, {name}, {NUM_ENVS} envs, scan"
        bench.race(title, {"envpool2": contender, "PettingZoo": theirs})


def saves_and_restores(task_id: str, then_step: bool) -> Trial:
    """The step after a restore resizes the whole screen, which `then_step` shows."""
    env = drivers.make("envpool2", task_id, num_envs=NUM_ENVS)
    actions = itertools.cycle(drivers.random_actions(env, 1024, NUM_ENVS))
    env.reset()

    def trial() -> int:
        env.set_state(env.get_state())
        if then_step:
            env.step(next(actions))
        return NUM_ENVS

    return trial


def lowest_ratio() -> float:
    """Over all games, of ale-py's CPU time to ours, with one env each."""
    from envpool2.envs.atari.games import GAMES as ALL_GAMES
    from envpool2.envs.atari.games import ale_id

    def ratio(task_id: str) -> float:
        mine = drivers.host("envpool2", task_id, 1, repeat_action_probability=0.0)
        theirs = ale_vector(task_id.removeprefix("ALE/").removesuffix("-v5"), 1)
        seconds = [0.0, 0.0]
        for _, (side, trial) in itertools.product(range(10), enumerate((mine, theirs))):
            start = time.process_time()
            trial()
            seconds[side] += time.process_time() - start
        return seconds[1] / seconds[0]

    return min(ratio(ale_id(game)) for game in ALL_GAMES)


def megabytes_per_env(library: str, task_id: str) -> float:
    return drivers.pool_megabytes(library, task_id, 64) / 64


def measure(bench: Bench) -> None:
    def both(driver: Any, *args: Any, **options: Any) -> dict[str, Any]:
        return {
            "envpool2": ours(driver, "envpool2", *args, **options),
            "EnvPool": peer(driver, "envpool", *args, **options),
        }

    results = [
        bench.race(
            f"{game}-v5, {NUM_ENVS} envs, host step",
            both(drivers.host, f"{game}-v5", NUM_ENVS) | {"ale-py": peer(ale_vector, game)},
        )
        for game in GAMES + UNUSUAL_GAMES
    ]
    bench.geometric_mean(f"Atari, geometric mean of {len(GAMES)} games", results[: len(GAMES)])
    for task_id in ("Pong-v5", "Seaquest-v5"):
        title = f"{task_id}, {NUM_ENVS} envs"
        halves = both(drivers.asynchronous, task_id, NUM_ENVS, NUM_ENVS // 2)
        bench.race(f"{title}, async halves", halves)
        bench.race(f"{title}, scan", both(drivers.scan, task_id, NUM_ENVS, length=32))
    if bench.has("envpool2/envs/atari/scores.py"):
        observations = {
            kind: ours(drivers.host, "envpool2", "ALE/Pong-v5", NUM_ENVS, obs_type=kind)
            for kind in ("ram", "image")
        }
        bench.race(f"ALE/Pong-v5, {NUM_ENVS} envs, observations", observations)
    if bench.has("envpool2/envs/atari/match_env.cc"):
        measure_two_players(bench)
    for task_id in ("ALE/Pong-v5", "ALE/Breakout-v5", "Pong-v5"):
        states = {
            "step": ours(drivers.host, "envpool2", task_id, NUM_ENVS),
            "save and restore": ours(saves_and_restores, task_id, then_step=False),
            "all three": ours(saves_and_restores, task_id, then_step=True),
        }
        bench.race(f"{task_id}, {NUM_ENVS} envs, snapshots", states)
    bench.probe("Pong-v5, 64 envs, make and reset", "s", both(drivers.start_seconds, "Pong-v5", 64))
    bench.probe("Pong-v5, memory per env", "MB", both(megabytes_per_env, "Pong-v5"))
    # Nearly all of this one's time is ale-py's.
    bench.probe(
        "Atari, lowest ratio of 104 games", "x ale-py", {"envpool2": reference(lowest_ratio)}
    )
