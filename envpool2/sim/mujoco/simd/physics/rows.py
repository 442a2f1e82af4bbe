"""Scalar constraints, and the lists in which they wait for the solver.

A row has a Jacobian J, a `reference` acceleration and an `inertia` D. At the joint acceleration a,
its `residual` is x = J a - reference, and its force is -D x, clipped to the range from `lowest` to
`highest`. Near any one residual that is a straight line: `offset` - `weight` x.
"""

import math
from collections.abc import Iterator
from typing import Any, TypeAlias

from envpool2.sim.mujoco.simd.codegen.memory import RecordList, RecordSlots, SingleRecord, Variable
from envpool2.sim.mujoco.simd.codegen.program import Program
from envpool2.sim.mujoco.simd.codegen.values import Mask, Real, is_constant, select
from envpool2.sim.mujoco.simd.physics.algebra import Array, array, dot
from envpool2.sim.mujoco.simd.physics.kinematics import Motion
from envpool2.sim.mujoco.simd.physics.model import Model
from envpool2.sim.mujoco.simd.physics.pyramids import Edge, Pyramid

Row: TypeAlias = Any
PUSHES = (0.0, math.inf)
HOLDS = (-math.inf, math.inf)
# Where the solver keeps its work.
_SCRATCH = ("residual", "force", "base_residual", "base_force")
# A row stays on its line until its residual is this far past the kink. Rounding error could
# otherwise send it back and forth for ever.
_HYSTERESIS = 1e-10


def line_at(
    residual: Real, inertia: Real, limits: tuple[float, float], old_weight: Real = 0.0
) -> dict[str, Real]:
    """The parts of a row's line that depend on its residual."""
    if limits == HOLDS:
        return {}
    slack = select(old_weight > 0, _HYSTERESIS, 0.0)
    if limits == PUSHES:
        return {"weight": select(residual < slack, inertia, 0.0)}
    lowest, highest = limits
    sticks = (abs(residual) - slack) * inertia < highest
    sliding_force = select(residual < 0, highest, lowest)
    return {"weight": select(sticks, inertia, 0.0), "offset": select(sticks, 0.0, sliding_force)}


class Rows:
    """Sorted by the form of the Jacobian, because the solver treats each form in its own way.

    The solver starts from a guess at each residual. For a row that was there in the last solve of
    this call, that is the residual which it had then.
    """

    def __init__(self, program: Program, model: Model) -> None:
        self._program = program
        # The `jacobian` has one entry: joint limits and friction loss.
        self.on_dof: list[list[Row]] = [[] for _ in range(model.nv)]
        # J is that of a wrench on one body: contacts with planes, by body and number of sides.
        self._on_planes: dict[tuple[int, int], RecordSlots] = {}
        # Any other `jacobian`: tendon limits and equalities, and contacts between two bodies.
        self.coupling: list[Row] = []
        self.between_bodies = RecordList(program, ("weight", *_SCRATCH))

    def add(
        self,
        jacobian: Array,
        *,
        inertia: Real,
        reference: Real,
        limits: tuple[float, float],
        warm_start: Array,
    ) -> None:
        residual = Variable(self._program, 0.0, lasting=True)
        guess = dot(jacobian, warm_start, start=-reference)
        guess = select(self.was_there(inertia), residual.value, guess)
        changing = line_at(guess, inertia, limits) | dict.fromkeys(_SCRATCH, 0.0)
        fields = {name: Variable(self._program, value) for name, value in changing.items()}
        row = SingleRecord(
            jacobian=jacobian,
            inertia=inertia,
            reference=reference,
            lowest=limits[0],
            highest=limits[1],
            **{"weight": inertia, "offset": 0.0} | fields | {"residual": residual},
        )
        dofs = [dof for dof, entry in enumerate(jacobian) if not is_constant(entry, 0)]
        (self.on_dof[dofs[0]] if len(dofs) == 1 else self.coupling).append(row)

    def was_there(self, inertia: Real) -> Mask:
        """Whether this was positive when the program last came by."""
        last = Variable(self._program, 0.0, lasting=True)
        mask, last.value = last.value > 0, inertia
        return mask

    def add_on_plane(
        self,
        body: int,
        pyramid: Pyramid,
        *,
        inertia: Real,
        references: list[Real],
        warm_start: Motion,
        was_there: Mask,
    ) -> None:
        slots = self._on_planes[body, len(pyramid.sides)]
        slot = slots.add_slot()
        fields = {"point": pyramid.point, "normal": pyramid.normal, "sides": array(pyramid.sides)}
        guesses = pyramid.along_edges(warm_start.of_body(body))
        for number, (reference, guess) in enumerate(zip(references, guesses, strict=True)):
            edge = Edge(slot, number)
            guess = select(was_there, edge.residual, guess - reference)
            edge.weight = line_at(guess, inertia, PUSHES)["weight"]
            fields[Edge.field("reference", number)] = reference
        slots.use(slot, inertia=inertia, **fields)

    def expect_plane_contacts(self, body: int, sides: int) -> None:
        """Must come before the branch in which they are added."""
        if (body, sides) not in self._on_planes:
            self._on_planes[body, sides] = RecordSlots(self._program, changing=())

    def add_between_bodies(
        self, jacobian: Array, *, inertia: Real, reference: Real, warm_start: Array, **facts: Array
    ) -> None:
        self.between_bodies.append(
            jacobian=jacobian,
            inertia=inertia,
            reference=reference,
            lowest=PUSHES[0],
            highest=PUSHES[1],
            offset=0.0,
            **line_at(dot(jacobian, warm_start, start=-reference), inertia, PUSHES),
            **facts,
        )

    def bodies_on_planes(self) -> list[int]:
        return sorted({body for body, _ in self._on_planes})

    def on_planes(self, body: int) -> Iterator[tuple[Pyramid, list[Row]]]:
        for (owner, sides), slots in self._on_planes.items():
            for record in slots if owner == body else ():
                edges = [Edge(record, number) for number in range(2 * sides or 1)]
                yield Pyramid(record.point, record.normal, list(record.sides)), edges

    def singles(self) -> list[Row]:
        """The rows that are there whatever the state, if with no inertia."""
        return [row for of_dof in self.on_dof for row in of_dof] + self.coupling

    def __iter__(self) -> Iterator[Row]:
        yield from self.singles()
        for body in self.bodies_on_planes():
            for _, edges in self.on_planes(body):
                yield from edges
        yield from self.between_bodies

    def with_residuals(self, acceleration: Motion) -> Iterator[tuple[Row, Real]]:
        for row in self.singles():
            yield row, dot(row.jacobian, acceleration.of_dofs, start=-row.reference)
        for body in self.bodies_on_planes():
            for pyramid, edges in self.on_planes(body):
                along = pyramid.along_edges(acceleration.of_body(body))
                yield from ((row, x - row.reference) for row, x in zip(edges, along, strict=True))
        for row in self.between_bodies:
            yield row, dot(row.jacobian, acceleration.of_dofs, start=-row.reference)
