"""An mjModel as the equations see it."""

from typing import Any

import mujoco
import numpy as np

from envpool2.sim.mujoco.simd.codegen.program import Program
from envpool2.sim.mujoco.simd.codegen.values import Mask
from envpool2.sim.mujoco.simd.physics.algebra import Array, array, tidy, zeros
from envpool2.sim.mujoco.simd.request import Request

# Stands for the world where a degree of freedom is expected, as in dof_parentid. A list with an
# entry for each degree of freedom keeps the world's last.
WORLD = -1
_GEOMETRY = ("_pos", "_ipos", "_axis")
_OPTIONS = ("gravity", "wind", "magnetic")
# mj_setConst computes these from other arrays.
_DERIVED = ("body_invweight0", "dof_invweight0", "tendon_invweight0", "tendon_length0")


class Model:
    """Has mjModel's attributes, `gravity`, and what an env sets in mjData besides its controls.

    Arrays of doubles hold Python floats, which become constants of the program. Those that the
    request names hold inputs instead, so that each env has its own.
    """

    def __init__(self, source: mujoco.MjModel, program: Program, request: Request) -> None:
        self.source = source
        self._program = program
        self.varying = {*request.varying, *(_DERIVED if request.varying else ())}
        if "geom_size" in self.varying:
            self.varying.add("geom_rbound")
        # True in a lane whose own arrays the program cannot follow.
        self.is_unusual: Mask = False
        self.timestep: float = source.opt.timestep
        # For each body, the last degree of freedom that moves it.
        self.carrier = [WORLD] * source.nbody
        for body in range(1, source.nbody):
            dofs = self.dofs_of_body(body)
            self.carrier[body] = dofs[-1] if dofs else self.carrier[self.body_parentid[body]]

        mocap_bodies = [self.body_mocapid.index(mocap) for mocap in range(source.nmocap)]
        self.qfrc_applied = zeros(source.nv)
        self.xfrc_applied = zeros(6 * source.nbody).reshape(-1, 6)
        self.mocap_pos = self.body_pos[mocap_bodies]
        self.mocap_quat = self.body_quat[mocap_bodies]
        for name in request.inputs:
            setattr(self, name, self._inputs_like(getattr(self, name), name))

    def __getattr__(self, name: str) -> Any:
        value = shared = getattr(self.source.opt if name in _OPTIONS else self.source, name)
        if name in self.varying:
            value = self._inputs_like(shared, f"model.{name}")
            if "solimp" in name:
                # The power is written into the code.
                for own, usual in zip(value[:, -1], shared[:, -1].tolist(), strict=True):
                    self.is_unusual |= abs(own - usual) > 0
                value[:, -1] = shared[:, -1]
        elif isinstance(value, np.ndarray) and value.dtype == np.float64:
            value = tidy(value) if name.endswith(_GEOMETRY) else value.astype(object)
        elif isinstance(value, np.ndarray):
            value = value.tolist()
        setattr(self, name, value)
        return value

    def _inputs_like(self, example: Array, name: str) -> Array:
        inputs = array(self._program.input((name, i)) for i in range(example.size))
        return inputs.reshape(example.shape)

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
        return self.chain(self.carrier[body])

    def chain(self, dof: int) -> list[int]:
        """It, and those that carry it, towards the root."""
        dofs = []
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
