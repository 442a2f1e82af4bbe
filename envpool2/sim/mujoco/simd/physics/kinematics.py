"""Where the bodies are, and how they move."""

from dataclasses import dataclass

import numpy as np

from envpool2.sim.mujoco.simd.codegen.trigonometry import sine_and_cosine
from envpool2.sim.mujoco.simd.codegen.values import Real, Value, is_certain, maximum, select
from envpool2.sim.mujoco.simd.physics import algebra
from envpool2.sim.mujoco.simd.physics.algebra import IDENTITY, TINY, Array, array, dot, join, zeros
from envpool2.sim.mujoco.simd.physics.model import BALL, FREE, HINGE, SLIDE, WORLD, Model


@dataclass(frozen=True)
class Frame:
    """The quaternion and the matrix are one rotation. A program computes only those it uses."""

    position: Array
    rotation: Array
    quaternion: Array

    def point(self, local: Array) -> Array:
        return array(
            dot(row, local, x) for row, x in zip(self.rotation, self.position, strict=True)
        )

    def moved_to(self, position: Array) -> "Frame":
        return Frame(position, self.rotation, self.quaternion)

    def turned(self, quaternion: Array, rotation: Array = None) -> "Frame":
        rotation = algebra.matrix_of(quaternion) if rotation is None else rotation
        product = algebra.quaternion_product(self.quaternion, quaternion)
        return Frame(self.position, self.rotation @ rotation, product)

    def child(self, position: Array, quaternion: Array) -> "Frame":
        return self.moved_to(self.point(position)).turned(quaternion)


class Poses:
    """Positions are relative to `origin`, which is where the first moving body is.

    They therefore stay small however far a robot runs, and that body's own fold away.
    """

    def __init__(self, model: Model, qpos: Array) -> None:
        self.model = model
        self.qpos = qpos
        self.origin: Array = None
        # The motion that each degree of freedom gives at unit speed: MuJoCo's cdof.
        self.axes: list[Array] = []
        # Each joint's xanchor, relative to `origin`, and xaxis.
        self.joint_lines: list[tuple[Array, Array]] = []
        # Those of bodies that never move are kept in the world's coordinates.
        self._frames = [Frame(zeros(3), IDENTITY, array([1.0, 0.0, 0.0, 0.0]))]
        # All at once, so that the processor can overlap them.
        self._turns = {
            joint: sine_and_cosine(self._displacement(joint))
            for joint in range(model.njnt)
            if model.jnt_type[joint] == HINGE
        }
        for body in range(1, model.nbody):
            self._frames.append(self._place(body))

    def frame(self, kind: str, index: int, *, in_world: bool = False) -> Frame:
        """Of a "geom", a "site", a body ("xbody") or a body's principal axes ("body")."""
        model, body = self.model, self.body_of(kind, index)
        frame = self._frames[body]
        if kind == "body":
            frame = frame.child(model.body_ipos[body], model.body_iquat[body])
        elif kind != "xbody":
            place, turn = getattr(model, f"{kind}_pos"), getattr(model, f"{kind}_quat")
            frame = frame.child(place[index], turn[index])
        if in_world == model.moves(body):
            return frame.moved_to(frame.position + (self.origin if in_world else -self.origin))
        return frame

    def body_of(self, kind: str, index: int) -> int:
        return index if kind.endswith("body") else getattr(self.model, f"{kind}_bodyid")[index]

    def inertia(self, body: int, about: Array = (0.0, 0.0, 0.0)) -> Array:
        frame, moments = self.frame("body", body), self.model.body_inertia[body]
        # Counting from the middle moment makes a term vanish for each axis of symmetry.
        middle = moments[1] if isinstance(moments[1], Value) else sorted(moments)[1]
        about_center = IDENTITY * middle
        for axis, moment in zip(frame.rotation.T, moments, strict=True):
            if not is_certain(abs(moment - middle) < TINY * middle):
                about_center = about_center + np.outer(axis * (moment - middle), axis)
        center = frame.position - array(about)
        return algebra.spatial_inertia(self.model.body_mass[body], center, about_center)

    def subtree_centers(self) -> list[Array]:
        centers = [self.frame("body", body).position for body in range(self.model.nbody)]
        return self.subtree_means(centers)

    def subtree_means(self, of_bodies: list[Array]) -> list[Array]:
        """Weighted by mass. A subtree with none has the value of its root."""
        model = self.model
        sums = model.sum_over_subtrees(
            [value * mass for value, mass in zip(of_bodies, model.body_mass, strict=True)]
        )
        masses = model.sum_over_subtrees(model.body_mass)
        return [
            select(mass < TINY, own, total * (1 / maximum(mass, TINY)))
            for own, total, mass in zip(of_bodies, sums, masses, strict=True)
        ]

    def jacobian(self, body: int, wrench: Array) -> Array:
        """The generalised force of a wrench on a body."""
        row = zeros(self.model.nv)
        for dof in self.model.dofs_that_move(body):
            row[dof] = dot(self.axes[dof], wrench)
        return row

    def generalized(self, by_carrier: list[Array]) -> Array:
        """The generalised force of a wrench on the bodies of each degree of freedom."""
        sums = list(by_carrier)
        for dof in reversed(range(self.model.nv)):
            parent = self.model.dof_parentid[dof]
            sums[parent] = sums[parent] + sums[dof]
        return array(dot(axis, sums[dof]) for dof, axis in enumerate(self.axes))

    def _displacement(self, joint: int) -> Real:
        address = self.model.jnt_qposadr[joint]
        return self.qpos[address] - self.model.qpos0[address]

    def _place(self, body: int) -> Frame:
        model, parent = self.model, self.model.body_parentid[body]
        place, turn = model.body_pos[body], model.body_quat[body]
        if (mocap := model.body_mocapid[body]) >= 0:
            place, turn = model.mocap_pos[mocap], algebra.normalized(model.mocap_quat[mocap])
        frame = self._frames[parent].child(place, turn)
        # A direction for each degree of freedom, and the point that it turns about, if it turns.
        lines: list[tuple[Array, Array]] = []
        joint_lines = []
        for joint in model.joints_of_body(body):
            before, frame = frame, self._apply(joint, frame, lines)
            if model.jnt_type[joint] == FREE:
                joint_lines.append((frame.position, model.jnt_axis[joint]))
            else:
                anchor = before.point(model.jnt_pos[joint])
                joint_lines.append((anchor, before.rotation @ model.jnt_axis[joint]))
        shift = zeros(3)
        if model.moves(body) and not model.moves(parent):
            shift = self.origin = frame.position if self.origin is None else self.origin
        self.joint_lines += [(anchor - shift, direction) for anchor, direction in joint_lines]
        self.axes += [
            join(zeros(3), direction)
            if anchor is None
            else join(direction, algebra.cross(anchor - shift, direction))
            for direction, anchor in lines
        ]
        return frame.moved_to(frame.position - shift)

    def _apply(self, joint: int, frame: Frame, lines: list[tuple[Array, Array]]) -> Frame:
        model = self.model
        kind, address, axis = model.jnt_type[joint], model.jnt_qposadr[joint], model.jnt_axis[joint]
        if kind == FREE:
            position = self.qpos[address : address + 3]
            quaternion = algebra.normalized(self.qpos[address + 3 : address + 7])
            frame = Frame(position, algebra.matrix_of(quaternion), quaternion)
            lines += [(direction, None) for direction in IDENTITY]
            lines += [(direction, position) for direction in frame.rotation.T]
            return frame
        direction = frame.rotation @ axis
        if kind == SLIDE:
            lines.append((direction, None))
            return frame.moved_to(frame.position + direction * self._displacement(joint))
        anchor = frame.point(model.jnt_pos[joint])
        if kind == BALL:
            frame = frame.turned(algebra.normalized(self.qpos[address : address + 4]))
            lines += [(direction, anchor) for direction in frame.rotation.T]
        else:
            quaternion = algebra.quaternion_about(axis, self._displacement(joint))
            frame = frame.turned(quaternion, algebra.matrix_about(axis, *self._turns[joint]))
            lines.append((direction, anchor))
        return frame.moved_to(frame.moved_to(anchor).point(-model.jnt_pos[joint]))


