"""The program of a worker process: it builds its envs, then serves the pool until that ends."""

import contextlib
import ctypes
import dataclasses
import functools
import os
import select
import signal
import struct
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from typing import IO, Any

import gymnasium

from envpool2._spec import machine
from envpool2._subprocess import info_layout, pickles, sources, states
from envpool2._subprocess.context import Parent
from envpool2._subprocess.generators import GlobalGeneratorWatch
from envpool2._subprocess.records import Records
from envpool2._subprocess.stepper import Stepper
from envpool2._subprocess.writer import Writer

_COUNT = struct.Struct("=i")
_NO_FAILURE = _COUNT.pack(0)
_SPIN_SECONDS = 300e-6


class Worker:
    """The pool calls the public methods, those up to `attach` once and in this order.

    An env's place is its index among the worker's envs.
    """

    def __init__(self, parent: Parent, memory_file: int, options_file: int) -> None:
        self._parent = parent
        self._memory_file, self._options_file = memory_file, options_file
        self._envs: list[gymnasium.Env] = []
        self._env_ids = range(0)
        self._generators: GlobalGeneratorWatch | None = None

    def adopt(self, context: dict[str, Any], pickled_functions: bytes, env_ids: range) -> None:
        self._parent.adopt(**context)
        functions = pickles.from_pool(pickled_functions)
        self._has_one_function = len(functions) == 1
        self._functions = [functions[i % len(functions)] for i in env_ids]
        self._env_ids = env_ids

    def sample_info(self, keys: list[str]) -> Any:
        return info_layout.sample_types(functools.partial(self._make, self._functions[0]), keys)

    def build(self, render_mode: str | None, time_limit: int | None) -> list[tuple[Any, Any]]:
        """Gives the first env's spaces, and those that differ from them."""
        for function in self._functions:
            env = self._make(function)
            self._envs.append(env)
            if render_mode is not None:
                sources.set_render_mode(env, render_mode)
            spec = env.unwrapped.spec
            if time_limit and spec and spec.max_episode_steps is None:  # The core keeps it.
                env.unwrapped.spec = dataclasses.replace(spec, max_episode_steps=time_limit)
        self._functions.clear()
        first, *others = [(env.observation_space, env.action_space) for env in self._envs]
        return [first, *(spaces for spaces in others if spaces != first)]

    def describe(self, taken_options: tuple[str, ...]) -> tuple[Any, ...]:
        env = self._envs[0]
        return dict(env.metadata), env.render_mode, sources.clashes(env, taken_options)

    def measure_pickles(self) -> tuple[list[str], int | str]:
        """The envs' classes, and the size of the largest pickle or why an env has none."""
        envs = self._envs[:1] if self._has_one_function else self._envs
        classes = [type(env.unwrapped).__qualname__ for env in envs]
        try:
            return classes, max(map(states.pickled_size, envs))
        except Exception as error:
            return classes, f"{type(error).__name__}: {error}"

    def attach(self, layout: Records, num_envs: int, strict: bool) -> None:
        own = slice(self._env_ids.start, None, self._env_ids.step)
        records, rows = (each[own] for each in layout.map(self._memory_file, num_envs))
        warn = None if strict else functools.partial(self._parent.warn, "bounds")
        writer = Writer(layout, records, warn)
        self._info = writer.info
        self._states = states.States(self._envs, records, rows, writer.info.remainders)
        self._stepper = Stepper(
            self._envs, layout, records, writer, self._states, self._options_file
        )
        self._move_to_own_cpu = _cpu_mover(own.start, own.step)
        if num_envs > 1:
            warn = functools.partial(self._parent.warn, "generators")
            self._generators = GlobalGeneratorWatch(warn)

    def for_each(self, method: str, calls: list[tuple[Any, ...]]) -> list[Any]:
        """Runs one of the methods below. Each call is a place, and the other arguments."""
        return [getattr(self, method)(*call) for call in calls]

    def apply(self, place: int, function: Callable[..., Any], *arguments: Any) -> Any:
        self._states.prepared.pop(place, None)
        return function(self._envs[place], *arguments)

    def remainder(self, place: int, number: int) -> bytes | None:
        """None if another thread has stepped the env on in the meantime."""
        return self._info.remainders[place].get(number)

    def prepare_state(self, place: int) -> bytes:
        return self._states.prepare(place)

    def prepare_tail(self, place: int, tail: bytes) -> None:
        self._states.tails[place] = tail

    def pack(self, place: int) -> bytes:
        return self._states.pack(place)

    def unpack(self, place: int, state: bytes) -> None:
        self._states.unpack(place, state)

    def require_info_to_fit(self) -> None:
        self._info.fields_must_fit = True

    def serve_steps(self, channel: IO[bytes]) -> None:
        """A request is a count, then that many places. The answer lists the envs that failed."""
        head = channel.read(_COUNT.size)
        if not head:
            raise EOFError
        places = memoryview(channel.read(_COUNT.unpack(head)[0] * _COUNT.size)).cast("i").tolist()
        self._move_to_own_cpu()
        failures = self._stepper.run(places)
        if self._generators is not None:
            try:
                self._generators.check_now_and_then()
            except RuntimeError as error:  # The user has made warnings errors.
                failures.setdefault(places[0], str(error))
        answer = _answer_of(failures) if failures else _NO_FAILURE
        while answer:
            answer = answer[os.write(channel.fileno(), answer) :]

    def serve_call(self, calls: Connection) -> None:
        message = calls.recv_bytes()
        try:
            method, arguments = pickles.from_pool(message)
            answer = pickles.from_worker((True, getattr(self, method)(*arguments)))
        except Exception as error:
            text, pickled = traceback.format_exc(), b""
            with contextlib.suppress(Exception):
                pickled = pickles.from_worker(error)
            answer = pickles.from_worker((False, (pickled, text)))
        calls.send_bytes(answer)

    def close(self) -> None:
        """An env that fails to close does not keep the others from it."""
        if self._generators is not None:
            with _printing_errors():
                self._generators.check()
        for env_id, env in zip(self._env_ids, self._envs, strict=False):
            with _printing_errors():
                self._parent.ask("closing", env_id)
            try:
                env.close()
            except Exception:
                message = f"env {env_id} failed to close:\n{traceback.format_exc()}"
                with _printing_errors():
                    self._parent.warn(f"close {env_id}", message)
        with _printing_errors():
            self._parent.ask("closing", None)

    def _make(self, function: sources.MakeEnv) -> gymnasium.Env:
        self._parent.restore_registry()
        env = function()
        if not isinstance(env, gymnasium.Env):
            raise TypeError(f"expected a gymnasium.Env, got {env!r}")
        return env


