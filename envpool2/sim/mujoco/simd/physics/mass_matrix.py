"""The mass matrix, and the solution of systems that have its sparsity.

An entry is not zero only if one of its two degrees of freedom carries the other. Eliminating from
the leaves of the tree to its root keeps it so.
"""

from typing import TypeAlias

from envpool2.sim.mujoco.simd.codegen.values import Real
from envpool2.sim.mujoco.simd.physics import algebra
from envpool2.sim.mujoco.simd.physics.algebra import Array, dot, zeros
from envpool2.sim.mujoco.simd.physics.kinematics import Poses
from envpool2.sim.mujoco.simd.physics.model import Model

# The lower triangle: an entry for each degree of freedom and each of its chain.
TreeMatrix: TypeAlias = dict[tuple[int, int], Real]


def mass_matrix(poses: Poses, inertias: list[Array]) -> TreeMatrix:
    """The composite-rigid-body algorithm. `inertias` are those of the carriers."""
    model, composites = poses.model, list(inertias)
    matrix: TreeMatrix = {}
    for dof in reversed(range(model.nv)):
        momentum = algebra.symmetric_times(composites[dof], poses.axes[dof])
        for other in model.chain(dof):
            armature = model.dof_armature[dof] if other == dof else 0.0
            matrix[dof, other] = dot(poses.axes[other], momentum, armature)
        parent = model.dof_parentid[dof]
        composites[parent] = composites[parent] + composites[dof]
    return matrix


class Factor:
    """A matrix as L' D L. In the reduced coordinates y = L a, it is the diagonal D."""

    def __init__(self, model: Model, matrix: TreeMatrix, force: Array) -> None:
        self._model = model
        self.inverse_pivots = zeros(model.nv)
        # D L, which needs half the memory of keeping both.
        self._scaled: TreeMatrix = {}
        self.reduced_force = zeros(model.nv)
        for dof in reversed(range(model.nv)):
            row = {other: matrix[dof, other] for other in model.chain(dof)}
            effort = force[dof]
            for carried in (x for x in reversed(range(model.nv)) if (x, dof) in self._scaled):
                gain = self._scaled[carried, dof] * self.inverse_pivots[carried]
                for other in row:
                    row[other] -= gain * self._scaled[carried, other]
                effort -= gain * self.reduced_force[carried]
            self.inverse_pivots[dof], self.reduced_force[dof] = 1 / row[dof], effort
            self._scaled |= {(dof, other): entry for other, entry in row.items()}

    def reduce(self, force: Array) -> Array:
        """Also gives the row that measures, of y, what a Jacobian measures of a."""
        reduced = force.copy()
        for dof in reversed(range(self._model.nv)):
            share = reduced[dof] * self.inverse_pivots[dof]
            for other in self._model.chain(dof)[1:]:
                reduced[other] -= share * self._scaled[dof, other]
        return reduced

    def acceleration(self, reduced_force: Array) -> Array:
        result = zeros(self._model.nv)
        for dof in range(self._model.nv):
            rest = reduced_force[dof]
            for other in reversed(self._model.chain(dof)[1:]):
                rest -= self._scaled[dof, other] * result[other]
            result[dof] = rest * self.inverse_pivots[dof]
        return result
