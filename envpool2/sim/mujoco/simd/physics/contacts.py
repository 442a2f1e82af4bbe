"""Finds the contacts, and makes their rows.

A contact has rows if it exists in any lane. In the other lanes they have no inertia.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from envpool2.sim.mujoco.simd.codegen.memory import (
    IndexList,
    Record,
    RecordList,
    RecordSlots,
    Table,
    Variable,
    look_up_index,
)
from envpool2.sim.mujoco.simd.codegen.program import Index, Program
from envpool2.sim.mujoco.simd.codegen.values import Mask, Real, is_constant, select
from envpool2.sim.mujoco.simd.physics import colliders
from envpool2.sim.mujoco.simd.physics.algebra import (
    Array,
    array,
    cross,
    dot,
    join,
    velocity_at,
    zeros,
)
from envpool2.sim.mujoco.simd.physics.colliders import Capsule, Contact
from envpool2.sim.mujoco.simd.physics.kinematics import Poses
from envpool2.sim.mujoco.simd.physics.model import CAPSULE, CYLINDER, PLANE, SPHERE, Model
from envpool2.sim.mujoco.simd.physics.pairs import Pair
from envpool2.sim.mujoco.simd.physics.rows import ContactList, Rows
from envpool2.sim.mujoco.simd.physics.softness import Softness


def has_collider(model: Model, pair: Pair) -> bool:
    first, second = (model.geom_type[geom] for geom in pair.geoms)
    return second in colliders.FEET if first == PLANE else {first, second} <= {SPHERE, CAPSULE}


def _square(real: Real) -> Real:
    return real * real


class Contacts:
    """`defer` is told of the lanes that have a contact which only libmujoco can compute."""

    def __init__(
        self,
        program: Program,
        rows: Rows,
        poses: Poses,
        *,
        qvel: Array,
        defer: Callable[[Mask], None],
    ) -> None:
        self._program = program
        self._rows = rows
        self._poses = poses
        self._model = poses.model
        self._qvel = qvel
        self._defer = defer
        solves = Variable(program, 0.0, lasting=True)
        solves.value = self._solve_number = solves.value + 1

    def add_all(self, pairs: list[Pair]) -> None:
        # Pairs of one form share a loop, since a humanoid has a hundred.
        on_planes, between_bodies = defaultdict(list), defaultdict(list)
        for pair in pairs:
            if self._model.geom_type[pair.geoms[0]] == PLANE:
                on_planes[pair.bodies[1], pair.form].append(pair)
            else:
                between_bodies[has_collider(self._model, pair), pair.form].append(pair)
        for alike in on_planes.values():
            self._add_plane_contacts(alike)
        if between_bodies:
            others = [pair for alike in between_bodies.values() for pair in alike]
            self._tabulate_capsules({geom for pair in others for geom in pair.geoms})
        for (collides, _), alike in between_bodies.items():
            if collides:
                self._add_contacts_between_bodies(alike)
            else:
                for _, touches, _ in self._touching(alike):
                    self._defer(touches)

    def _add_plane_contacts(self, pairs: list[Pair]) -> None:
        """All are of one body."""
        slots, body = RecordSlots(self._program), pairs[0].bodies[1]
        for pair in pairs:
            self._find_plane_contacts(pair, slots)
        moves = array(
            float(dof in self._model.dofs_that_move(body)) for dof in range(self._model.nv)
        )
        for record in slots:
            self._prepare(record, pairs[0], signs=moves, was_there=record.was_there > 0)
        self._rows.on_planes.append(ContactList(pairs[0].law, slots, {body}))

    def _find_plane_contacts(self, pair: Pair, slots: RecordSlots) -> None:
        model, (plane, geom) = self._model, pair.geoms
        ground, frame = self._poses.frame("geom", plane), self._poses.frame("geom", geom)
        normal = ground.rotation[:, 2]
        axis = frame.rotation[:, 2] if model.geom_type[geom] == CAPSULE else None
        for foot in colliders.FEET[model.geom_type[geom]](frame, model.geom_size[geom], normal):
            distance = dot(foot.point, normal, start=-dot(ground.position, normal))
            touches = (distance < pair.margin) & foot.faces_plane
            last_seen = Variable(self._program, -1.0, lasting=True)
            slot = slots.add_place()
            with self._program.when(touches):
                contact = colliders.plane_contact(foot, distance, normal, axis)
                slot.was_there = select(last_seen.value > self._solve_number - 1.5, 1.0, 0.0)
                last_seen.value = select(touches, self._solve_number, -1.0)
                self._note(slot, contact, touches, margin=pair.margin, **pair.reals())
                slots.use(slot)

    def _add_contacts_between_bodies(self, pairs: list[Pair]) -> None:
        def tabulated(entries: Iterable[Real], index: Index) -> Real:
            return Table(self._program, list(entries))[index]

        records = RecordList(self._program)
        records.reserve(len(pairs))
        for index, touches, contact in self._touching(pairs):
            reals = [pair.reals() | {"margin": pair.margin} for pair in pairs]
            own = {name: tabulated((x[name] for x in reals), index) for name in reals[0]}
            record = records.append()
            self._note(record, contact, touches, **own)
            record.fill(bodies=tabulated(([*map(float, pair.bodies)] for pair in pairs), index))
            signs = tabulated(map(self._signs, pairs), index)
            self._prepare(record, pairs[0], signs=signs, was_there=False)
        bodies = {body for pair in pairs for body in pair.bodies}
        self._rows.between_bodies.append(ContactList(pairs[0].law, records, bodies))

    def _note(
        self, record: Record, contact: Contact, touches: Mask, *, margin: Real, **reals: Array
    ) -> None:
        self._defer(touches & contact.is_degenerate)
        record.fill(
            point=contact.point,
            axes=array([contact.normal, contact.tangent, cross(contact.normal, contact.tangent)]),
            violation=contact.distance - margin,
            exists=select(touches, 1.0, 0.0),
            coefficients=reals.pop("friction"),
            **reals,
        )

    def _prepare(self, record: Record, like: Pair, *, signs: Array, was_there: Mask) -> None:
        """`signs` say how each degree of freedom moves the second body against the first."""
        point, axes = record.point, record.axes
        jacobian = array(
            join(axes @ velocity_at(motion, point), axes @ motion[:3])[: like.dimensions] * sign
            for motion, sign in zip(self._poses.axes, signs, strict=True)
        ).T
        speeds = jacobian @ self._qvel
        softness, violation = Softness(like.softness.power, *record.softness), record.violation
        reference = join(
            [softness.reference(violation, speeds[0])], -speeds[1:] * record.friction_damping
        )
        inertia = select(record.exists > 0, softness.inertia(violation, record.inverse_weight), 0.0)
        law = like.law(inertia, record.coefficients)
        self._rows.prepare(record, law, jacobian, reference, was_there=was_there)

    def _tabulate_capsules(self, geoms: set[int]) -> None:
        self._geoms = sorted(geoms)
        frames = [self._poses.frame("geom", geom) for geom in self._geoms]
        axes = [
            zeros(3) if is_constant(self._bounding_capsule(geom)[1], 0) else frame.rotation[:, 2]
            for geom, frame in zip(self._geoms, frames, strict=True)
        ]
        self._centers = Table(self._program, [frame.position for frame in frames])
        self._axes = Table(self._program, axes)

    def _bounding_capsule(self, geom: int) -> tuple[Real, Real]:
        """Its radius and half length."""
        if self._model.geom_type[geom] in (CAPSULE, CYLINDER):
            return tuple(self._model.geom_size[geom, :2])
        return self._model.geom_rbound[geom], 0.0

    def _capsules(self, pairs: list[Pair], index: Index) -> list[Capsule]:
        capsules = []
        for geoms in zip(*(pair.geoms for pair in pairs), strict=True):
            place = look_up_index(self._program, [self._geoms.index(g) for g in geoms], index)
            sizes = Table(self._program, [self._bounding_capsule(geom) for geom in geoms])
            radius, half_length = sizes[index]
            capsules.append(Capsule(self._centers[place], self._axes[place], half_length, radius))
        return capsules

    def _touching(self, pairs: list[Pair]) -> Iterator[tuple[Index, Mask, Contact]]:
        """Tests bounding spheres, then segments. Neither pass has a branch to mispredict."""
        program = self._program
        sizes = [array(map(self._bounding_capsule, pair.geoms)) for pair in pairs]
        margins = [pair.margin for pair in pairs]
        sphere_reach = [_square(x.sum() + m) for x, m in zip(sizes, margins, strict=True)]
        segment_reach = [_square(x[:, 0].sum() + m) for x, m in zip(sizes, margins, strict=True)]
        near, touching = IndexList(program, len(pairs)), IndexList(program, len(pairs))
        for index in program.range(len(pairs)):
            a, b = self._capsules(pairs, index)
            offset = b.center - a.center
            near.append(index, if_any=dot(offset, offset) < Table(program, sphere_reach)[index])
        for index in near:
            _, gap = colliders.closest_points(*self._capsules(pairs, index))
            touching.append(index, if_any=dot(gap, gap) < Table(program, segment_reach)[index])
        for index in touching:
            # The same two tests decide for each lane, so that a neighbour cannot tip the balance.
            a, b = self._capsules(pairs, index)
            offset, gap = b.center - a.center, colliders.closest_points(a, b)[1]
            touches = dot(offset, offset) < Table(program, sphere_reach)[index]
            touches &= dot(gap, gap) < Table(program, segment_reach)[index]
            yield index, touches, colliders.capsule_contact(a, b)

    def _signs(self, pair: Pair) -> Array:
        """1 for the degrees of freedom that move the second body alone, and -1 for the first."""
        first, second = map(self._model.dofs_that_move, pair.bodies)
        return array(float((dof in second) - (dof in first)) for dof in range(self._model.nv))
