"""Shares MuJoCo and the simulation code with the mujoco family."""

from tools.families.mujoco import with_physics
from tools.native_build import Library


def libraries(plain: Library) -> list[Library]:
    return [with_physics(plain)]
