"""The rows of a contact: the edges of its friction pyramid, or its normal if it has no friction.

The edges are the normal plus and minus each of the `sides`, which are wrenches about the contact's
point. Working with those takes half the arithmetic of working with the edges one by one.
"""

import math
from typing import Any

from envpool2.sim.mujoco.simd.codegen.memory import Record
from envpool2.sim.mujoco.simd.codegen.values import Real
from envpool2.sim.mujoco.simd.physics import algebra
from envpool2.sim.mujoco.simd.physics.algebra import Array, cross, dot, join, symmetric_outer, zeros
from envpool2.sim.mujoco.simd.physics.colliders import Contact

_OF_EACH_EDGE = ("reference", "weight", "residual", "force", "base_residual", "base_force")


def sides_of(contact: Contact, friction: Array) -> list[Array]:
    """Two for sliding, one for spinning and two for rolling, as far as there are coefficients."""
    tangents = [contact.tangent, cross(contact.normal, contact.tangent)]
    directions = [join(zeros(3), tangent) for tangent in tangents]
    directions += [join(axis, zeros(3)) for axis in (contact.normal, *tangents)]
    return [direction * mu for direction, mu in zip(directions, friction, strict=False)]


class Pyramid:
    def __init__(self, point: Array, normal: Array, sides: list[Array]) -> None:
        self.point = point
        self.normal = normal
        self.sides = sides
        self._axis = join(zeros(3), normal)

    def wrenches(self) -> list[Array]:
        """Of the edges, about the point that all bodies share."""
        return [algebra.wrench_at(self.point, x[3:], x[:3]) for x in _edges(self._axis, self.sides)]

    def along_edges(self, motion: Array) -> list[Real]:
        local = join(motion[:3], algebra.velocity_at(motion, self.point))
        return _edges(dot(self._axis, local), [dot(side, local) for side in self.sides])

    def total_wrench(self, forces: list[Real]) -> Array:
        local = self._axis * sum(forces)
        for side, plus, minus in zip(self.sides, forces[::2], forces[1::2], strict=False):
            local = local + side * (plus - minus)
        return algebra.wrench_at(self.point, local[3:], local[:3])

    def total_inertia(self, weights: list[Real]) -> Array:
        """The sum of each edge's weight times its outer square."""
        along_axis, local = self._axis * sum(weights), algebra.NO_INERTIA
        for side, plus, minus in zip(self.sides, weights[::2], weights[1::2], strict=False):
            along_axis = along_axis + side * (plus - minus)
            along_side = self._axis * (plus - minus) + side * (plus + minus)
            local = local + symmetric_outer(along_side, side)
        return algebra.inertia_at(self.point, local + symmetric_outer(along_axis, self._axis))


def _edges(normal: Any, sides: list[Any]) -> list[Any]:
    return [normal + side * sign for side in sides for sign in (1, -1)] or [normal]


class Edge:
    """One row of a contact whose rows share a record."""

    lowest, highest, offset = 0.0, math.inf, 0.0

    def __init__(self, record: Record, number: int) -> None:
        self.__dict__.update(_record=record, _number=number)

    @staticmethod
    def field(name: str, number: int) -> str:
        return f"{name}_{number}" if name in _OF_EACH_EDGE else name

    def __getattr__(self, name: str) -> Any:
        return getattr(self._record, self.field(name, self._number))

    def __setattr__(self, name: str, new: Real) -> None:
        setattr(self._record, self.field(name, self._number), new)
