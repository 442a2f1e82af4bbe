"""Writes results as a table and a chart."""

import os
import platform
import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.harness import Result, describe


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return (
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}, JAX {version('jax')}"
    )


def write_table(results: Sequence[Result], path: Path) -> None:
    lines = [
        machine(),
        "",
        "| Case | Measured | Beside (ratio of the first to it) |",
        "|---|---|---|",
    ]
    for result in results:
        first, *others = describe(result)
        lines.append(f"| {result.title} | {first} | {', '.join(others)} |")
    path.write_text("\n".join(lines) + "\n")


def write_chart(results: Sequence[Result], path: Path) -> None:
    """A bar for each contender of each race."""
    races = [result for result in results if result.unit == "steps/s"]
    if not races:
        return
    bars = sum(len(race.values) + 1 for race in races)
    figure = Figure(figsize=(9, 1 + 0.19 * bars), layout="constrained")
    axes = figure.subplots()
    place, middles = 0, []
    for race in races:
        middles.append(place + (len(race.values) - 1) / 2)
        for name, value in race.values.items():
            is_first = name not in race.ratios
            bar = axes.barh(place, value, 0.9, color="#d9480f" if is_first else "#adb5bd")
            label = name if is_first else f"{name} (÷{race.ratios[name]:.3g})"
            axes.bar_label(bar, [label], padding=3, fontsize=8)
            place += 1
        place += 1
    axes.set_yticks(middles, [race.title for race in races], fontsize=9)
    axes.set(xscale="log", xlabel="env steps per second", ylim=(place - 1, -1))
    axes.set_title(machine(), fontsize=9)
    axes.set_xlim(right=axes.get_xlim()[1] * 3)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)
