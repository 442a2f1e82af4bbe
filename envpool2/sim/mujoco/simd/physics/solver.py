"""Newton's method on MuJoCo's primal problem: find the acceleration a with M a = f + J' force(a).

Each row's force is made of straight lines. With one line chosen for each row the equation is
linear, and its solution is Newton's next point. If every row is still on its line there, that point
is the exact answer. A lane that has reached it computes the same bits again, however long its
neighbours take.
"""

from dataclasses import dataclass

from envpool2.sim.mujoco.simd.codegen.memory import Variable
from envpool2.sim.mujoco.simd.codegen.program import Program
from envpool2.sim.mujoco.simd.codegen.values import Mask, Real, clip, maximum, select
from envpool2.sim.mujoco.simd.physics.algebra import TINY, Array, array, dot
from envpool2.sim.mujoco.simd.physics.articulated import Factor
from envpool2.sim.mujoco.simd.physics.kinematics import Motion, Poses
from envpool2.sim.mujoco.simd.physics.rows import Row, Rows, line_at

# Full steps are cheap and nearly always enough, but can cycle. Later steps search along the line.
_FULL_STEPS = 4
_MOST_STEPS = 40
_MOST_SEARCH_STEPS = 30
_SEARCH_TOLERANCE = 1e-8


@dataclass(frozen=True)
class Solution:
    """Each row also has its `force`."""

    acceleration: Motion
    failed: Mask


def solve(
    program: Program, poses: Poses, inertias: list[Array], force: Array, rows: Rows
) -> Solution:
    steps = Variable(program, 0.0)
    with program.loop() as continue_while:
        acceleration = _newton_point(program, poses, inertias, force, rows)
        change = Variable(program, 0.0)
        for row, residual in rows.with_residuals(acceleration):
            row.residual = residual
            row.force = row.offset - row.weight * residual
            change.value += _choose_line(row, residual)
        unsettled = change.value > 0
        steps.value = step = steps.value + 1
        continue_while(unsettled & (step < _MOST_STEPS))
        with program.when(step > _FULL_STEPS - 0.5):
            with program.when(step < _FULL_STEPS + 0.5):
                for row in rows:
                    row.base_residual, row.base_force = row.residual, row.force
            with program.when(step > _FULL_STEPS + 0.5):
                _move_base(rows, _line_search(program, rows), unsettled)
    return Solution(acceleration, failed=unsettled)


def _choose_line(row: Row, residual: Real, where: Mask = True) -> Real:
    """Returns a measure of the change, which is zero only if there is none."""
    change: Real = 0.0
    for name, new in line_at(residual, row.inertia, (row.lowest, row.highest), row.weight).items():
        old = getattr(row, name)
        setattr(row, name, select(where, new, old))
        change += abs(new - old)
    return change


def _newton_point(
    program: Program, poses: Poses, inertias: list[Array], force: Array, rows: Rows
) -> Motion:
    """Solves (M + J' weight J) a = f + J' (offset + weight reference)."""
    model = poses.model
    diagonal, force = model.dof_armature.copy(), force.copy()
    for dof, of_dof in enumerate(rows.on_dof):
        for row in of_dof:
            entry, weight = row.jacobian[dof], row.weight
            diagonal[dof] += weight * (entry * entry)
            force[dof] += entry * (row.offset + weight * row.reference)

    def add_plane_contacts(dof: int, inertia: Array, wrench: Array) -> tuple[Array, Array]:
        """A contact with the world acts as more inertia on its body."""
        bodies = [body for body in rows.bodies_on_planes() if model.carrier[body] == dof]
        if not bodies:
            return inertia, wrench
        total_inertia, total_wrench = Variable(program, inertia), Variable(program, wrench)
        for body in bodies:
            for pyramid, edges in rows.on_planes(body):
                total_wrench.value += pyramid.total_wrench([x.weight * x.reference for x in edges])
                total_inertia.value += pyramid.total_inertia([x.weight for x in edges])
        return total_inertia.value, total_wrench.value

    factor = Factor(poses, inertias, diagonal=diagonal, force=force, load=add_plane_contacts)
    return factor.expand(_with_coupling_rows(program, factor, rows))


def _with_coupling_rows(program: Program, factor: Factor, rows: Rows) -> Array:
    """Corrects the reduced solution for the rows that do not fit the tree, one row at a time.

    By the Sherman-Morrison formula, each takes `scale` times the outer square of its `response`
    from the inverse of the matrix.
    """
    solution = factor.reduced_solution
    updates: list[tuple[Array, Real]] = []

    def respond(reduced: Array) -> Array:
        response = reduced * factor.inverse_pivots
        for earlier, scale in updates:
            response = response - earlier * (scale * dot(earlier, reduced))
        return response

    def correct(solution: Array, row: Row, reduced: Array, response: Array) -> tuple[Array, Real]:
        weight = row.weight
        scale = weight / (1 + weight * dot(reduced, response))
        return solution - response * (scale * dot(reduced, solution, -row.reference)), scale

    for row in rows.coupling:
        reduced = factor.reduce(row.jacobian)
        response = respond(reduced)
        solution, scale = correct(solution, row, reduced, response)
        updates.append((response, scale))

    corrected = Variable(program, solution)
    for row in rows.between_bodies:
        with program.when(row.weight > 0):
            reduced = factor.reduce(row.jacobian)
            row.response, row.scale = respond(reduced), 0.0
            for earlier in rows.between_bodies.before(row):
                with program.when(earlier.weight > 0):
                    other = earlier.response
                    row.response -= other * (earlier.scale * dot(other, reduced))
            corrected.value, row.scale = correct(corrected.value, row, reduced, row.response)
    return corrected.value


def _line_search(program: Program, rows: Rows) -> Real:
    """The fraction of the way from the base point to Newton's point at which the cost is least.

    M a - f is J' `force` at Newton's point and J' `base_force` at the base. The cost's slope along
    the way therefore follows from the rows alone.
    """
    fraction, low, high = (Variable(program, start) for start in (1.0, 0.0, 1.0))
    steps = Variable(program, 0.0)
    with program.loop() as continue_while:
        here = fraction.value
        derivatives = Variable(program, array([0.0, 0.0]))
        for row in rows:
            base_residual, base_force = row.base_residual, row.base_force
            rise, force_rise = row.residual - base_residual, row.force - base_force
            free_force = -row.inertia * (base_residual + here * rise)
            true_force = clip(free_force, row.lowest, row.highest)
            weight = select(abs(true_force - free_force) > 0, 0.0, row.inertia)
            imbalance = base_force + here * force_rise - true_force
            derivatives.value += array([imbalance, force_rise + weight * rise]) * rise
        slope, curvature = derivatives.value
        low.value = select(slope < 0, here, low.value)
        high.value = select(slope < 0, high.value, here)
        newton = here - slope / maximum(curvature, TINY)
        inside = (newton > low.value) & (newton < high.value)
        following = select(inside, newton, (low.value + high.value) * 0.5)
        moves = (abs(newton - here) > _SEARCH_TOLERANCE) & (abs(following - here) > 0)
        fraction.value = select(moves, following, here)
        steps.value += 1
        continue_while(moves & (steps.value < _MOST_SEARCH_STEPS))
    return fraction.value


def _move_base(rows: Rows, fraction: Real, unsettled: Mask) -> None:
    for row in rows:
        row.base_residual += fraction * (row.residual - row.base_residual)
        row.base_force += fraction * (row.force - row.base_force)
        _choose_line(row, row.base_residual, where=unsettled)
