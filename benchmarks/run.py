"""Measures envpool2 and its peers, interleaved: python -m benchmarks.run"""

import functools
import importlib
import pkgutil
from pathlib import Path

from absl import app, flags

from benchmarks import families, peers, report
from benchmarks.harness import ROOT, Bench

SUITES = [
    module.name
    for module in pkgutil.iter_modules(families.__path__)
    if hasattr(importlib.import_module(f"{families.__name__}.{module.name}"), "measure")
]

_SUITES = flags.DEFINE_list("suites", SUITES, "Which suites to run.")
_ONLY = flags.DEFINE_string("only", "", "Run the cases whose title has this regular expression.")
_ROUNDS = flags.DEFINE_integer("rounds", 7, "Turns that each contender gets.", lower_bound=1)
_SECONDS = flags.DEFINE_float("seconds", 0.25, "The length of a turn.", lower_bound=0.001)
_OUTPUT = flags.DEFINE_string("output", "build/benchmark", "The folder for the table and chart.")
_PEER_PYTHON = flags.DEFINE_string(
    "peer_python", None, "An interpreter that has the peers. By default they go to build/peers."
)
flags.register_validator("suites", lambda names: set(names) <= set(SUITES), f"choose from {SUITES}")


@functools.cache
def peer_python() -> Path:
    return Path(_PEER_PYTHON.value or peers.install(ROOT / "build/peers"))


def main(_: list[str]) -> None:
    bench = Bench(peer_python, _ONLY.value, _ROUNDS.value, _SECONDS.value)
    for name in _SUITES.value:
        importlib.import_module(f"{families.__name__}.{name}").measure(bench)
    if not bench.results:
        raise app.UsageError(f"no case matches --only={_ONLY.value}")
    output = Path(_OUTPUT.value)
    output.mkdir(parents=True, exist_ok=True)
    report.write_table(bench.results, output / "results.md")
    report.write_chart(bench.results, output / "results.png")
    print(f"wrote the table and the chart to {output}")


if __name__ == "__main__":
    app.run(main)
