"""Atari games, beside EnvPool and ale-py's vector env."""

import importlib
import itertools
import time
from typing import Any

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


def ale_vector(game: str, num_envs: int = NUM_ENVS) -> Trial:
    """With the settings of the other two where they bear on the work."""
    import gymnasium

    importlib.import_module("ale_py")
    env = gymnasium.make_vec(f"ALE/{game}-v5", num_envs, repeat_action_probability=0.0)
    return drivers.step_on_host(env, num_envs)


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
