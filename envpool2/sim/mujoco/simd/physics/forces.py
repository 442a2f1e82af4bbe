"""The forces that need neither actuators nor constraints: inertial, passive and applied."""

import math

from envpool2.sim.mujoco.simd.codegen.values import Real, maximum, select, sqrt
from envpool2.sim.mujoco.simd.physics import algebra
from envpool2.sim.mujoco.simd.physics.algebra import TINY, Array, zeros
from envpool2.sim.mujoco.simd.physics.kinematics import Motion, Poses
from envpool2.sim.mujoco.simd.physics.model import FREE, HINGE, SLIDE, Model
from envpool2.sim.mujoco.simd.physics.tendons import tendon_length


def newton_euler(inertia: Array, velocity: Array, acceleration: Array) -> Array:
    """The wrench that gives a body this acceleration: I a + v x I v."""
    momentum = algebra.symmetric_times(inertia, velocity)
    return algebra.cross_wrench(velocity, momentum, algebra.symmetric_times(inertia, acceleration))


def joint_damping(model: Model) -> Array:
    return model.dof_damping if model.has("damper") else zeros(model.nv)


def springs_and_dampers(poses: Poses, qvel: Array) -> Array:
    model = poses.model
    force = -joint_damping(model) * qvel
    for joint, dof in enumerate(model.jnt_dofadr if model.has("spring") else ()):
        stretch = _stretch(poses, joint)
        force[dof : dof + len(stretch)] -= stretch * model.jnt_stiffness[joint]
    for tendon in range(model.ntendon):
        length = tendon_length(poses, tendon)
        tension: Real = 0.0
        if model.has("spring"):
            # An env's own bounds may be in either order, and MuJoCo tries the upper one first.
            low, high = model.tendon_lengthspring[tendon]
            slack_length = select(length.value > high, high, maximum(length.value, low))
            tension += model.tendon_stiffness[tendon] * (length.value - slack_length)
        if model.has("damper"):
            tension += model.tendon_damping[tendon] * length.speed(qvel)
        force = force - length.jacobian * tension
    return force


def _stretch(poses: Poses, joint: int) -> Array:
    """How far each of its degrees of freedom is from the spring's rest."""
    model, kind = poses.model, poses.model.jnt_type[joint]
    now, rest = (x[model.jnt_qposadr[joint] :] for x in (poses.qpos, model.qpos_spring))
    if kind in (HINGE, SLIDE):
        return now[:1] - rest[:1]
    slides = 3 if kind == FREE else 0
    turn = algebra.quaternion_product(algebra.conjugate(rest[slides:][:4]), now[slides:][:4])
    axis, angle = algebra.axis_and_angle(turn)
    return algebra.join(now[:slides] - rest[:slides], axis * angle)


def applied_wrench(poses: Poses, body: int) -> Array:
    """xfrc_applied is a force and then a torque, at the body's centre of mass."""
    force, torque = poses.model.xfrc_applied[body].reshape(2, 3)
    return algebra.wrench_at(poses.frame("body", body).position, force, torque)


def has_fluid(model: Model) -> bool:
    """Disabling both springs and dampers disables every passive force."""
    passive = model.has("spring") or model.has("damper")
    return passive and (model.opt.density > 0 or model.opt.viscosity > 0)


def fluid_wrench(poses: Poses, velocity: Motion, body: int) -> Array:
    """Drag and viscous resistance on the box that has the body's inertia."""
    model = poses.model
    if not has_fluid(model) or not model.moves(body):
        return zeros(6)
    frame, motion = poses.frame("body", body), velocity.of_body(body)
    spin = frame.rotation.T @ motion[:3]
    flow = frame.rotation.T @ (algebra.velocity_at(motion, frame.position) - model.wind)

    mass, moments = model.body_mass[body], model.body_inertia[body]
    excesses = [maximum(moments[i - 2] + moments[i - 1] - moments[i], TINY) for i in range(3)]
    half_sizes = [select(mass < TINY, 0.0, sqrt(1.5 * x / maximum(mass, TINY))) for x in excesses]
    radius = sum(half_sizes) / 3
    density, viscosity = max(model.opt.density, 0.0), max(model.opt.viscosity, 0.0)

    force, torque = zeros(3), zeros(3)
    for i, along in enumerate(half_sizes):
        a, b = half_sizes[i - 2], half_sizes[i - 1]
        drag = 2 * density * a * b
        spin_drag = density / 2 * along * (a * a * a * a + b * b * b * b)
        resistance = 6 * math.pi * viscosity * radius
        spin_resistance = 8 * math.pi * viscosity * radius * radius * radius
        force[i] = -(drag * abs(flow[i]) + resistance) * flow[i]
        torque[i] = -(spin_drag * abs(spin[i]) + spin_resistance) * spin[i]
    return algebra.wrench_at(frame.position, frame.rotation @ force, frame.rotation @ torque)
