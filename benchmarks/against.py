"""Runs envpool2's side of each case in this checkout and in another, in turns."""

import contextlib
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.harness import ROOT, Bench, Contender, Kind, short, start_worker, take_turns

_LOWEST_SHOWN = 5


@dataclass(frozen=True)
class Change:
    """One case's values, round by round."""

    title: str
    unit: str
    here: list[float]
    there: list[float]

    def quartiles(self) -> list[float]:
        """Of the rounds' ratios of this checkout's value to the other's."""
        # A probe, such as an idle pool's CPU time, may be zero on both sides.
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.quantile(np.divide(self.here, self.there), [0.25, 0.5, 0.75]).tolist()

    def row(self) -> str:
        low, middle, high = self.quartiles()
        here, there = (short(statistics.median(each)) for each in (self.here, self.there))
        spread = f"{low:.2f} to {high:.2f}" if len(self.here) > 1 else ""
        return f"| {self.title} | {self.unit} | {here} | {there} | {middle:.2f} | {spread} |"


class Comparison(Bench):
    """Takes a suite's cases as a `Bench` does, and leaves out all contenders but ours."""

    HEADER = (
        "| Case | Unit | Here | There | Ratio | Middle half of the rounds |\n"
        "|---|---|---|---|---|---|"
    )

    def __init__(self, other: Path, only: str, rounds: int, seconds: float) -> None:
        super().__init__(lambda: Path(sys.executable), only, rounds, seconds)
        self._checkouts = {"here": ROOT, "there": other.resolve()}
        self._measured: set[str] = set()
        self.changes: list[Change] = []

    def has(self, path: str) -> bool:
        return all((checkout / path).exists() for checkout in self._checkouts.values())

    def race(self, title: str, contenders: dict[str, Contender]) -> None:
        for case, contender in self._new_cases(title, contenders).items():
            with contextlib.ExitStack() as stack:
                workers = {
                    side: stack.enter_context(start_worker(contender, checkout=checkout))
                    for side, checkout in self._checkouts.items()
                }
                rates = take_turns(workers, self._rounds, self._seconds)
            self._add(Change(case, "steps/s", **rates))

    def probe(
        self, title: str, unit: str, contenders: dict[str, Contender], rounds: int = 1
    ) -> None:
        for case, contender in self._new_cases(title, contenders).items():
            values: dict[str, list[float]] = {side: [] for side in self._checkouts}
            for _ in range(rounds):
                for side, checkout in self._checkouts.items():
                    with start_worker(contender, checkout=checkout) as worker:
                        values[side].append(worker.answer())
            self._add(Change(case, unit, **values))

    def summary(self) -> str:
        speeds = {
            each.title: each.quartiles()[1] for each in self.changes if each.unit == "steps/s"
        }
        if not speeds:
            return ""
        mean = statistics.geometric_mean(speeds.values())
        lowest = sorted(speeds, key=speeds.__getitem__)[:_LOWEST_SHOWN]
        lines = [
            f"The geometric mean of {len(speeds)} ratios of speed is {mean:.3f}. The lowest:\n"
        ]
        return "\n".join([*lines, *(f"- {speeds[title]:.2f}: {title}" for title in lowest)])

    def _new_cases(self, title: str, contenders: dict[str, Contender]) -> dict[str, Contender]:
        """Ours, by title. A call that several cases share is measured once."""
        if not self._only.search(title):
            return {}
        ours = {name: each for name, each in contenders.items() if each.kind is Kind.OURS}
        cases = {}
        for name, contender in ours.items():
            if repr(contender.call) not in self._measured:
                self._measured.add(repr(contender.call))
                cases[title if len(ours) == 1 else f"{title}: {name}"] = contender
        return cases

    def _add(self, change: Change) -> None:
        if not self.changes:
            print(self.HEADER)
        self.changes.append(change)
        print(change.row(), flush=True)
