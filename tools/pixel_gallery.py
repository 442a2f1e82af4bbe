"""Draws docs/guide/pixels.png: python -m tools.pixel_gallery"""

import os
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import envpool2

_VIEWS = {
    "WalkerWalk-v1": 0,
    "CheetahRun-v1": 0,
    "FingerTurnEasy-v1": 0,
    "CartpoleSwingup-v1": 0,
    "QuadrupedWalk-v1": 2,
    "DogStand-v1": 0,
    "Ant-v5": 0,
}
_ZOOM = 2


def pair(task_id: str, camera: int) -> np.ndarray:
    """The reference's frame above ours."""
    options: dict[str, Any] = {"render_mode": "rgb_array", "renderer": "opengl", "seed": 0}
    with envpool2.make(task_id, from_pixels=True, camera_id=camera, **options) as env:
        env.reset()
        for _ in range(12):
            obs, *_ = env.step(np.full(env.action_space.shape or (), 0.2, np.float32))
        return np.vstack([*(env.render() or ()), obs[0]])


def main() -> None:
    os.environ.setdefault("MUJOCO_GL", "osmesa")
    sheet = np.hstack([pair(*view) for view in _VIEWS.items()])
    path = Path(__file__).parents[1] / "docs/guide/pixels.png"
    Image.fromarray(sheet.repeat(_ZOOM, 0).repeat(_ZOOM, 1)).save(path, optimize=True)


if __name__ == "__main__":
    main()
