"""Measures envpool2 and its peers, interleaved: python -m benchmarks.run"""

import functools
import importlib
from collections.abc import Sized
from pathlib import Path

from absl import app, flags

from benchmarks import page, peers, report, suites
from benchmarks.against import Comparison
from benchmarks.harness import ROOT, Bench

_SUITES = flags.DEFINE_list("suites", suites.NAMES, "Which suites to run.")
_ONLY = flags.DEFINE_string("only", "", "Run the cases whose title has this regular expression.")
_ROUNDS = flags.DEFINE_integer("rounds", 7, "Turns that each contender gets.", lower_bound=1)
_SECONDS = flags.DEFINE_float(
    "seconds", None, "The length of a turn: 0.25, or 0.08 with --against.", lower_bound=0.001
)
_OUTPUT = flags.DEFINE_string("output", "build/benchmark", "The folder for the table and chart.")
_PUBLISH = flags.DEFINE_bool("publish", False, "Write the figures into the docs and the README.")
_AGAINST = flags.DEFINE_string(
    "against", None, "Another built checkout of envpool2, to compare with in place of the peers."
)
_PEER_PYTHON = flags.DEFINE_string(
    "peer_python", None, "An interpreter that has the peers. By default they go to build/peers."
)
flags.register_validator(
    "suites", lambda names: set(names) <= set(suites.NAMES), f"choose from {suites.NAMES}"
)
flags.register_validator(
    "against",
    lambda path: path is None or any(Path(path).glob("envpool2/_core*.so")),
    "must be a checkout of envpool2 that was built in place",
)
flags.register_multi_flags_validator(
    ["against", "publish"],
    lambda given: not all(given.values()),
    "--against compares two checkouts, and has nothing to --publish",
)


@functools.cache
def peer_python() -> Path:
    return Path(_PEER_PYTHON.value or peers.install(ROOT / "build/peers"))


def measure(bench: Bench) -> list[str]:
    """Returns the suite of each of the bench's results."""
    names: list[str] = []
    for name in _SUITES.value:
        importlib.import_module(f"{suites.__name__}.{name}").measure(bench)
        names += [name] * (len(bench.results) - len(names))
    return names


def output_folder(results: Sized) -> Path:
    if not results:
        raise app.UsageError(f"no case matches --only={_ONLY.value}")
    output = Path(_OUTPUT.value)
    output.mkdir(parents=True, exist_ok=True)
    return output


def compare_with_peers() -> None:
    seconds = _SECONDS.value or 0.25
    bench = Bench(peer_python, _ONLY.value, _ROUNDS.value, seconds)
    suite_of_results = measure(bench)
    output = output_folder(bench.results)
    report.write_table(bench.results, output / "results.md")
    report.write_chart(bench.results, output / "results.png")
    print(f"wrote the table and the chart to {output}")
    if _PUBLISH.value:
        turns, machine = f"{_ROUNDS.value} of {seconds:g} s", report.machine()
        figures = [
            page.Figure(suite, **vars(result), turns=turns, machine=machine)
            for suite, result in zip(suite_of_results, bench.results, strict=True)
        ]
        page.publish(figures, whole_suites=() if _ONLY.value else _SUITES.value)
        print(f"rewrote {' and '.join(page.PAGES)}")


def compare_with_checkout(other: Path) -> None:
    comparison = Comparison(other, _ONLY.value, _ROUNDS.value, _SECONDS.value or 0.08)
    measure(comparison)
    path = output_folder(comparison.changes) / "against.md"
    table = [comparison.HEADER, *(change.row() for change in comparison.changes)]
    path.write_text("\n".join([report.machine(), "", *table, "", comparison.summary(), ""]))
    print(f"\n{comparison.summary()}\n\nwrote the table to {path}")


def main(_: list[str]) -> None:
    if _AGAINST.value is None:
        compare_with_peers()
    else:
        compare_with_checkout(Path(_AGAINST.value))


if __name__ == "__main__":
    app.run(main)
