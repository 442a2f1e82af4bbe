"""Newton's method on MuJoCo's primal problem: find the acceleration a with M a = f + J' force(a).

With one line chosen for each constraint the equation is linear, and its solution is Newton's next
point. If every constraint is still on its line there, that point is the answer. A lane that has
reached it computes the same bits again, however long its neighbours take.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from envpool2.sim.mujoco.simd.codegen.memory import RecordList, Variable
from envpool2.sim.mujoco.simd.codegen.program import Program
from envpool2.sim.mujoco.simd.codegen.values import Mask, Real, is_constant, maximum, select
from envpool2.sim.mujoco.simd.physics.algebra import TINY, Array, array, dot
from envpool2.sim.mujoco.simd.physics.mass_matrix import Factor, TreeMatrix
from envpool2.sim.mujoco.simd.physics.model import Model
from envpool2.sim.mujoco.simd.physics.rows import Constraint, Rows

# Full steps are cheap and nearly always enough, but can cycle. Later steps search along the line.
_FULL_STEPS = 4
_MOST_STEPS = 40
_MOST_SEARCH_STEPS = 30
_SEARCH_TOLERANCE = 1e-8
# Stands for the column of the right-hand side.
_FORCE = -1


@dataclass(frozen=True)
class Solution:
    """Each constraint then has its `force`."""

    acceleration: Array
    failed: Mask


def solve(program: Program, model: Model, mass: TreeMatrix, force: Array, rows: Rows) -> Solution:
    system, steps = _System(program, model, mass, force, rows), Variable(program, 0.0)
    with program.loop() as continue_while:
        acceleration = system.newton_point()
        change = Variable(program, 0.0)
        for constraint in rows:
            record, residual = constraint.record, constraint.residual_at(acceleration)
            old = record.line
            new = constraint.law.line_at(residual, old)
            record.residual, record.solved_line, record.line = residual, old, new
            change.value += dot(new - old, new - old)
        unsettled = change.value > 0
        steps.value = step = steps.value + 1
        continue_while(unsettled & (step < _MOST_STEPS))
        with program.when(step > _FULL_STEPS - 0.5):
            has_base, fraction = step > _FULL_STEPS + 0.5, Variable(program, 1.0)
            with program.when(has_base):
                fraction.value = _line_search(program, rows)
            _move_base(rows, fraction.value, has_base=has_base, unsettled=unsettled)
    return Solution(acceleration, failed=unsettled)


class _System:
    """(M + J' W J) a = f + J' (offset + W reference)."""

    def __init__(
        self, program: Program, model: Model, mass: TreeMatrix, force: Array, rows: Rows
    ) -> None:
        self._program, self._model, self._rows = program, model, rows
        self._smooth = mass | {(dof, _FORCE): force[dof] for dof in range(model.nv)}
        bodies = [body for contacts in rows.on_planes for body in contacts.bodies]
        touched = {dof for body in bodies for dof in model.dofs_that_move(body)}
        # These have the contacts with planes in them, and follow each change of a line.
        self._sums = {
            place: Variable(program, entry, in_memory=True)
            for place, entry in self._smooth.items()
            if place[0] in touched
        }

    def newton_point(self) -> Array:
        for contacts in self._rows.on_planes:
            for contact in contacts:
                self._follow(contact)
        entries = self._smooth | {place: total.value for place, total in self._sums.items()}
        for constraint in self._rows.along_chains:
            law, record = constraint.law, constraint.record
            weights, pull = law.matrix(record.line), law.force(record.line, -record.reference)
            for place, left, right in _terms(record.jacobian, weights, pull):
                entries[place] = dot(left, right, entries[place])
        force = array(entries[dof, _FORCE] for dof in range(self._model.nv))
        factor = Factor(self._model, entries, force)
        return factor.acceleration(_with_the_rest(self._program, factor, self._rows))

    def _follow(self, contact: Constraint) -> None:
        law, record = contact.law, contact.record
        new, old = record.line, record.solved_line
        with self._program.when(dot(new - old, new - old) > 0):
            weights = law.matrix_change(old, new)
            for place, left, right in _terms(record.jacobian, weights, weights @ record.reference):
                self._sums[place].value = dot(left, right, self._sums[place].value)


def _terms(
    jacobian: Array, weights: Array, pull: Array
) -> Iterator[tuple[tuple[int, int], Array, Array]]:
    """Of J' weights J and J' pull: a place in the system, and two vectors to multiply for it."""
    columns = jacobian.T
    dofs = [dof for dof, column in enumerate(columns) if not all(is_constant(x, 0) for x in column)]
    for count, dof in enumerate(dofs, start=1):
        weighted = array(dot(row, columns[dof]) for row in weights)
        yield (dof, _FORCE), columns[dof], pull
        for other in dofs[:count]:
            yield (dof, other), columns[other], weighted


def _with_the_rest(program: Program, factor: Factor, rows: Rows) -> Array:
    """Corrects the reduced force for the constraints that do not fit the tree, a piece at a time.

    By the Sherman-Morrison formula, each takes `scale` times the outer square of its `response`
    from the inverse of the matrix.
    """
    if not rows.across_chains and not rows.between_bodies:
        return factor.reduced_force
    pieces = RecordList(program)

    def add_pieces(constraint: Constraint, count: int) -> None:
        record = constraint.record
        for weight, direction in constraint.law.pieces(record.line):
            pieces.reserve(count)
            with program.when(weight > 0):
                reference = dot(direction, record.reference)
                jacobian = array(dot(direction, column) for column in record.jacobian.T)
                pieces.append().fill(weight=weight, jacobian=jacobian, reference=reference)

    for constraint in rows.across_chains:
        add_pieces(constraint, count=1)
    for contacts in rows.between_bodies:
        for constraint in contacts:
            add_pieces(constraint, count=contacts.records.capacity)

    # Forces are kept, in place of the accelerations that they give when divided by the pivots.
    corrected = Variable(program, factor.reduced_force, in_memory=True)
    for piece in pieces:
        piece.response = reduced = factor.reduce(piece.jacobian)
        piece.measure = reduced * factor.inverse_pivots
        piece.declare(scale=0.0)
        for earlier in pieces.before(piece):
            piece.response -= earlier.response * (
                earlier.scale * dot(earlier.response, piece.measure)
            )
        measure, response, weight = piece.measure, piece.response, piece.weight
        piece.scale = scale = weight / (1 + weight * dot(measure, response))
        corrected.value -= response * (scale * dot(measure, corrected.value, -piece.reference))
    return corrected.value


def _line_search(program: Program, rows: Rows) -> Real:
    """The fraction of the way from the base point to Newton's point at which the cost is least.

    M a - f is J' `force` at Newton's point and J' `base_force` at the base. The cost's slope along
    the way therefore follows from the constraints alone.
    """
    fraction, low, high = (Variable(program, start) for start in (1.0, 0.0, 1.0))
    steps = Variable(program, 0.0)
    with program.loop() as continue_while:
        here = fraction.value
        derivatives = Variable(program, array([0.0, 0.0]))
        for constraint in rows:
            law, record = constraint.law, constraint.record
            base_residual, base_force = record.base_residual, record.base_force
            rise, force_rise = record.residual - base_residual, constraint.force - base_force
            residual = base_residual + rise * here
            line = law.line_at(residual)
            imbalance = base_force + force_rise * here - law.force(line, residual)
            bend = force_rise + law.matrix(line) @ rise
            derivatives.value += array([dot(imbalance, rise), dot(bend, rise)])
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


def _move_base(rows: Rows, fraction: Real, *, has_base: Mask, unsettled: Mask) -> None:
    """The first base is Newton's point."""

    def moved(base: Array, target: Array) -> Array:
        return select(has_base, base + (target - base) * fraction, target)

    for constraint in rows:
        record = constraint.record
        record.base_residual = residual = moved(record.base_residual, record.residual)
        record.base_force = moved(record.base_force, constraint.force)
        record.line = select(unsettled, constraint.law.line_at(residual), record.line)
