"""Whether a ray meets a shape, or starts inside it. Both are given in the shape's frame."""

import math

from envpool2.sim.mujoco.simd.codegen.values import Mask, Real, maximum, minimum, select
from envpool2.sim.mujoco.simd.physics import colliders
from envpool2.sim.mujoco.simd.physics.algebra import IDENTITY, TINY, Array, dot, norm, zeros
from envpool2.sim.mujoco.simd.physics.colliders import Capsule
from envpool2.sim.mujoco.simd.physics.model import BOX, CAPSULE, ELLIPSOID, SPHERE


def _meets_ellipsoid(size: Array, start: Array, direction: Array) -> Mask:
    start, direction = start * (1 / size), direction * (1 / size)
    nearest = start + direction * maximum(-dot(start, direction) / dot(direction, direction), 0.0)
    return dot(nearest, nearest) < 1


def _meets_capsule(size: Array, start: Array, direction: Array) -> Mask:
    # No point of the capsule is farther from the start than twice this.
    half_length = (norm(start) + size[0] + size[1]) * 0.5
    ray = Capsule(start + direction * half_length, direction, half_length, 0.0)
    _, gap = colliders.closest_points(ray, Capsule(zeros(3), IDENTITY[2], size[1], size[0]))
    return dot(gap, gap) < size[0] * size[0]


def _meets_box(size: Array, start: Array, direction: Array) -> Mask:
    """The ray must be between all three pairs of faces at once."""
    enters: Real = 0.0
    leaves: Real = math.inf
    for half, x, speed in zip(size, start, direction, strict=True):
        ahead, slowness = select(speed < 0, x, -x), 1 / maximum(abs(speed), TINY)
        enters = maximum((ahead - half) * slowness, enters)
        leaves = minimum((ahead + half) * slowness, leaves)
    return enters < leaves


MEETS = {
    SPHERE: lambda size, start, direction: _meets_ellipsoid(size[[0, 0, 0]], start, direction),
    ELLIPSOID: _meets_ellipsoid,
    CAPSULE: _meets_capsule,
    BOX: _meets_box,
}
