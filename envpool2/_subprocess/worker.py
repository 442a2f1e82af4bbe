"""The program of a worker process: it builds its envs, then serves requests until the pool ends."""

import contextlib
import mmap
import os
import pickle
import select
import struct
import sys
import time
import traceback
from collections.abc import Callable, Collection
from multiprocessing.connection import Connection
from typing import Any

import cloudpickle
import gymnasium
import numpy as np

from envpool2._spec import machine
from envpool2._subprocess.records import Command, Records
from envpool2._subprocess.writer import Writer

_COUNT = struct.Struct("=i")
_SPIN_SECONDS = 300e-6


class Worker:
    def __init__(
        self, envs: list[gymnasium.Env], layout: Records, records: np.ndarray, options_file: int
    ) -> None:
        self._envs = envs
        self._layout = layout
        self._records = records
        self._actions = [
            (records[f"action{i}"], field.dtype) for i, field in enumerate(layout.action.fields)
        ]
        self._options_bytes = records["options_bytes"]
        self._options_file = options_file
        self._writer = Writer(layout, records)

    def serve(self, channel: int, move_to_own_cpu: Callable[[], None]) -> None:
        """A request is a count, then that many places. The answer lists the envs that failed."""
        channel_poll = select.poll()
        channel_poll.register(channel, select.POLLIN)
        with open(channel, "rb", closefd=False) as messages:
            while head := messages.read(_COUNT.size):
                calls = messages.read(_COUNT.unpack(head)[0] * _COUNT.size)
                move_to_own_cpu()
                failures = self._run(memoryview(calls).cast("i").tolist())
                text = "".join(f"{place} {why}\0" for place, why in failures.items())
                body = text.encode(errors="replace")
                answer = _COUNT.pack(len(body)) + body
                while answer:
                    answer = answer[os.write(channel, answer) :]
                _spin(channel_poll)

    def _run(self, calls: list[int]) -> dict[int, str]:
        # Copies, since an env may keep its action.
        actions = [values.astype(dtype) for values, dtype in self._actions]
        tree = self._layout.action
        only_field = None if tree.is_nested else actions[0]
        envs = self._envs
        places, results, failures = [], [], {}
        commands = self._records["command"].tolist()
        for place in calls:
            command = commands[place]
            try:
                if command != Command.STEP:
                    results.append(self._reset(place, command))
                elif only_field is not None:
                    results.append(envs[place].step(only_field[place]))
                else:
                    results.append(envs[place].step(tree.nest([each[place] for each in actions])))
                places.append(place)
            except Exception:
                failures[place] = _traceback()
        return failures | self._write(places, results)

    def _reset(self, place: int, command: int) -> tuple[Any, ...]:
        seed = options = None
        if command == Command.RESET_WITH_SEED:
            seed = int.from_bytes(self._records["seed"][place].tobytes(), "little")
        if size := self._options_bytes[place]:
            options = pickle.loads(os.pread(self._options_file, size, 0))
        obs, info = self._envs[place].reset(seed=seed, options=options)
        return obs, 0.0, False, False, info

    def _write(self, places: list[int], results: list[Any]) -> dict[int, str]:
        try:
            if places:
                self._writer.write(places, results)
        except Exception as error:
            if len(places) == 1:
                return {places[0]: f"{type(error).__name__}: {error}".replace("\0", " ")}
            # Finds out whose results they are.
            alone = (self._write([p], [r]) for p, r in zip(places, results, strict=True))
            return {place: why for failures in alone for place, why in failures.items()}
        return {}


def _cpu_mover(index: int, num_workers: int) -> Callable[[], None]:
    """With a worker for each CPU, the kernel often leaves two on one. This parts them unpinned."""
    cpus = machine.allowed_cpus()
    if len(cpus) != num_workers or not hasattr(os, "sched_setaffinity"):
        return lambda: None

    def move_to_own_cpu() -> None:
        with contextlib.suppress(OSError):  # The CPU may have been taken away.
            os.sched_setaffinity(0, [cpus[index]])
            os.sched_setaffinity(0, cpus)

    return move_to_own_cpu


def _spin(channel_poll: Any) -> None:
    """Between quick steps this spares a wake-up, and leaves the CPU to whoever wants it."""
    deadline = time.perf_counter() + _SPIN_SECONDS
    while not channel_poll.poll(0) and time.perf_counter() < deadline:
        os.sched_yield()


def _traceback() -> str:
    return traceback.format_exc().replace("\0", " ")


def _sample_infos(make_env: Callable[[], gymnasium.Env], keys: Collection[str]) -> list[Any]:
    """From an env of its own, since one of the pool's might remember these calls."""
    with contextlib.closing(make_env()) as env:
        env.action_space.seed(0)
        infos = [env.reset(seed=0)[1], env.step(env.action_space.sample())[4]]
        return [{key: info[key] if key in keys else None for key in info} for info in infos]


def _describe(env: gymnasium.Env) -> tuple[Any, ...]:
    if not isinstance(env, gymnasium.Env):
        raise TypeError(f"expected a gymnasium.Env, got {env!r}")
    return env.observation_space, env.action_space


def main(channel: int, memory_file: int, options_file: int, lifeline: int) -> None:
    for descriptor in (channel, memory_file, options_file, lifeline):
        os.set_inheritable(descriptor, False)
    # The channel itself stays open to the end: its closing tells the pool that all is done.
    parent = Connection(os.dup(channel))
    with contextlib.ExitStack() as stack:
        try:
            make_env, count, keys = parent.recv()
            infos = _sample_infos(make_env, keys) if keys else []
            envs, spaces = [], []
            for _ in range(count):
                envs.append(make_env())
                spaces.append(_describe(envs[-1]))
                stack.callback(envs[-1].close)
            parent.send_bytes(cloudpickle.dumps((spaces, infos)))
        except Exception:
            parent.send(_traceback())
            return
        with contextlib.suppress(EOFError, ConnectionError):  # The pool has ended.
            layout, rows = parent.recv()
            records = np.frombuffer(mmap.mmap(memory_file, 0), layout.dtype)[rows]
            parent.send(None)
            Worker(envs, layout, records, options_file).serve(
                channel, _cpu_mover(rows.start, rows.step)
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
