"""Keeps the published figures, and writes them into the benchmark page and the README.

`python -m benchmarks.page` writes the kept figures again, without measuring. Only the text
between a `<!-- figures: NAME -->` and its `<!-- end -->` is replaced. NAME is a suite,
`other suites`, `machines` or `headlines`.
"""

import dataclasses
import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness import ROOT, short

KEPT = "benchmarks/figures.jsonl"
PAGES = ("docs/reference/benchmarks.md", "README.md")
_BLOCK = re.compile(r"(<!-- figures: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)
_HEADLINES = {
    "CartPole-v1, 4,096 envs, scan": "CartPole, 4,096 envs inside `scan`",
    "Atari, geometric mean of 12 games": "Atari, 16 envs, mean of 12 games",
    "MuJoCo, geometric mean, EnvPool": "MuJoCo, 32 envs inside `scan`, mean of 4 tasks",
}


@dataclass(frozen=True)
class Figure:
    """A `harness.Result`, with how it was measured. A value may be None if its ratio is known."""

    suite: str
    title: str
    unit: str
    values: dict[str, float | None]
    ratios: dict[str, float]
    turns: str
    machine: str


def kept_figures(root: Path = ROOT) -> list[Figure]:
    return [Figure(**json.loads(line)) for line in (root / KEPT).read_text().splitlines()]


def publish(new: Sequence[Figure], whole_suites: Collection[str], root: Path = ROOT) -> None:
    """The new figures replace those of the same cases, and all those of `whole_suites`."""
    old = [each for each in kept_figures(root) if each.suite not in whole_suites]
    figures = list({(each.suite, each.title): each for each in [*old, *new]}.values())
    lines = (json.dumps(dataclasses.asdict(each)) + "\n" for each in figures)
    (root / KEPT).write_text("".join(lines))
    for page in PAGES:
        (root / page).write_text(filled((root / page).read_text(), figures))


def filled(text: str, figures: Sequence[Figure]) -> str:
    machines = dict.fromkeys(each.machine for each in figures)
    numbers = {machine: number for number, machine in enumerate(machines, 1)}
    placed = {block[2] for block in _BLOCK.finditer(text)}

    def table(suite: str) -> str:
        rows = [_row(each, numbers[each.machine]) for each in figures if each.suite == suite]
        return _table(["Case", "Measured", "Beside it", "Turns", "Machine"], rows)

    def contents(name: str) -> str:
        if name == "machines":
            return "\n".join(f"{number}. {machine}" for machine, number in numbers.items())
        if name == "headlines":
            return _headlines(figures)
        if name == "other suites":
            suites = sorted({each.suite for each in figures} - placed)
            return "\n\n".join(f"### `{suite}`\n\n{table(suite)}" for suite in suites)
        return table(name)

    return _BLOCK.sub(lambda block: f"{block[1]}\n{contents(block[2])}\n\n{block[3]}", text)


def _row(figure: Figure, machine: int) -> list[str]:
    values = [
        f"*{name}*" if value is None else f"*{name}*: {short(value)} {figure.unit}"
        for name, value in figure.values.items()
    ]
    is_race = figure.unit == "steps/s"
    ratios = [f"{short(ratio)} times *{name}*" for name, ratio in figure.ratios.items()]
    beside = ", ".join(ratios if is_race and ratios else values[1:])
    return [figure.title, values[0], beside, figure.turns if is_race else "", str(machine)]


def _headlines(figures: Sequence[Figure]) -> str:
    rows = [
        [label, short(rate), short(each.ratios["EnvPool"])]
        for title, label in _HEADLINES.items()
        for each in figures
        if each.title == title and (rate := each.values["envpool2"])
    ]
    return _table(["Case", "Env steps per second", "Times EnvPool"], rows)


def _table(header: list[str], rows: list[list[str]]) -> str:
    first, *others = (f"| {' | '.join(row)} |" for row in [header, *rows])
    return "\n".join([first, "|---" * len(header) + "|", *others])


if __name__ == "__main__":
    publish([], ())
