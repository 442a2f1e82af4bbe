"""Sensors, by their names in MJCF."""

import functools
from collections.abc import Callable
from typing import Any

import mujoco
import numpy as np

from envpool2.sim.mujoco.simd.codegen.memory import Variable
from envpool2.sim.mujoco.simd.codegen.values import Real, clip, select
from envpool2.sim.mujoco.simd.physics import algebra, rays
from envpool2.sim.mujoco.simd.physics.actuation import transmission
from envpool2.sim.mujoco.simd.physics.algebra import Array, array, cross, velocity_at
from envpool2.sim.mujoco.simd.physics.dynamics import Kinematics
from envpool2.sim.mujoco.simd.physics.fields import external_wrenches, touches_of
from envpool2.sim.mujoco.simd.physics.forces import newton_euler
from envpool2.sim.mujoco.simd.physics.kinematics import Frame
from envpool2.sim.mujoco.simd.physics.model import Model, word_for
from envpool2.sim.mujoco.simd.physics.tendons import joint_length, tendon_length
from envpool2.sim.mujoco.simd.request import UnsupportedError


class _Target:
    """The object that a sensor is attached to. `known` is a Dynamics for sensors that need one."""

    def __init__(self, known: Any, sensor: int, joint_wrenches: Callable[[], list[Array]]) -> None:
        self.known, self.model, self.poses = known, known.model, known.poses
        self.qpos, self.qvel = known.state.qpos, known.state.qvel
        self.kind = word_for(mujoco.mjtObj, self.model.sensor_objtype[sensor])
        self.index = self.model.sensor_objid[sensor]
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
        if not self.model.moves(self.body):
            return algebra.zeros(3)
        spatial = velocity_at(self.known.body_acceleration(self.body), self.frame.position)
        return cross(self.spin(), self.velocity(), start=spatial)

    def joint_wrench(self) -> Array:
        return algebra.wrench_about(self._joint_wrenches()[self.body], self.frame.position)

    def actuator_speed(self) -> Real:
        speed = transmission(self.poses, self.index).speed(self.qvel)
        return speed if self.model.has("actuation") else 0.0

    def subtree_velocity(self) -> Array:
        velocities = [
            velocity_at(self.known.velocity.of_body(body), self.poses.frame("body", body).position)
            for body in range(self.model.nbody)
        ]
        return self.poses.subtree_means(velocities)[self.index]

    def touch(self) -> Real:
        """The normal force of the body's contacts from which a ray outwards meets the site."""
        meets = rays.MEETS[self.model.site_type[self.index]]
        total = Variable(self.known.program, 0.0)
        for touch in touches_of(self.known, self.body):
            start, outwards = (
                self.local(touch.point - self.frame.position),
                self.local(touch.outwards),
            )
            counts = meets(self.model.site_size[self.index], start, outwards)
            total.value += select(counts, touch.normal_force, 0.0)
        return total.value


def _joint_wrenches(dynamics: Any) -> list[Array]:
    """What each body's parent exerts on it: MuJoCo's cfrc_int."""
    return dynamics.model.sum_over_subtrees(
        [
            newton_euler(
                dynamics.poses.inertia(body),
                dynamics.velocity.of_body(body),
                dynamics.body_acceleration(body),
            )
            - contact
            for body, contact in enumerate(external_wrenches(dynamics))
        ]
    )


_READINGS: dict[str, Callable[[_Target], Any]] = {
    "clock": lambda x: x.known.state.time,
    "jointpos": lambda x: joint_length(x.poses, x.index).value,
    "jointvel": lambda x: joint_length(x.poses, x.index).speed(x.qvel),
    "tendonpos": lambda x: tendon_length(x.poses, x.index).value,
    "tendonvel": lambda x: tendon_length(x.poses, x.index).speed(x.qvel),
    "actuatorpos": lambda x: transmission(x.poses, x.index).value,
    "actuatorvel": _Target.actuator_speed,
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
    "subtreelinvel": _Target.subtree_velocity,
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


def read_sensors(known: Kinematics, *, of_forces: bool) -> dict[int, Real]:
    """By place in sensordata: those of MuJoCo's acceleration stage, or else all the others."""
    model, readings = known.model, {}
    joint_wrenches = functools.cache(lambda: _joint_wrenches(known))
    for sensor in range(model.nsensor if model.has("sensor") else 0):
        if (model.sensor_needstage[sensor] == mujoco.mjtStage.mjSTAGE_ACC) != of_forces:
            continue
        reading = _reading_of(model, sensor)(_Target(known, sensor, joint_wrenches))
        cutoff = model.sensor_cutoff[sensor]
        for place, real in enumerate(np.ravel(array([reading])), model.sensor_adr[sensor]):
            readings[place] = clip(real, -cutoff, cutoff) if cutoff > 0 else real
    return readings


def _reading_of(model: Model, sensor: int) -> Callable[[_Target], Any]:
    kind, name = (
        word_for(mujoco.mjtSensor, model.sensor_type[sensor]),
        model.name_of("sensor", sensor),
    )
    if kind not in _READINGS:
        raise UnsupportedError(f"{kind} sensors ({name})")
    if model.sensor_refid[sensor] >= 0:
        raise UnsupportedError(f"sensors with a reference frame ({name})")
    if model.sensor_objtype[sensor] == mujoco.mjtObj.mjOBJ_CAMERA:
        raise UnsupportedError(f"sensors on cameras ({name})")
    if kind == "touch" and model.site_type[model.sensor_objid[sensor]] not in rays.MEETS:
        raise UnsupportedError(f"touch sensors of this shape ({name})")
    return _READINGS[kind]
