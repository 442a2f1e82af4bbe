"""Constraints, and the lists in which they wait for the solver."""

from collections.abc import Iterator
from dataclasses import dataclass

from envpool2.sim.mujoco.simd.codegen.memory import (
    Record,
    RecordList,
    Records,
    RecordSlots,
    Variable,
)
from envpool2.sim.mujoco.simd.codegen.program import Program
from envpool2.sim.mujoco.simd.codegen.values import Mask, Real, is_constant, select
from envpool2.sim.mujoco.simd.physics.algebra import Array, array, dot, zeros
from envpool2.sim.mujoco.simd.physics.laws import Law
from envpool2.sim.mujoco.simd.physics.model import Model


@dataclass(frozen=True)
class Constraint:
    """Its record has the `jacobian`, the `reference` acceleration, and its law's numbers.

    The solver keeps its work there too: the `line` to solve with, the `solved_line` and the
    `residual` that this gave, and the `base_residual` and `base_force` of a line search.
    """

    kind: type[Law]
    record: Record

    @property
    def law(self) -> Law:
        return self.kind(self.record.inertia, self.record.friction)

    @property
    def force(self) -> Array:
        return self.law.force(self.record.solved_line, self.record.residual)

    def residual_at(self, acceleration: Array) -> Array:
        return _residual(self.record.jacobian, self.record.reference, acceleration)


def _residual(jacobian: Array, reference: Array, acceleration: Array) -> Array:
    return array(dot(row, acceleration, -x) for row, x in zip(jacobian, reference, strict=True))


@dataclass(frozen=True)
class ContactList:
    """Contacts of one form. Each record also has a `point`, and the `axes` of the rows there."""

    kind: type[Law]
    records: RecordList | RecordSlots
    # Those that may be in them, besides a plane's.
    bodies: set[int]

    def __iter__(self) -> Iterator[Constraint]:
        return (Constraint(self.kind, record) for record in self.records)


class Rows:
    """Sorted by whether a constraint keeps the sparsity of the mass matrix.

    It does if all its degrees of freedom are on one path to the root.
    """

    def __init__(self, program: Program, model: Model, warm_start: Array) -> None:
        self._program = program
        self._model = model
        self._warm_start = warm_start
        # Limits, friction loss and equalities. They are always there, if with no inertia.
        self.along_chains: list[Constraint] = []
        self.across_chains: list[Constraint] = []
        # Each list is of one body.
        self.on_planes: list[ContactList] = []
        # These records also have their two `bodies`.
        self.between_bodies: list[ContactList] = []

    def add(self, law: Law, jacobian: Array, reference: Real) -> None:
        """One that is always there."""
        last_inertia = Variable(self._program, 0.0, lasting=True)
        was_there, last_inertia.value = last_inertia.value > 0, law.inertia
        record = Records(self._program).add_place()
        self.prepare(record, law, array([jacobian]), array([reference]), was_there=was_there)
        dofs = [dof for dof, entry in enumerate(jacobian) if not is_constant(entry, 0)]
        is_chain = not dofs or set(dofs) <= set(self._model.chain(dofs[-1]))
        (self.along_chains if is_chain else self.across_chains).append(
            Constraint(type(law), record)
        )

    def prepare(
        self, record: Record, law: Law, jacobian: Array, reference: Array, *, was_there: Mask
    ) -> None:
        """The solver starts from a guess at the residual.

        If the constraint `was_there` in the last solve of this call, that is the one it had then.
        """
        record.declare(residual=zeros(len(reference)))
        guess = select(was_there, record.residual, _residual(jacobian, reference, self._warm_start))
        record.line = line = law.line_at(guess)
        record.solved_line = line * 0.0
        record.declare(base_residual=guess, base_force=guess)
        record.fill(
            jacobian=jacobian, reference=reference, inertia=law.inertia, friction=law.friction
        )

    def __iter__(self) -> Iterator[Constraint]:
        yield from self.along_chains
        yield from self.across_chains
        for contacts in self.on_planes + self.between_bodies:
            yield from contacts
