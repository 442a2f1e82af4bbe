"""Draws the README's gallery: python -m tools.gallery"""

from matplotlib.figure import Figure

import envpool2

_TASKS = [
    "CartPole-v1",
    "Ant-v5",
    "WalkerWalk-v1",
    "ALE/Breakout-v5",
    "Taxi-v4",
    "MiniGrid-DoorKey-8x8-v0",
    "LunarLander-v3",
    "CarRacing-v3",
]


def main() -> None:
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    for task_id, axes in zip(_TASKS, figure.subplots(2, 4).flat, strict=True):
        with envpool2.make(task_id, seed=1, render_mode="rgb_array") as env:
            env.reset()
            env.action_space.seed(0)
            for _ in range(60 if task_id.startswith(("Car", "Lunar")) else 12):
                env.step(env.action_space.sample())
            frames = env.render()
            assert frames is not None
            axes.imshow(frames[0])
        axes.set_title(task_id, fontsize=10)
        axes.set(xticks=[], yticks=[])
    figure.savefig("docs/envs/gallery.jpg", dpi=90)


if __name__ == "__main__":
    main()
