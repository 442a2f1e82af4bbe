"""Lengths that are functions of the joints: tendons, and scalar joints themselves."""

import itertools
from dataclasses import dataclass

import mujoco

from envpool2.sim.mujoco.simd.codegen.values import Real
from envpool2.sim.mujoco.simd.physics.algebra import Array, dot, norm, wrench_at, zeros
from envpool2.sim.mujoco.simd.physics.kinematics import Poses


@dataclass(frozen=True)
class Length:
    value: Real
    # Its derivative by each degree of freedom.
    jacobian: Array

    def __add__(self, other: "Length") -> "Length":
        return Length(self.value + other.value, self.jacobian + other.jacobian)

    def scaled(self, factor: Real) -> "Length":
        return Length(self.value * factor, self.jacobian * factor)

    def speed(self, qvel: Array) -> Real:
        return dot(self.jacobian, qvel)


def joint_length(poses: Poses, joint: int) -> Length:
    model = poses.model
    jacobian = zeros(model.nv)
    jacobian[model.jnt_dofadr[joint]] = 1.0
    return Length(poses.qpos[model.jnt_qposadr[joint]], jacobian)


def tendon_length(poses: Poses, tendon: int) -> Length:
    """A fixed tendon is a weighted sum of joints. A spatial one runs straight from site to site."""
    model, first = poses.model, poses.model.tendon_adr[tendon]
    path = range(first, first + model.tendon_num[tendon])
    objects = [model.wrap_objid[wrap] for wrap in path]
    if model.wrap_type[first] == mujoco.mjtWrap.mjWRAP_JOINT:
        parts = [
            joint_length(poses, joint).scaled(model.wrap_prm[wrap])
            for wrap, joint in zip(path, objects, strict=True)
        ]
    else:
        parts = [_distance(poses, *sites) for sites in itertools.pairwise(objects)]
    return sum(parts[1:], start=parts[0])


def _distance(poses: Poses, site: int, other: int) -> Length:
    start, end = poses.frame("site", site).position, poses.frame("site", other).position
    length = norm(end - start)
    pull = wrench_at(start, (end - start) * (1 / length))
    bodies = poses.model.site_bodyid
    return Length(length, poses.jacobian(bodies[other], pull) - poses.jacobian(bodies[site], pull))