class Motion:
    """A velocity or an acceleration of the joints, and the motion that it gives the bodies."""

    def __init__(self, poses: Poses, of_dofs: Array) -> None:
        self._model = model = poses.model
        self.of_dofs = of_dofs
        self.of_carriers = [zeros(6)] * (model.nv + 1)
        for dof, axis in enumerate(poses.axes):
            self.of_carriers[dof] = self.of_carriers[model.dof_parentid[dof]] + axis * of_dofs[dof]

    def of_body(self, body: int) -> Array:
        return self.of_carriers[self._model.carrier[body]]


def bias_accelerations(poses: Poses, velocity: Motion) -> list[Array]:
    """Of each carrier while no joint accelerates. Gravity counts as the world accelerating up."""
    model = poses.model
    accelerations = [zeros(6)] * (model.nv + 1)
    if model.has("gravity"):
        accelerations[WORLD] = join(zeros(3), -model.gravity)
    for joint, (kind, first) in enumerate(zip(model.jnt_type, model.jnt_dofadr, strict=True)):
        last = first + model.dof_jntid.count(joint) - 1
        start = accelerations[model.dof_parentid[first]]
        accelerations[first : last + 1] = [start] * (last + 1 - first)
        # A free joint's sliding axes are fixed, and the three axes of a ball turn as one.
        first += 3 if kind == FREE else 0
        own = sum(poses.axes[dof] * velocity.of_dofs[dof] for dof in range(first, last + 1))
        before = velocity.of_carriers[model.dof_parentid[first]]
        accelerations[last] = algebra.cross_motion(before, own, start)
    return accelerations
