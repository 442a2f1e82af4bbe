"""Keeps the published figures, and writes them into the benchmark page and the README.

`python -m benchmarks.page` writes the kept figures again, without measuring. Only the text
between a `<!-- figures: NAME -->` and its `<!-- end -->` is replaced:

    SUITE /PATTERN/   the suite's cases whose titles have that regular expression
    SUITE             its other cases
    other suites      the cases that have no block, each suite under a heading
    setup             the machine and the turns
    headlines         the README's table
"""

import dataclasses
import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness import ROOT
from benchmarks.report import markdown_table

KEPT = "benchmarks/figures.jsonl"
PAGES = ("docs/reference/benchmarks.md", "README.md")
_BLOCK = re.compile(r"(<!-- figures: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)
# For a case's title, its name in the README and the rivals that are shown there.
HEADLINES = {
    "CartPole-v1, 4,096 envs, scan": ("CartPole, 4,096 envs", ["EnvPool", "gymnax"]),
    "Atari, geometric mean of 12 games": ("Atari, mean of 12 games", ["EnvPool", "ale-py"]),
    "MuJoCo, geometric mean, EnvPool": ("MuJoCo, mean of 4 tasks", ["EnvPool"]),
    "HalfCheetah-v5, 512 envs, scan, SIMD and EnvPool": (
        "HalfCheetah on [the SIMD engine](docs/guide/simd.md)",
        ["EnvPool"],
    ),
    "Playground's Go1JoystickFlatTerrain, 512 envs in scan": (
        "[Playground's](docs/guide/mjx.md) Go1 on the SIMD engine",
        ["MJX"],
    ),
}


@dataclass(frozen=True)
class Figure:
    """A `harness.Result`, with how it was measured."""

    suite: str
    title: str
    unit: str
    values: dict[str, float]
    ratios: dict[str, float]
    turns: str
    machine: str

    @property
    def is_race(self) -> bool:
        """Other figures, such as memory, are not measured in turns."""
        return self.unit == "steps/s"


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
    setup = _Setup(figures)
    names = [block[2] for block in _BLOCK.finditer(text)]
    in_block = defaultdict(list)
    for each in figures:
        in_block[_block_of(each, names)].append(each)

    def contents(name: str) -> str:
        if name == "setup":
            return setup.description()
        if name == "headlines":
            return _headlines(figures)
        if name == "other suites":
            suites = sorted(set(in_block) - set(names))
            return "\n\n".join(f"## `{each}`\n\n{_table(in_block[each], setup)}" for each in suites)
        return _table(in_block[name], setup) if name in in_block else "These have no figures yet."

    return _BLOCK.sub(lambda block: f"{block[1]}\n{contents(block[2])}\n\n{block[3]}", text)


def _block_of(figure: Figure, names: Iterable[str]) -> str:
    for name in names:
        suite, _, pattern = name.removesuffix("/").partition(" /")
        if suite == figure.suite and pattern and re.search(pattern, figure.title):
            return name
    return figure.suite


class _Setup:
    """The machine and the turns of most figures, which a table leaves unsaid."""

    def __init__(self, figures: Sequence[Figure]) -> None:
        self._machines = _commonest_first(each.machine for each in figures)
        self._turns = _commonest_first(each.turns for each in figures if each.is_race)

    def description(self) -> str:
        lines = [f"- Machine: {machine}." for machine in self._machines[:1]]
        lines += [f"- Turns: {turns} for each contender." for turns in self._turns[:1]]
        lines += [
            f"- Machine {number}, for the rows that name it: {machine}."
            for number, machine in enumerate(self._machines[1:], 2)
        ]
        return "\n".join(lines)

    def exceptions(self, figure: Figure) -> str:
        number = self._machines.index(figure.machine) + 1
        found = [f"machine {number}"] if number > 1 else []
        if figure.is_race and figure.turns != self._turns[0]:
            found.append(f"turns: {figure.turns}")
        return ", ".join(found)


def _commonest_first(values: Iterable[str]) -> list[str]:
    return [value for value, _ in Counter(values).most_common()]


def _table(figures: Sequence[Figure], setup: _Setup) -> str:
    header = ["Case", "Measured", "Beside it", "Other setup"]
    rows = [[*_cells(each), setup.exceptions(each)] for each in figures]
    used = [column for column in zip(header, *rows, strict=True) if any(column[1:])]
    return markdown_table(*zip(*used, strict=True))


def _cells(figure: Figure) -> list[str]:
    unit = re.sub(r"^x\b", "times", figure.unit)
    first, *others = (
        f"*{name}*: {three_digits(value)} {unit}" for name, value in figure.values.items()
    )
    beside = _ratios(figure, figure.ratios) if figure.is_race else ", ".join(others)
    return [figure.title, first.removeprefix("*envpool2*: "), beside]


def _ratios(figure: Figure, rivals: Iterable[str]) -> str:
    return ", ".join(f"{three_digits(figure.ratios[name])} times *{name}*" for name in rivals)


def _headlines(figures: Sequence[Figure]) -> str:
    by_title = {each.title: each for each in figures}
    shown = [by_title[title] for title in HEADLINES if title in by_title]
    rows = []
    for each in shown:
        label, rivals = HEADLINES[each.title]
        rate, *_ = each.values.values()
        rows.append([label, three_digits(rate), _ratios(each, rivals)])
    table = markdown_table(["Case", "Env steps per second", "On the same CPU, that is"], *rows)
    machines = "; and ".join(dict.fromkeys(each.machine for each in shown))
    return f"{table}\n\nMeasured on: {machines}."


def three_digits(value: float) -> str:
    rounded = float(f"{value:.3g}")
    if rounded >= 1e6:
        return f"{three_digits(rounded / 1e6)} M"
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:#.3g}"


if __name__ == "__main__":
    publish([], ())
