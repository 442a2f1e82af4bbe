"""An mjModel as the equations see it."""

from collections.abc import Collection
from typing import Any

import mujoco
import numpy as np

from envpool2.sim.mujoco.simd.codegen.program import Program
from envpool2.sim.mujoco.simd.physics.algebra import Array, array, tidy

# Stands for the world where a degree of freedom is expected, as in dof_parentid. A list with an
# entry for each degree of freedom keeps the world's last.
WORLD = -1
_GEOMETRY = ("_pos", "_ipos", "_axis")


class Model:
    """Has mjModel's attributes, and `gravity`.

    Arrays of doubles hold Python floats, which become constants of the program. Those named in
    `varying` hold inputs instead, so that each env has its own.
    """

    def __init__(self, source: mujoco.MjModel, program: Program, varying: Collection[str]) -> None:
        self.source = source
        self._program = program
        self._varying = varying
        self.timestep: float = source.opt.timestep
        # For each body, the last degree of freedom that moves it.
        self.carrier = [WORLD] * source.nbody
        for body in range(1, source.nbody):
            dofs = self.dofs_of_body(body)
            self.carrier[body] = dofs[-1] if dofs else self.carrier[self.body_parentid[body]]

    def __getattr__(self, name: str) -> Any:
        value = getattr(self.source.opt if name in ("gravity", "wind") else self.source, name)
        if name in self._varying:
            inputs = array(self._program.input((f"model.{name}", i)) for i in range(value.size))
            value = inputs.reshape(value.shape)
        elif isinstance(value, np.ndarray) and value.dtype == np.float64:
            value = tidy(value) if name.endswith(_GEOMETRY) else value.astype(object)
        elif isinstance(value, np.ndarray):
            value = value.tolist()
        setattr(self, name, value)
        return value

    def has(self, *features: str) -> bool:
        """Whether none of these is disabled. They are named as in <flag>."""
        bits = (int(getattr(mujoco.mjtDisableBit, f"mjDSBL_{name.upper()}")) for name in features)
        return not any(self.opt.disableflags & bit for bit in bits)

    def name_of(self, kind: str, index: int) -> str:
        """Such as "geom 'foot'" or "geom 3"."""
        name = getattr(self.source, kind)(index).name
        return f"{kind} {name!r}" if name else f"{kind} {index}"

    def joints_of_body(self, body: int) -> range:
        return range(self.body_jntadr[body], self.body_jntadr[body] + self.body_jntnum[body])

    def dofs_of_body(self, body: int) -> range:
        return range(self.body_dofadr[body], self.body_dofadr[body] + self.body_dofnum[body])

    def moves(self, body: int) -> bool:
        return self.carrier[body] != WORLD

    def dofs_that_move(self, body: int) -> list[int]:
        dofs, dof = [], self.carrier[body]
        while dof != WORLD:
            dofs.append(dof)
            dof = self.dof_parentid[dof]
        return dofs

    def sum_over_subtrees(self, of_bodies: list[Array]) -> list[Array]:
        sums = list(of_bodies)
        for body in reversed(range(1, self.nbody)):
            parent = self.body_parentid[body]
            sums[parent] = sums[parent] + sums[body]
        return sums

    def sum_by_carrier(self, of_bodies: list[Array]) -> list[Array]:
        sums = [of_bodies[0] * 0.0] * (self.nv + 1)
        for carrier, of_body in zip(self.carrier, of_bodies, strict=True):
            sums[carrier] = sums[carrier] + of_body
        return sums


def _constants(enumeration: Any, prefix: str, names: str) -> list[int]:
    return [int(getattr(enumeration, prefix + name)) for name in names.split()]


FREE, BALL, SLIDE, HINGE = _constants(mujoco.mjtJoint, "mjJNT_", "FREE BALL SLIDE HINGE")
PLANE, SPHERE, CAPSULE, ELLIPSOID, CYLINDER, BOX = _constants(
    mujoco.mjtGeom, "mjGEOM_", "PLANE SPHERE CAPSULE ELLIPSOID CYLINDER BOX"
)


def word_for(enumeration: Any, value: int) -> str:
    """MJCF's word for a member of one of MuJoCo's enumerations: "capsule" for mjGEOM_CAPSULE."""
    return enumeration(int(value)).name.split("_", 1)[1].lower()
