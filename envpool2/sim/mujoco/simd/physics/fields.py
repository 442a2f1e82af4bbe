"""The fields of mjData that the engine can give, by their names there."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import mujoco

from envpool2.sim.mujoco.simd.codegen.memory import Variable
from envpool2.sim.mujoco.simd.codegen.values import Real, select
from envpool2.sim.mujoco.simd.physics import algebra, forces
from envpool2.sim.mujoco.simd.physics.actuation import actuator_speed, transmission
from envpool2.sim.mujoco.simd.physics.algebra import Array, join, zeros
from envpool2.sim.mujoco.simd.physics.dynamics import Dynamics, Kinematics
from envpool2.sim.mujoco.simd.physics.rows import Constraint
from envpool2.sim.mujoco.simd.physics.tendons import Length, tendon_length
from envpool2.sim.mujoco.simd.request import UnsupportedError


@dataclass(frozen=True)
class Touch:
    """A contact as a body feels it."""

    point: Array
    outwards: Array
    normal_force: Real
    wrench: Array


def touches_of(dynamics: Dynamics, body: int) -> Iterator[Touch]:
    for contacts in dynamics.rows.on_planes:
        for contact in contacts if body in contacts.bodies else ():
            yield _touch(contact, 1.0)
    for contacts in dynamics.rows.between_bodies:
        for contact in contacts if body in contacts.bodies else ():
            is_first, is_second = (abs(each - body) < 0.5 for each in contact.record.bodies)
            with dynamics.program.when(is_first | is_second):
                yield _touch(contact, select(is_first, -1.0, 1.0))


def _touch(contact: Constraint, sign: Real) -> Touch:
    """The sign is 1 for the second body, which the normal points at."""
    point, axes = contact.record.point, contact.record.axes
    local = join(contact.force, zeros(6))
    force, torque = (axes.T @ (part * sign) for part in (local[:3], local[3:6]))
    return Touch(point, axes[0] * -sign, local[0], algebra.wrench_at(point, force, torque))


def contact_wrenches(dynamics: Dynamics) -> list[Array]:
    """On each body. As in MuJoCo, there is none on the world."""
    model, wrenches = dynamics.model, [zeros(6)]
    for body in range(1, model.nbody):
        total = Variable(dynamics.program, zeros(6))
        for touch in touches_of(dynamics, body):
            total.value += touch.wrench
        wrenches.append(total.value)
    return wrenches


def external_wrenches(dynamics: Dynamics) -> list[Array]:
    """MuJoCo counts the pull of spatial tendons too."""
    if int(mujoco.mjtWrap.mjWRAP_SITE) in dynamics.model.wrap_type:
        raise UnsupportedError("cfrc_ext, or force and torque sensors, with spatial tendons")
    wrenches = contact_wrenches(dynamics)
    for body in range(1, dynamics.model.nbody):
        wrenches[body] = wrenches[body] + forces.applied_wrench(dynamics.poses, body)
    return wrenches


def joint_wrenches(dynamics: Dynamics) -> list[Array]:
    """What each body's parent exerts on it."""
    return dynamics.model.sum_over_subtrees(
        [
            forces.newton_euler(
                dynamics.poses.inertia(body),
                dynamics.velocity.of_body(body),
                dynamics.body_acceleration(body),
            )
            - external
            for body, external in enumerate(external_wrenches(dynamics))
        ]
    )


def subtree_velocities(known: Kinematics) -> list[Array]:
    velocities = [
        algebra.velocity_at(known.velocity.of_body(body), known.poses.frame("body", body).position)
        for body in range(known.model.nbody)
    ]
    return known.poses.subtree_means(velocities)


def subtree_angular_momenta(known: Kinematics) -> list[Array]:
    momenta = [
        algebra.symmetric_times(known.poses.inertia(body), known.velocity.of_body(body))
        for body in range(known.model.nbody)
    ]
    sums, centers = known.model.sum_over_subtrees(momenta), known.poses.subtree_centers()
    return [moved[:3] for moved in map(algebra.wrench_about, sums, centers)]


def _tree_centers(known: Kinematics) -> list[Array]:
    """For each body, the point that MuJoCo's spatial quantities are about."""
    centers = known.poses.subtree_centers()
    return [centers[root] for root in known.model.body_rootid]


def _cinert(known: Kinematics) -> list[Array]:
    centers = _tree_centers(known)
    bodies = range(1, known.model.nbody)
    return [zeros(10), *(algebra.as_cinert(known.poses.inertia(b, centers[b])) for b in bodies)]


