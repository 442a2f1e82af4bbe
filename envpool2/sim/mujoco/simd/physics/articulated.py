"""Solves (M + extra) a = f in time proportional to the number of joints, without forming M.

This is Featherstone's articulated-body algorithm, which is an L'DL factorisation from the leaves of
the tree to its root. `extra` may hold a diagonal, and any 6 by 6 inertia on each body.
"""

from collections.abc import Callable

from envpool2.sim.mujoco.simd.physics import algebra
from envpool2.sim.mujoco.simd.physics.algebra import Array, dot, zeros
from envpool2.sim.mujoco.simd.physics.kinematics import Motion, Poses

# Takes a degree of freedom, the inertia that it carries and the wrench on that. Returns those two.
Load = Callable[[int, Array, Array], tuple[Array, Array]]


class Factor:
    """Reduced coordinates y = L a are those in which the matrix is the diagonal D."""

    def __init__(
        self,
        poses: Poses,
        inertias: list[Array],
        *,
        diagonal: Array,
        force: Array,
        load: Load | None = None,
    ) -> None:
        """`inertias` are those of the carriers."""
        self._poses, model = poses, poses.model
        self.inverse_pivots = zeros(model.nv)
        self.reduced_solution = zeros(model.nv)
        # How much each joint gives way when the body before it accelerates.
        self._gains: list[Array] = [None] * model.nv
        inertias, wrenches = list(inertias), [zeros(6)] * (model.nv + 1)
        for dof in reversed(range(model.nv)):
            axis, parent = poses.axes[dof], model.dof_parentid[dof]
            inertia, wrench = inertias[dof], wrenches[dof]
            if load:
                inertia, wrench = load(dof, inertia, wrench)
            reaction = algebra.symmetric_times(inertia, axis)
            inverse_pivot = self.inverse_pivots[dof] = 1 / dot(axis, reaction, diagonal[dof])
            gain = self._gains[dof] = reaction * inverse_pivot
            effort = dot(axis, wrench, force[dof])
            self.reduced_solution[dof] = effort * inverse_pivot
            inertias[parent] = inertias[parent] + inertia - algebra.symmetric_outer(gain, reaction)
            wrenches[parent] = wrenches[parent] + wrench - gain * effort

    def reduce(self, jacobian: Array) -> Array:
        """The row that measures, in reduced coordinates, what `jacobian` measures of a."""
        model = self._poses.model
        reduced, wrenches = zeros(model.nv), [zeros(6)] * (model.nv + 1)
        for dof in reversed(range(model.nv)):
            parent = model.dof_parentid[dof]
            reduced[dof] = dot(self._poses.axes[dof], wrenches[dof], jacobian[dof])
            wrenches[parent] = wrenches[parent] + wrenches[dof] - self._gains[dof] * reduced[dof]
        return reduced

    def expand(self, reduced: Array) -> Motion:
        """The acceleration that has these reduced coordinates."""
        model = self._poses.model
        of_dofs, of_carriers = zeros(model.nv), [zeros(6)] * (model.nv + 1)
        for dof, axis in enumerate(self._poses.axes):
            before = of_carriers[model.dof_parentid[dof]]
            of_dofs[dof] = dot(-self._gains[dof], before, reduced[dof])
            of_carriers[dof] = before + axis * of_dofs[dof]
        return Motion(self._poses, of_dofs, of_carriers)
