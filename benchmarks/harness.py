"""Runs contenders in turn, each in its own process, and compares them round by round."""

import contextlib
import pickle
import re
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]


@dataclass(frozen=True)
class Contender:
    call: Callable[[], Any]
    in_peer_venv: bool


def ours(function: Callable[..., Any], *args: Any, **options: Any) -> Contender:
    """A call of a module-level function, made in a fresh process of this interpreter."""
    return Contender(partial(function, *args, **options), in_peer_venv=False)


def peer(function: Callable[..., Any], *args: Any, **options: Any) -> Contender:
    """The same, in the peers' venv."""
    return Contender(partial(function, *args, **options), in_peer_venv=True)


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

    def race(self, title: str, contenders: dict[str, Contender]) -> Result | None:
        """Each contender returns a `worker.Trial`. None if the title was not asked for."""
        if not self._only.search(title):
            return None
        with contextlib.ExitStack() as stack:
            asks = {name: stack.enter_context(self._start(it)) for name, it in contenders.items()}
            for name, ask in asks.items():
                ask(contenders[name].call)
            rates: dict[str, list[float]] = {name: [] for name in contenders}
            for turn in range(self._rounds):
                for name in reversed(asks) if turn % 2 else asks:
                    rates[name].append(asks[name](self._seconds))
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
                with self._start(contender) as ask:
                    values[name].append(ask(contender.call))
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

    @contextlib.contextmanager
    def _start(self, contender: Contender) -> Iterator[Callable[[Any], Any]]:
        python = self._peer_python() if contender.in_peer_venv else sys.executable
        command = [str(python), "-Wignore", "-m", "benchmarks.worker"]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, cwd=ROOT, stdin=pipe, stdout=pipe, bufsize=0) as process:

            def ask(request: Any) -> Any:
                assert process.stdin and process.stdout
                pickle.dump(request, process.stdin)
                try:
                    return pickle.load(process.stdout)
                except EOFError:
                    raise SystemExit(f"a contender failed: {contender.call}") from None

            try:
                yield ask
            finally:
                with contextlib.suppress(BrokenPipeError):
                    assert process.stdin
                    pickle.dump(None, process.stdin)


def describe(result: Result) -> list[str]:
    """Each contender's value, and for all but the first, the first's ratio to it."""
    return [
        f"{name} {_short(value)} {result.unit}"
        + (f" ({result.ratios[name]:.2f}x)" if name in result.ratios else "")
        for name, value in result.values.items()
    ]


def _short(value: float) -> str:
    if value >= 1e6:
        return f"{value / 1e6:.4g} M"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