def _motion_about(motion: Array, point: Array) -> Array:
    return join(motion[:3], algebra.velocity_at(motion, point))


def _about_centers(known: Kinematics, motion_of: Callable[[int], Array]) -> list[Array]:
    return [_motion_about(motion_of(body), x) for body, x in enumerate(_tree_centers(known))]


def _cdof(known: Kinematics) -> list[Array]:
    centers = _tree_centers(known)
    return list(map(_motion_about, known.poses.axes, (centers[x] for x in known.model.dof_bodyid)))


def _cfrc_ext(dynamics: Dynamics) -> list[Array]:
    return list(map(algebra.wrench_about, external_wrenches(dynamics), _tree_centers(dynamics)))


def _cfrc_int(dynamics: Dynamics) -> list[Array]:
    """MuJoCo gives the world the sum over its children, although each is about its own point."""
    wrenches = list(map(algebra.wrench_about, joint_wrenches(dynamics), _tree_centers(dynamics)))
    parents = dynamics.model.body_parentid
    wrenches[0] = sum(wrenches[body] for body in range(1, len(parents)) if parents[body] == 0)
    return wrenches


def _qfrc_passive(known: Kinematics) -> Array:
    of_joints = forces.springs_and_dampers(known.poses, known.state.qvel)
    return of_joints + known.poses.generalized(known.fluid_wrenches())


def _qfrc_constraint(dynamics: Dynamics) -> Array:
    on_bodies = dynamics.model.sum_by_carrier(contact_wrenches(dynamics))
    start = dynamics.poses.generalized(on_bodies)
    others = dynamics.rows.along_chains + dynamics.rows.across_chains
    return sum((each.force @ each.record.jacobian for each in others), start)


def _tendons(known: Kinematics) -> list[Length]:
    return [tendon_length(known.poses, tendon) for tendon in range(known.model.ntendon)]


def _of_frames(kind: str, part: str) -> Callable[[Kinematics], list[Array]]:
    def field(known: Kinematics) -> list[Array]:
        count = getattr(known.model, "n" + kind.removeprefix("x"))
        return [getattr(known.poses.frame(kind, i, in_world=True), part) for i in range(count)]

    return field


KINEMATIC_FIELDS: dict[str, Callable[[Kinematics], Any]] = {
    "xpos": _of_frames("xbody", "position"),
    "xmat": _of_frames("xbody", "rotation"),
    "xquat": _of_frames("xbody", "quaternion"),
    "xipos": _of_frames("body", "position"),
    "ximat": _of_frames("body", "rotation"),
    "geom_xpos": _of_frames("geom", "position"),
    "geom_xmat": _of_frames("geom", "rotation"),
    "site_xpos": _of_frames("site", "position"),
    "site_xmat": _of_frames("site", "rotation"),
    "subtree_com": lambda known: [x + known.poses.origin for x in known.poses.subtree_centers()],
    "cinert": _cinert,
    "cvel": lambda known: _about_centers(known, known.velocity.of_body),
    "cdof": _cdof,
    "xanchor": lambda known: [x + known.poses.origin for x, _ in known.poses.joint_lines],
    "xaxis": lambda known: [direction for _, direction in known.poses.joint_lines],
    "subtree_linvel": subtree_velocities,
    "subtree_angmom": subtree_angular_momenta,
    "qfrc_bias": lambda known: known.poses.generalized(known.bias_wrenches()),
    "qfrc_passive": _qfrc_passive,
    "actuator_length": lambda known: [
        transmission(known.poses, actuator).value for actuator in range(known.model.nu)
    ],
    "actuator_velocity": lambda known: [
        actuator_speed(known.poses, actuator, known.state.qvel)
        for actuator in range(known.model.nu)
    ],
    "ten_length": lambda known: [length.value for length in _tendons(known)],
    "ten_velocity": lambda known: [length.speed(known.state.qvel) for length in _tendons(known)],
}

DYNAMIC_FIELDS: dict[str, Callable[[Dynamics], Any]] = {
    "actuator_force": lambda dynamics: dynamics.actuation.forces,
    "qfrc_actuator": lambda dynamics: dynamics.actuation.qfrc,
    "qfrc_constraint": _qfrc_constraint,
    "qfrc_smooth": lambda dynamics: dynamics.smooth_force,
    "qacc": lambda dynamics: dynamics.qacc,
    "cacc": lambda dynamics: _about_centers(dynamics, dynamics.body_acceleration),
    "cfrc_ext": _cfrc_ext,
    "cfrc_int": _cfrc_int,
}
