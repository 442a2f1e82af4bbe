"""Compares CarRacing's observations with Gymnasium's, and draws both.

python -m envpool2.envs.box2d.benchmark_pixels docs/envs/car_racing.png
"""

import sys

import gymnasium
import numpy as np

from benchmarks import drivers

SEEDS = range(4)
STEPS = 500
DASHBOARD = 84  # its first row
PICTURED_STEPS = [6, 25, 150, 400]


def follow_the_road(frame: np.ndarray, step: int) -> np.ndarray:
    ahead = frame[56].astype(int)
    road = np.flatnonzero(np.ptp(ahead, axis=-1) < 10)
    steering = (road.mean() - 47.5) / 25 if len(road) else 0
    return np.array([steering, 0.3 if step < 60 else 0.01, 0], np.float32)


def drive_both(seed: int) -> np.ndarray:
    """Frames by step, Gymnasium's and then ours."""
    reference, pool = gymnasium.make("CarRacing-v3"), drivers.make("envpool2", "CarRacing-v3")
    frames = [(reference.reset(seed=seed)[0], pool.reset(seed=seed)[0][0])]
    for step in range(STEPS - 1):
        action = follow_the_road(frames[-1][0], step)
        theirs, _, terminated, *_ = reference.step(action)
        frames.append((theirs, pool.step(action[None])[0][0]))
        if terminated:
            break
    return np.array(frames)


def difference_of(frames: np.ndarray) -> np.ndarray:
    return np.abs(frames[:, 0].astype(np.int16) - frames[:, 1])


def draw(frames: np.ndarray, path: str) -> None:
    from matplotlib.figure import Figure

    rows = {
        "Gymnasium": frames[:, 0],
        "envpool2": frames[:, 1],
        "difference, times 4": np.minimum(4 * difference_of(frames), 255),
    }
    figure = Figure(figsize=(8.4, 6.4), layout="constrained")
    for axes, (name, images) in zip(figure.subplots(3, len(frames)), rows.items(), strict=True):
        axes[0].set_ylabel(name)
        for each, image in zip(axes, images, strict=True):
            each.imshow(image, interpolation="nearest")
            each.set(xticks=[], yticks=[])
    figure.savefig(path, dpi=100)


def main(picture: str) -> None:
    drives = [drive_both(seed) for seed in SEEDS]
    difference = difference_of(np.concatenate(drives))
    print(f"{len(difference):,} frames, on a scale of 0 to 255")
    parts = {
        "whole frame": difference,
        "field": difference[:, :DASHBOARD],
        "dashboard": difference[:, DASHBOARD:],
    }
    for name, part in parts.items():
        print(
            f"{name}: mean {part.mean():.2f}, largest {part.max()}, "
            f"equal {(part == 0).mean():.1%}, within 8 {(part <= 8).mean():.2%}"
        )
    draw(drives[0][PICTURED_STEPS], picture)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    main(sys.argv[1])
