"""Finds the contacts, and makes their rows.

A contact has rows if it exists in any lane. In the other lanes they have no inertia.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator

from envpool2.sim.mujoco.simd.codegen.memory import IndexList, Table, look_up_index
from envpool2.sim.mujoco.simd.codegen.program import Index, Program
from envpool2.sim.mujoco.simd.codegen.values import Mask, Real, is_constant, select
from envpool2.sim.mujoco.simd.physics import colliders
from envpool2.sim.mujoco.simd.physics.algebra import Array, array, dot, zeros
from envpool2.sim.mujoco.simd.physics.colliders import Capsule, Contact
from envpool2.sim.mujoco.simd.physics.kinematics import Motion, Poses
from envpool2.sim.mujoco.simd.physics.model import CAPSULE, CYLINDER, PLANE, SPHERE, Model
from envpool2.sim.mujoco.simd.physics.pairs import Pair
from envpool2.sim.mujoco.simd.physics.pyramids import Pyramid, sides_of
from envpool2.sim.mujoco.simd.physics.rows import Rows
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
        velocity: Motion,
        warm_start: Motion,
        defer: Callable[[Mask], None],
    ) -> None:
        self._program = program
        self._rows = rows
        self._poses = poses
        self._model = poses.model
        self._velocity = velocity
        self._warm_start = warm_start
        self._defer = defer

    def add_all(self, pairs: list[Pair]) -> None:
        # Pairs of one kind share a loop, since a humanoid has a hundred.
        kinds: dict[tuple[bool, int, int], list[Pair]] = defaultdict(list)
        for pair in pairs:
            if self._model.geom_type[pair.geoms[0]] == PLANE:
                self._add_plane_contacts(pair)
            else:
                collides = has_collider(self._model, pair)
                kinds[collides, len(pair.friction), pair.softness.power].append(pair)
        if kinds:
            self._tabulate_capsules({g for x in kinds.values() for pair in x for g in pair.geoms})
        for (collides, _, _), alike in kinds.items():
            for index, touches, contact in self._touching(alike):
                self._defer(touches & (contact.is_degenerate if collides else True))
                if collides:
                    self._add_rows_between_bodies(alike, index, touches, contact)

    def _add_plane_contacts(self, pair: Pair) -> None:
        model, (plane, geom), body = self._model, pair.geoms, pair.bodies[1]
        ground, frame = self._poses.frame("geom", plane), self._poses.frame("geom", geom)
        normal, velocity = ground.rotation[:, 2], self._velocity.of_body(body)
        softness = pair.softness
        axis = frame.rotation[:, 2] if model.geom_type[geom] == CAPSULE else None
        self._rows.expect_plane_contacts(body, sides=len(pair.friction))
        for foot in colliders.FEET[model.geom_type[geom]](frame, model.geom_size[geom], normal):
            distance = dot(foot.point, normal, start=-dot(ground.position, normal))
            touches = (distance < pair.margin) & foot.faces_plane
            was_there = self._rows.was_there(select(touches, 1.0, 0.0))
            with self._program.when(touches):
                contact = colliders.plane_contact(foot, distance, normal, axis)
                self._defer(touches & contact.is_degenerate)
                pyramid = Pyramid(contact.point, normal, sides_of(contact, pair.friction))
                violation, speeds = distance - pair.margin, pyramid.along_edges(velocity)
                self._rows.add_on_plane(
                    body,
                    pyramid,
                    inertia=select(touches, softness.inertia(violation, pair.inverse_weight), 0.0),
                    references=[softness.reference(violation, speed) for speed in speeds],
                    warm_start=self._warm_start,
                    was_there=was_there,
                )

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

    def _add_rows_between_bodies(
        self, pairs: list[Pair], index: Index, touches: Mask, contact: Contact
    ) -> None:
        def of_pair(entry: Callable[[Pair], Real]) -> Real:
            return Table(self._program, [entry(pair) for pair in pairs])[index]

        softness = Softness(pairs[0].softness.power, *of_pair(lambda pair: pair.softness.reals()))
        signs = of_pair(self._signs)
        violation = contact.distance - of_pair(lambda pair: pair.margin)
        inertia = softness.inertia(violation, of_pair(lambda pair: pair.inverse_weight))
        sides = sides_of(contact, of_pair(lambda pair: pair.friction))
        for wrench in Pyramid(contact.point, contact.normal, sides).wrenches():
            jacobian = signs * array(dot(axis, wrench) for axis in self._poses.axes)
            self._rows.between_bodies.reserve(len(pairs))
            self._rows.add_between_bodies(
                jacobian,
                inertia=select(touches, inertia, 0.0),
                reference=softness.reference(violation, dot(jacobian, self._velocity.of_dofs)),
                warm_start=self._warm_start.of_dofs,
                wrench=wrench,
                point=contact.point,
                normal=contact.normal,
                bodies=of_pair(lambda pair: [float(body) for body in pair.bodies]),
            )

    def _signs(self, pair: Pair) -> Array:
        """1 for the degrees of freedom that move the second body alone, and -1 for the first."""
        first, second = map(self._model.dofs_that_move, pair.bodies)
        return array(float((dof in second) - (dof in first)) for dof in range(self._model.nv))
