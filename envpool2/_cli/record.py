"""`envpool2 record`: a video of random actions."""

import importlib.util
from pathlib import Path
from typing import Any

import numpy as np

import envpool2
from envpool2._cli.progress import with_progress
from envpool2._host.rendering import tile
from envpool2._make import make_either_kind
from envpool2._spec.extras import install_command

# Viewers slow a GIF down if its frames are shorter than 20 ms.
_FASTEST_GIF = 50


def record(task_id: str, options: dict[str, Any], output: str | None, steps: int) -> None:
    path = Path(output or f"{task_id.replace('/', '-')}.gif")
    is_gif = path.suffix.lower() == ".gif"
    if not is_gif and path.suffix.lower() != ".mp4":
        raise ValueError(f"--output must end in .gif or .mp4, got {path}")
    needed = ["imageio"] if is_gif else ["imageio", "imageio_ffmpeg"]
    if not all(map(importlib.util.find_spec, needed)):
        raise ImportError(f"recording needs imageio: {install_command('render')}")
    import imageio.v2 as imageio

    options = {"seed": 0, **options, "render_mode": "rgb_array"}
    with make_either_kind(task_id, **options) as env:
        env.action_space.seed(0)
        env.reset()
        first = _frame(env)
        fps = env.metadata["render_fps"]
        settings: dict[str, Any] = (
            {"mode": "I", "duration": 1000 / min(fps, _FASTEST_GIF), "loop": 0}
            if is_gif
            else {"fps": fps, "macro_block_size": 2}
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        writer: Any = imageio.get_writer(path, **settings)
        with writer:
            writer.append_data(_even_sized(first))
            for _ in with_progress(range(steps)):
                env.step(env.action_space.sample())
                writer.append_data(_even_sized(_frame(env)))
    print(f"wrote {path}")


def _frame(env: envpool2.PoolEnv) -> np.ndarray:
    frames = env.render()
    assert frames is not None
    return tile(frames)


def _even_sized(frame: np.ndarray) -> np.ndarray:
    """As H.264 needs it."""
    return np.pad(frame, [(0, len(frame) % 2), (0, frame.shape[1] % 2), (0, 0)], "edge")
