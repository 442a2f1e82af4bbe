"""Python envs in worker processes, beside Gymnasium's vector envs and beside bare processes."""

import multiprocessing
import os
from multiprocessing.connection import Connection
from typing import Any

from benchmarks import drivers
from benchmarks.harness import Bench, ours, reference
from benchmarks.worker import Trial

_NUM_ENVS, _NUM_PROCESSES = 64, 2
# Bare processes meet only after this many steps of all their envs.
_BARE_STEPS = 64


def pooled(task_id: str) -> Trial:
    import envpool2

    env = envpool2.from_gymnasium(task_id, num_envs=_NUM_ENVS, num_threads=_NUM_PROCESSES)
    return drivers.step_on_host(env, _NUM_ENVS)


def gymnasium_vector(task_id: str, mode: str) -> Trial:
    import gymnasium

    return drivers.step_on_host(gymnasium.make_vec(task_id, _NUM_ENVS, mode), _NUM_ENVS)


def bare_processes(task_id: str, in_step: bool = False) -> Trial:
    """Each steps its share of the envs in a plain loop, and sends no result anywhere.

    With `in_step` they wait for each other after each step, as those of a synchronous pool must.
    """
    context = multiprocessing.get_context("spawn")
    steps_done = context.RawArray("q", _NUM_PROCESSES) if in_step else None
    pipes = []
    for index in range(_NUM_PROCESSES):
        pipe, theirs = multiprocessing.Pipe()
        arguments = task_id, theirs, steps_done, index
        context.Process(target=_step_alone, args=arguments, daemon=True).start()
        theirs.close()
        pipes.append(pipe)

    def trial() -> int:
        for pipe in pipes:
            pipe.send(None)
        return sum(pipe.recv() for pipe in pipes)

    return trial


def _step_alone(task_id: str, pipe: Connection, steps_done: Any, index: int) -> None:
    import gymnasium

    count = _NUM_ENVS // _NUM_PROCESSES
    envs = [gymnasium.make(task_id, disable_env_checker=True) for _ in range(count)]
    actions = drivers.random_actions(envs[0], _BARE_STEPS, count)
    has_ended = [True] * count
    while True:
        try:
            pipe.recv()
        except EOFError:
            return
        for batch in actions.astype(envs[0].action_space.dtype):
            for i, env in enumerate(envs):
                if has_ended[i]:  # A reset counts as a step, as with next-step autoreset.
                    env.reset()
                    has_ended[i] = False
                else:
                    _, _, terminated, truncated, _ = env.step(batch[i])
                    has_ended[i] = terminated or truncated
            if steps_done is not None:
                steps_done[index] += 1
                while min(steps_done) < steps_done[index]:
                    os.sched_yield()
        pipe.send(_BARE_STEPS * count)


def measure(bench: Bench) -> None:
    contenders = {
        "from_gymnasium": ours(pooled, "CartPole-v1"),
        "two bare processes": reference(bare_processes, "CartPole-v1"),
        "two bare processes in step": reference(bare_processes, "CartPole-v1", in_step=True),
        "SyncVectorEnv": reference(gymnasium_vector, "CartPole-v1", "sync"),
        "AsyncVectorEnv": reference(gymnasium_vector, "CartPole-v1", "async"),
    }
    bench.race(f"Python CartPole-v1, {_NUM_ENVS} envs, host step", contenders)
    contenders = {
        "from_gymnasium": ours(pooled, "Acrobot-v1"),
        "two bare processes": reference(bare_processes, "Acrobot-v1"),
    }
    bench.race(f"Python Acrobot-v1, {_NUM_ENVS} envs, host step", contenders)
