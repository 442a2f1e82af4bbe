"""Draws the README's gallery: python -m tools.gallery"""

import math
import runpy
from pathlib import Path

from matplotlib.figure import Figure

import envpool2

_ROOT = Path(__file__).parents[1]
_COLUMNS = 4


def pictured_tasks() -> dict[str, int]:
    """The ids that the families chose, each with the steps to take before its frame."""
    files = sorted(_ROOT.glob("tests/families/*/samples.py"))
    chosen = [runpy.run_path(str(file))["PICTURED"] for file in files]
    return {task_id: steps for each in chosen for task_id, steps in each.items()}


def main() -> None:
    tasks = pictured_tasks()
    rows = math.ceil(len(tasks) / _COLUMNS)
    figure = Figure(figsize=(10, 2.3 * rows), layout="constrained")
    for place, (task_id, steps) in enumerate(tasks.items(), start=1):
        axes = figure.add_subplot(rows, _COLUMNS, place)
        with envpool2.make(task_id, seed=1, render_mode="rgb_array") as env:
            env.reset()
            env.action_space.seed(0)
            for _ in range(steps):
                env.step(env.action_space.sample())
            frames = env.render()
        assert frames is not None
        axes.imshow(frames[0])
        axes.set_title(task_id, fontsize=10)
        axes.set(xticks=[], yticks=[])
    figure.savefig(_ROOT / "docs/envs/gallery.jpg", dpi=90)


if __name__ == "__main__":
    main()
