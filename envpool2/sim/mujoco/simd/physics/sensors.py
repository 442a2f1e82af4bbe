"""Sensors, by their names in MJCF."""

import functools
from collections.abc import Callable
from typing import Any

import mujoco
import numpy as np

from envpool2.sim.mujoco.simd.codegen.memory import Variable
from envpool2.sim.mujoco.simd.codegen.values import Real, clip, select
from envpool2.sim.mujoco.simd.physics import algebra, fields, rays
from envpool2.sim.mujoco.simd.physics.actuation import actuator_speed, transmission
from envpool2.sim.mujoco.simd.physics.algebra import Array, array, cross, velocity_at
from envpool2.sim.mujoco.simd.physics.contact_sensor import read_contacts
from envpool2.sim.mujoco.simd.physics.dynamics import Kinematics
from envpool2.sim.mujoco.simd.physics.kinematics import Frame
from envpool2.sim.mujoco.simd.physics.model import word_for
from envpool2.sim.mujoco.simd.physics.tendons import joint_length, tendon_length
from envpool2.sim.mujoco.simd.request import UnsupportedError


class _Target:
    """The object that a sensor is attached to. `known` is a Dynamics for sensors that need one."""

    def __init__(
        self, known: Any, kind: int, index: int, joint_wrenches: Callable[[], list[Array]]
    ) -> None:
        self.known, self.model, self.poses = known, known.model, known.poses
        self.qpos, self.qvel = known.state.qpos, known.state.qvel
        self.kind, self.index = word_for(mujoco.mjtObj, kind), index
        self._joint_wrenches = joint_wrenches

    @property
    def body(self) -> int:
        return self.poses.body_of(self.kind, self.index)

    @property
    def frame(self) -> Frame:
        return self.poses.frame(self.kind, self.index)

    def local(self, vector: Array) -> Array:
        return self.frame.rotation.T @ vector

    def spin(self) -> Array:
        return self.known.velocity.of_body(self.body)[:3]

    def velocity(self) -> Array:
        return velocity_at(self.known.velocity.of_body(self.body), self.frame.position)

    def acceleration(self) -> Array:
        spatial = velocity_at(self.known.body_acceleration(self.body), self.frame.position)
        return cross(self.spin(), self.velocity(), start=spatial)

    def joint_wrench(self) -> Array:
        return algebra.wrench_about(self._joint_wrenches()[self.body], self.frame.position)

    def touch(self) -> Real:
        """The normal force of the body's contacts from which a ray outwards meets the site."""
        meets = rays.MEETS[self.model.site_type[self.index]]
        total = Variable(self.known.program, 0.0)
        for touch in fields.touches_of(self.known, self.body):
            start, outwards = (
                self.local(touch.point - self.frame.position),
                self.local(touch.outwards),
            )
            counts = meets(self.model.site_size[self.index], start, outwards)
            total.value += select(counts, touch.normal_force, 0.0)
        return total.value


def _relative_velocity(target: _Target, reference: _Target) -> Array:
    carried = velocity_at(reference.known.velocity.of_body(reference.body), target.frame.position)
    return reference.local(target.velocity() - carried)


# Of a target, as seen from a reference frame.
_RELATIVE_READINGS: dict[str, Callable[[_Target, _Target], Array]] = {
    "framepos": lambda x, seen_from: seen_from.local(x.frame.position - seen_from.frame.position),
    "framequat": lambda x, seen_from: algebra.quaternion_product(
        algebra.conjugate(seen_from.frame.quaternion), x.frame.quaternion
    ),
    "framexaxis": lambda x, seen_from: seen_from.local(x.frame.rotation[:, 0]),
    "frameyaxis": lambda x, seen_from: seen_from.local(x.frame.rotation[:, 1]),
    "framezaxis": lambda x, seen_from: seen_from.local(x.frame.rotation[:, 2]),
    "framelinvel": _relative_velocity,
    "frameangvel": lambda x, seen_from: seen_from.local(x.spin() - seen_from.spin()),
}

