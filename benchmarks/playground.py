"""MuJoCo Playground's envs, on MJX's JAX implementation and without the network."""

import struct
from typing import Any
from unittest import mock

GO1 = "Go1JoystickFlatTerrain"
_GO1_MESHES = ("trunk", "hip", "thigh_mirror", "calf", "thigh")


def load(name: str) -> Any:
    """Playground would clone a repository for Go1's meshes. They are only for display."""
    from mujoco_playground import registry
    from mujoco_playground._src import mjx_env
    from mujoco_playground._src.locomotion.go1 import base

    assets = base.get_assets() | {f"{mesh}.stl": _tetrahedron() for mesh in _GO1_MESHES}
    with (
        mock.patch.object(mjx_env, "ensure_menagerie_exists"),
        mock.patch.object(base, "get_assets", return_value=assets),
    ):
        return registry.load(name, config_overrides={"impl": "jax"})


def _tetrahedron() -> bytes:
    """As a binary STL file."""
    origin, x, y, z = (0, 0, 0), (0.01, 0, 0), (0, 0.01, 0), (0, 0, 0.01)
    faces = [(origin, y, x), (origin, x, z), (origin, z, y), (x, y, z)]
    packed = (struct.pack("<12x9f2x", *a, *b, *c) for a, b, c in faces)
    return struct.pack("<80xI", len(faces)) + b"".join(packed)
