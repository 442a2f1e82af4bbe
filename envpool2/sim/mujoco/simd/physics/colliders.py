"""The geometry of contacts: shapes on a plane, and spheres and capsules on each other."""

import itertools
import math
from dataclasses import dataclass

from envpool2.sim.mujoco.simd.codegen.values import Mask, Real, clip, is_constant, maximum, select
from envpool2.sim.mujoco.simd.physics.algebra import (
    IDENTITY,
    TINY,
    Array,
    cross,
    dot,
    norm,
    normalized,
)
from envpool2.sim.mujoco.simd.physics.kinematics import Frame
from envpool2.sim.mujoco.simd.physics.model import BOX, CAPSULE, CYLINDER, ELLIPSOID, SPHERE

# Below this a direction is mostly rounding error, and libmujoco has rules of its own.
_DEGENERATE = 1e-7


@dataclass(frozen=True)
class Contact:
    distance: Real
    # Midway between the surfaces.
    point: Array
    normal: Array
    # The first direction of friction. It matters, because a pyramid is not round.
    tangent: Array
    is_degenerate: Mask = False


@dataclass(frozen=True)
class Foot:
    """A point of a shape's surface that may touch a plane."""

    point: Array
    faces_plane: Mask = True


def _sphere_feet(frame: Frame, size: Array, up: Array) -> list[Foot]:
    return [Foot(frame.position - up * size[0])]


def _capsule_feet(frame: Frame, size: Array, up: Array) -> list[Foot]:
    under_center, half = frame.position - up * size[0], frame.rotation[:, 2] * size[1]
    return [Foot(under_center + half), Foot(under_center - half)]


def _ellipsoid_feet(frame: Frame, size: Array, up: Array) -> list[Foot]:
    return [Foot(frame.point(-size * normalized(size * (frame.rotation.T @ up))))]


def _box_feet(frame: Frame, size: Array, up: Array) -> list[Foot]:
    corners = [frame.rotation @ (size * signs) for signs in itertools.product((-1, 1), repeat=3)]
    return [Foot(frame.position + corner, dot(corner, up) < 0) for corner in corners]


def _cylinder_feet(frame: Frame, size: Array, up: Array) -> list[Foot]:
    """The lowest point of each rim, and two more that make a triangle on the lower rim."""
    radius, half_length = size[:2]
    x, y, z = frame.rotation.T
    down_axis = select(dot(z, up) > 0, -z, z)
    slope = -(x * dot(x, up) + y * dot(y, up))
    outward = select(dot(slope, slope) > TINY * TINY, normalized(slope), x) * radius
    sideways = cross(outward, down_axis) * (math.sqrt(3) / 2)
    lower, upper = (frame.position + down_axis * (end * half_length) for end in (1, -1))
    triangle = [lower - outward * 0.5 + sideways, lower - outward * 0.5 - sideways]
    return [Foot(point) for point in (lower + outward, upper + outward, *triangle)]


FEET = {
    SPHERE: _sphere_feet,
    CAPSULE: _capsule_feet,
    ELLIPSOID: _ellipsoid_feet,
    CYLINDER: _cylinder_feet,
    BOX: _box_feet,
}


def plane_contact(foot: Foot, distance: Real, normal: Array, capsule_axis: Array) -> Contact:
    """A capsule's friction is lined up with its axis. Other shapes pass None."""
    point = foot.point - normal * (distance * 0.5)
    if capsule_axis is None:
        return Contact(distance, point, normal, _default_tangent(normal))
    shadow = capsule_axis - normal * dot(capsule_axis, normal)
    directions = [IDENTITY[i] for i in range(3) if not is_constant(shadow[i], 0)]
    if len(directions) == 1:
        # The robot is planar. The sign makes no difference to a pyramid.
        return Contact(distance, point, normal, directions[0])
    return Contact(distance, point, normal, normalized(shadow), norm(shadow) < _DEGENERATE)


@dataclass(frozen=True)
class Capsule:
    """A sphere has a zero axis and length."""

    center: Array
    axis: Array
    half_length: Real
    radius: Real


def closest_points(a: Capsule, b: Capsule) -> tuple[Array, Array]:
    """The point of a's segment that is closest to b's, and the way from there to b's."""
    offset = b.center - a.center
    cosine, along_a, along_b = dot(a.axis, b.axis), dot(a.axis, offset), dot(b.axis, offset)
    on_a = (along_a - cosine * along_b) / maximum(1 - cosine * cosine, TINY)
    on_a = clip(on_a, -a.half_length, a.half_length)
    on_b = clip(cosine * on_a - along_b, -b.half_length, b.half_length)
    on_a = clip(along_a + cosine * on_b, -a.half_length, a.half_length)
    return a.center + a.axis * on_a, offset + b.axis * on_b - a.axis * on_a


def capsule_contact(a: Capsule, b: Capsule) -> Contact:
    """Degenerate if the segments cross, or are parallel: libmujoco then makes two contacts."""
    start, gap = closest_points(a, b)
    normal, distance = normalized(gap), norm(gap) - a.radius - b.radius
    point = start + normal * (a.radius + distance * 0.5)
    cosine = dot(a.axis, b.axis)
    is_degenerate = (norm(gap) < _DEGENERATE) | (cosine * cosine > 1 - _DEGENERATE)
    return Contact(distance, point, normal, _default_tangent(normal), is_degenerate)


def _default_tangent(normal: Array) -> Array:
    """The y axis, or z if the normal is close to y, made perpendicular."""
    start = select(abs(normal[1]) < 0.5, IDENTITY[1], IDENTITY[2])
    return normalized(start - normal * dot(normal, start))