def _answer_of(failures: dict[int, str]) -> bytes:
    body = b"".join(
        f"{place} {why}".replace("\0", " ").encode(errors="replace") + b"\0"
        for place, why in failures.items()
    )
    return _COUNT.pack(len(body)) + body


@contextlib.contextmanager
def _printing_errors() -> Iterator[None]:
    """At the end no call is left that could raise a warning which the user has made an error."""
    try:
        yield
    except (RuntimeError, EOFError, OSError) as error:
        print(f"envpool2: {error}", file=sys.stderr)


def _cpu_mover(index: int, num_workers: int) -> Callable[[], None]:
    """With a worker for each CPU, the kernel often leaves two on one. This parts them unpinned."""
    cpus = machine.allowed_cpus()
    if len(cpus) != num_workers or not hasattr(os, "sched_setaffinity"):
        return lambda: None

    current_cpu = ctypes.CDLL(None).sched_getcpu

    def move_to_own_cpu() -> None:
        if current_cpu() == cpus[index]:
            return
        with contextlib.suppress(OSError):  # The CPU may have been taken away.
            os.sched_setaffinity(0, [cpus[index]])
            os.sched_setaffinity(0, cpus)

    return move_to_own_cpu


def _next_ready(requests: Any, parent: int) -> int:
    """Between quick steps, spinning spares a wake-up and leaves the CPU to whoever wants it."""
    deadline = time.perf_counter() + _SPIN_SECONDS
    while not (ready := requests.poll(0)) and time.perf_counter() < deadline:
        os.sched_yield()
    while not ready and not (ready := requests.poll(500)):
        if os.getppid() != parent:  # A child that C code has forked still holds the lifeline.
            os.killpg(0, signal.SIGKILL)
    return ready[0][0]


def main(
    channel: int, calls: int, questions: int, memory_file: int, options_file: int, lifeline: int
) -> None:
    for descriptor in (channel, calls, questions, memory_file, options_file, lifeline):
        os.set_inheritable(descriptor, False)
    parent = os.getppid()
    worker = Worker(Parent(Connection(questions)), memory_file, options_file)
    call_connection = Connection(calls)
    requests = select.poll()
    requests.register(channel, select.POLLIN)
    requests.register(calls, select.POLLIN)
    with (
        open(channel, "rb") as steps,
        contextlib.closing(worker),
        contextlib.suppress(EOFError, ConnectionError),  # The pool has ended.
    ):
        while True:
            if _next_ready(requests, parent) == channel:
                worker.serve_steps(steps)
            else:
                worker.serve_call(call_connection)