_READINGS: dict[str, Callable[[_Target], Any]] = {
    "clock": lambda x: x.known.state.time,
    "jointpos": lambda x: joint_length(x.poses, x.index).value,
    "jointvel": lambda x: joint_length(x.poses, x.index).speed(x.qvel),
    "tendonpos": lambda x: tendon_length(x.poses, x.index).value,
    "tendonvel": lambda x: tendon_length(x.poses, x.index).speed(x.qvel),
    "actuatorpos": lambda x: transmission(x.poses, x.index).value,
    "actuatorvel": lambda x: actuator_speed(x.poses, x.index, x.qvel),
    "ballquat": lambda x: algebra.normalized(x.qpos[x.model.jnt_qposadr[x.index] :][:4]),
    "ballangvel": lambda x: x.qvel[x.model.jnt_dofadr[x.index] :][:3],
    "framepos": lambda x: x.poses.frame(x.kind, x.index, in_world=True).position,
    "framequat": lambda x: x.frame.quaternion,
    "framexaxis": lambda x: x.frame.rotation[:, 0],
    "frameyaxis": lambda x: x.frame.rotation[:, 1],
    "framezaxis": lambda x: x.frame.rotation[:, 2],
    "framelinvel": _Target.velocity,
    "frameangvel": _Target.spin,
    "velocimeter": lambda x: x.local(x.velocity()),
    "gyro": lambda x: x.local(x.spin()),
    "subtreecom": lambda x: x.poses.subtree_centers()[x.index] + x.poses.origin,
    "subtreelinvel": lambda x: fields.subtree_velocities(x.known)[x.index],
    "subtreeangmom": lambda x: fields.subtree_angular_momenta(x.known)[x.index],
    "magnetometer": lambda x: x.local(x.model.magnetic),
    # These need the dynamics.
    "actuatorfrc": lambda x: x.known.actuation.forces[x.index],
    "jointactfrc": lambda x: x.known.actuation.qfrc[x.model.jnt_dofadr[x.index]],
    "accelerometer": lambda x: x.local(x.acceleration()),
    "framelinacc": _Target.acceleration,
    "frameangacc": lambda x: x.known.body_acceleration(x.body)[:3],
    "force": lambda x: x.local(x.joint_wrench()[3:]),
    "torque": lambda x: x.local(x.joint_wrench()[:3]),
    "touch": _Target.touch,
}


def read_sensors(known: Any, *, of_forces: bool) -> dict[int, Real]:
    """By place in sensordata: those of MuJoCo's acceleration stage, or else all the others."""
    model = known.model
    readings: dict[int, Real] = {}
    joint_wrenches = functools.cache(lambda: fields.joint_wrenches(known))
    for sensor in range(model.nsensor if model.has("sensor") else 0):
        if (model.sensor_needstage[sensor] == mujoco.mjtStage.mjSTAGE_ACC) == of_forces:
            reading = np.ravel(array([_read(known, sensor, joint_wrenches)]))
            readings |= dict(enumerate(reading, model.sensor_adr[sensor]))
    return readings


def _read(known: Kinematics, sensor: int, joint_wrenches: Callable[[], list[Array]]) -> Any:
    model, name = known.model, known.model.name_of("sensor", sensor)
    kind = word_for(mujoco.mjtSensor, model.sensor_type[sensor])
    if kind == "contact":
        return read_contacts(known, sensor)
    if kind not in _READINGS:
        raise UnsupportedError(f"{kind} sensors ({name})")
    target, reference = (
        _Target(known, kinds[sensor], indices[sensor], joint_wrenches)
        for kinds, indices in (
            (model.sensor_objtype, model.sensor_objid),
            (model.sensor_reftype, model.sensor_refid),
        )
    )
    if "camera" in (target.kind, reference.kind):
        raise UnsupportedError(f"sensors on cameras ({name})")
    if kind == "touch" and model.site_type[target.index] not in rays.MEETS:
        raise UnsupportedError(f"touch sensors of this shape ({name})")
    if reference.index < 0:
        reading = _READINGS[kind](target)
    elif kind in _RELATIVE_READINGS:
        reading = _RELATIVE_READINGS[kind](target, reference)
    else:
        raise UnsupportedError(f"{kind} sensors with a reference frame ({name})")
    cutoff = model.sensor_cutoff[sensor]
    reals = np.ravel(array([reading]))
    return [clip(real, -cutoff, cutoff) for real in reals] if cutoff > 0 else reals
