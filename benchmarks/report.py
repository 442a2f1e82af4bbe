"""Writes results as a table and a chart."""

import os
import platform
import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.harness import Result, describe

# A virtual machine may say just "Xeon" or "EPYC". The keys are the family and the model.
_GENERATIONS = {
    ("6", "106"): "Ice Lake",
    ("6", "143"): "Sapphire Rapids",
    ("23", "1"): "Zen 1",
    ("23", "49"): "Zen 2",
    ("25", "1"): "Zen 3",
    ("25", "17"): "Zen 4",
    ("26", "2"): "Zen 5",
}
# By their flags, the widest first.
_VECTOR_SETS = {"avx512f": "AVX-512", "avx2": "AVX2", "sse2": "SSE2", "asimd": "Neon"}


def machine() -> str:
    # Where the clock varies, cpuinfo has only its speed of the moment.
    limit = Path("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq")
    megahertz = int(limit.read_text()) / 1000 if limit.exists() else None
    cpu = processor(Path("/proc/cpuinfo").read_text(), len(os.sched_getaffinity(0)), megahertz)
    return f"{cpu}, Python {platform.python_version()}, JAX {version('jax')}"


def processor(cpuinfo: str, cores: int, megahertz: float | None = None) -> str:
    """Describes the first processor of that text. It leaves out what Arm's does not say."""
    facts = dict(re.findall(r"^(.+?)\s*: (.*)$", cpuinfo.partition("\n\n")[0], re.MULTILINE))
    flags = facts.get("flags", facts.get("Features", "")).split()
    details = []
    if "cpu family" in facts:
        family, model = facts["cpu family"], facts["model"]
        details += [_GENERATIONS.get((family, model), ""), f"family {family}, model {model}"]
    if clock := megahertz or float(facts.get("cpu MHz", 0)):
        details.append(f"{clock / 1000:.1f} GHz")
    details.append(next((name for flag, name in _VECTOR_SETS.items() if flag in flags), ""))
    name = facts.get("model name", platform.machine())
    count = f"{cores}{' virtual' * ('hypervisor' in flags)} core{'s' * (cores > 1)}"
    return f"{name} ({', '.join(filter(None, details))}), {count}"


def markdown_table(header: Sequence[str], *rows: Sequence[str]) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cell.replace('|', '&#124;') for cell in cells)} |"

    return "\n".join([line(header), "|---" * len(header) + "|", *map(line, rows)])


def write_table(results: Sequence[Result], path: Path) -> None:
    rows = []
    for result in results:
        first, *others = describe(result)
        rows.append([result.title, first, ", ".join(others)])
    table = markdown_table(["Case", "Measured", "Beside (ratio of the first to it)"], *rows)
    path.write_text(f"{machine()}\n\n{table}\n")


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
