"""Runs contenders in turn, each in its own process, and compares them round by round."""

import contextlib
import enum
import os
import pickle
import re
import select
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
_LONGEST_WAIT_SECONDS = 1200


class Kind(enum.Enum):
    OURS = enum.auto()
    REFERENCE = enum.auto()
    PEER = enum.auto()


@dataclass(frozen=True)
class Contender:
    """A call of a module-level function, made in a fresh process."""

    call: Callable[[], Any]
    kind: Kind


def ours(function: Callable[..., Any], *args: Any, **options: Any) -> Contender:
    """A call that measures envpool2. It may run on another checkout, so it uses public names."""
    return Contender(partial(function, *args, **options), Kind.OURS)


def reference(function: Callable[..., Any], *args: Any, **options: Any) -> Contender:
    """A call that measures other people's code in this venv."""
    return Contender(partial(function, *args, **options), Kind.REFERENCE)


def peer(function: Callable[..., Any], *args: Any, **options: Any) -> Contender:
    """The same, in the peers' venv."""
    return Contender(partial(function, *args, **options), Kind.PEER)


class Worker:
    """The parent's end of `benchmarks.worker`."""

    def __init__(self, process: subprocess.Popen[bytes], contender: Contender) -> None:
        assert process.stdin and process.stdout
        self._requests, self._answers = process.stdin, process.stdout
        self._contender = contender

    def request(self, message: Any) -> None:
        with contextlib.suppress(BrokenPipeError):  # `answer` reports it.
            pickle.dump(message, self._requests)

    def answer(self) -> Any:
        if not select.select([self._answers], [], [], _LONGEST_WAIT_SECONDS)[0]:
            raise SystemExit(f"a contender hangs: {self._contender.call}")
        try:
            return pickle.load(self._answers)
        except EOFError:
            raise SystemExit(f"a contender failed: {self._contender.call}") from None


@contextlib.contextmanager
def start_worker(
    contender: Contender, python: Path = Path(sys.executable), checkout: Path = ROOT
) -> Iterator[Worker]:
    """Starts the contender's call, with the envpool2 of `checkout`, and does not wait for it."""
    command = [str(python), "-Wignore", "-m", "benchmarks.worker", str(checkout)]
    paths = [str(checkout), *filter(None, [os.environ.get("PYTHONPATH")])]
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, cwd=ROOT, env=variables, stdin=pipe, stdout=pipe, bufsize=0
    ) as process:
        worker = Worker(process, contender)
        worker.request(contender.call)
        try:
            yield worker
        except BaseException:
            process.kill()
            raise
        finally:
            worker.request(None)


def take_turns(workers: dict[str, Worker], rounds: int, seconds: float) -> dict[str, list[float]]:
    """Each worker's steps per second in each round. The turns start once all are ready."""
    for worker in workers.values():
        worker.answer()
    rates: dict[str, list[float]] = {name: [] for name in workers}
    for turn in range(rounds):
        for name in reversed(workers) if turn % 2 else workers:
            workers[name].request(seconds)
            rates[name].append(workers[name].answer())
    return rates


@dataclass(frozen=True)
class Result:
    """Medians over the rounds. A ratio is the first contender's value over another's."""

    title: str
    unit: str
    values: dict[str, float]
    ratios: dict[str, float]


class Bench:
    def __init__(
        self, peer_python: Callable[[], Path], only: str, rounds: int, seconds: float
    ) -> None:
        self._peer_python = peer_python
        self._only = re.compile(only)
        self._rounds = rounds
        self._seconds = seconds
        self.results: list[Result] = []

    def has(self, path: str) -> bool:
        """Whether every checkout that is measured has this file. An older one may not."""
        return (ROOT / path).exists()

    def race(self, title: str, contenders: dict[str, Contender]) -> Result | None:
        """Each contender returns a `worker.Trial`. None if the title was not asked for."""
        if not self._only.search(title):
            return None
        with contextlib.ExitStack() as stack:
            workers = {
                name: stack.enter_context(self._start(it)) for name, it in contenders.items()
            }
            rates = take_turns(workers, self._rounds, self._seconds)
        return self._record(title, "steps/s", rates)

    def probe(
        self, title: str, unit: str, contenders: dict[str, Contender], rounds: int = 1
    ) -> Result | None:
        """Each contender returns a number, such as its memory or its time to start."""
        if not self._only.search(title):
            return None
        values: dict[str, list[float]] = {name: [] for name in contenders}
        for _ in range(rounds):
            for name, contender in contenders.items():
                with self._start(contender) as worker:
                    values[name].append(worker.answer())
        return self._record(title, unit, values)

    def geometric_mean(self, title: str, results: Sequence[Result | None]) -> None:
        """Sums up results with the same contenders, if all of them were measured."""
        measured = [result for result in results if result is not None]
        if len(measured) < len(results):
            return

        def mean(tables: list[dict[str, float]]) -> dict[str, float]:
            return {key: statistics.geometric_mean(t[key] for t in tables) for key in tables[0]}

        values, ratios = mean([r.values for r in measured]), mean([r.ratios for r in measured])
        self._keep(Result(title, measured[0].unit, values, ratios))

    def _record(self, title: str, unit: str, samples: dict[str, list[float]]) -> Result:
        first, *others = samples
        ratios = {
            name: statistics.median(
                a / b for a, b in zip(samples[first], samples[name], strict=True)
            )
            for name in others
        }
        values = {name: statistics.median(each) for name, each in samples.items()}
        return self._keep(Result(title, unit, values, ratios))

    def _keep(self, result: Result) -> Result:
        self.results.append(result)
        print(f"{result.title}: {', '.join(describe(result))}", flush=True)
        return result

    def _start(self, contender: Contender) -> contextlib.AbstractContextManager[Worker]:
        if contender.kind is Kind.PEER:
            return start_worker(contender, self._peer_python())
        return start_worker(contender)


def describe(result: Result) -> list[str]:
    """Each contender's value, and for all but the first, the first's ratio to it."""
    return [
        f"{name} {short(value)} {result.unit}"
        + (f" ({result.ratios[name]:.2f}x)" if name in result.ratios else "")
        for name, value in result.values.items()
    ]


def short(value: float) -> str:
    if value >= 1e6:
        return f"{value / 1e6:.4g} M"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
