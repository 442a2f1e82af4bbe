"""Actuators: a transmission, optional activation dynamics, and force = gain * input + bias."""

import math

import mujoco

from envpool2.sim.mujoco.simd.codegen.values import Real, clip, select
from envpool2.sim.mujoco.simd.physics.algebra import TINY, Array, axis_and_angle, dot, zeros
from envpool2.sim.mujoco.simd.physics.kinematics import Poses
from envpool2.sim.mujoco.simd.physics.model import FREE, HINGE, SLIDE, Model
from envpool2.sim.mujoco.simd.physics.tendons import Length, joint_length, tendon_length


def transmission(poses: Poses, actuator: int) -> Length:
    model = poses.model
    target, gear = model.actuator_trnid[actuator][0], model.actuator_gear[actuator]
    if model.actuator_trntype[actuator] == mujoco.mjtTrn.mjTRN_TENDON:
        return tendon_length(poses, target).scaled(gear[0])
    if model.jnt_type[target] in (HINGE, SLIDE):
        return joint_length(poses, target).scaled(gear[0])
    jacobian, dof = zeros(model.nv), model.jnt_dofadr[target]
    if model.jnt_type[target] == FREE:
        jacobian[dof : dof + 6] = gear
        return Length(0.0, jacobian)
    jacobian[dof : dof + 3] = gear[:3]
    axis, angle = axis_and_angle(poses.qpos[model.jnt_qposadr[target] :][:4])
    return Length(dot(axis, gear[:3]) * angle, jacobian)


def actuator_speed(poses: Poses, actuator: int, qvel: Array) -> Real:
    return transmission(poses, actuator).speed(qvel) if poses.model.has("actuation") else 0.0


class Actuation:
    def __init__(self, poses: Poses, qvel: Array, act: Array, ctrl: Array) -> None:
        self._model = model = poses.model
        self.forces = zeros(model.nu)
        self.act_dot = zeros(model.na)
        self.qfrc = zeros(model.nv)
        # The derivative of -qfrc by each joint's own speed, for actuators on joints.
        self.damping = zeros(model.nv)
        if not model.has("actuation"):
            return
        for actuator in range(model.nu):
            signal = self._signal(actuator, act, ctrl[actuator])
            self._exert(actuator, transmission(poses, actuator), qvel, signal)
        for joint, dof in enumerate(model.jnt_dofadr):
            if model.jnt_actfrclimited[joint]:
                self.qfrc[dof], self.damping[dof] = _saturated(
                    self.qfrc[dof], self.damping[dof], model.jnt_actfrcrange[joint]
                )

    def _signal(self, actuator: int, act: Array, control: Real) -> Real:
        """What the gain multiplies: the activation if there is one, or else the control."""
        model, address = self._model, self._model.actuator_actadr[actuator]
        if model.actuator_ctrllimited[actuator] and model.has("clampctrl"):
            control = clip(control, *model.actuator_ctrlrange[actuator])
        if address < 0:
            return control
        if model.actuator_dyntype[actuator] == mujoco.mjtDyn.mjDYN_INTEGRATOR:
            self.act_dot[address] = control
        else:
            self.act_dot[address] = (control - act[address]) / _time_constant(model, actuator)
        return act[address]

    def _exert(self, actuator: int, length: Length, qvel: Array, signal: Real) -> None:
        model = self._model
        gain, bias = model.actuator_gainprm[actuator, :3], model.actuator_biasprm[actuator, :3]
        if model.actuator_gaintype[actuator] == mujoco.mjtGain.mjGAIN_FIXED:
            gain = gain * [1, 0, 0]
        if model.actuator_biastype[actuator] == mujoco.mjtBias.mjBIAS_NONE:
            bias = zeros(3)
        terms = [1.0, length.value, length.speed(qvel)]
        force = dot(gain, terms) * signal + dot(bias, terms)
        slope = gain[2] * signal + bias[2]
        if model.actuator_forcelimited[actuator]:
            force, slope = _saturated(force, slope, model.actuator_forcerange[actuator])
        self.forces[actuator] = force
        self.qfrc = self.qfrc + length.jacobian * force
        self.damping = self.damping - length.jacobian * length.jacobian * slope


def next_activations(model: Model, act: Array, act_dot: Array) -> Array:
    """After one time step."""
    following = act.copy()
    for actuator, address in enumerate(model.actuator_actadr):
        if address < 0 or not model.has("actuation"):
            continue
        duration = model.timestep
        if model.actuator_dyntype[actuator] == mujoco.mjtDyn.mjDYN_FILTEREXACT:
            tau = _time_constant(model, actuator)
            duration = tau * (1 - math.exp(-duration / tau))
        following[address] = act[address] + act_dot[address] * duration
        if model.actuator_actlimited[actuator]:
            following[address] = clip(following[address], *model.actuator_actrange[actuator])
    return following


def _saturated(force: Real, slope: Real, limits: Array) -> tuple[Real, Real]:
    """At a limit, a force no longer depends on the speed."""
    low, high = limits
    return clip(force, low, high), select((force > low) & (force < high), slope, 0.0)


def _time_constant(model: Model, actuator: int) -> float:
    return max(model.actuator_dynprm[actuator, 0], TINY)
