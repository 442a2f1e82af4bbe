"""Vectors, rotations and spatial algebra, on NumPy arrays of objects that are each a `Real`.

As in MuJoCo, a spatial vector has its rotational part first: a motion is (angular, linear) and a
wrench is (torque, force). Both are in the world's axes, about one point that all bodies share.
"""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from envpool2.sim.mujoco.simd.codegen.trigonometry import angle_of, sine_and_cosine
from envpool2.sim.mujoco.simd.codegen.values import Real, Value, maximum, select, sqrt

Array: TypeAlias = Any

# MuJoCo's mjMINVAL, the least that it divides by.
TINY = 1e-15


def array(reals: Iterable[Any]) -> Array:
    return np.array(list(reals), dtype=object)


def zeros(count: int) -> Array:
    return array([0.0] * count)


def join(*parts: Array) -> Array:
    return array(real for part in parts for real in part)


def tidy(reals: Array) -> Array:
    """Rounds constants that miss 0, 1 or -1 by rounding error alone, so that they fold away."""

    def rounded(real: Real) -> Real:
        if isinstance(real, Value) or abs(real) > 2 or abs(real - round(real)) > TINY:
            return real
        return float(round(real))

    return np.frompyfunc(rounded, 1, 1)(reals)


IDENTITY = np.eye(3).astype(object)


def dot(left: Array, right: Array, start: Real = 0.0) -> Real:
    for x, y in zip(left, right, strict=True):
        start = start + x * y
    return start


def cross(a: Array, b: Array, start: Array = (0.0, 0.0, 0.0)) -> Array:
    return array(start[i] + a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3))


def norm(vector: Array) -> Real:
    """Never zero, so that it can divide."""
    return sqrt(maximum(dot(vector, vector), TINY * TINY))


def normalized(vector: Array) -> Array:
    return vector * (1 / norm(vector))


def quaternion_product(a: Array, b: Array) -> Array:
    return join([a[0] * b[0] - dot(a[1:], b[1:])], cross(a[1:], b[1:], b[1:] * a[0] + a[1:] * b[0]))


def quaternion_about(axis: Array, angle: Real) -> Array:
    sine, cosine = sine_and_cosine(angle * 0.5)
    return join([cosine], axis * sine)


def conjugate(quaternion: Array) -> Array:
    return join(quaternion[:1], -quaternion[1:])


def axis_and_angle(quaternion: Array) -> tuple[Array, Real]:
    """The angle is from 0 to pi."""
    unit = normalized(quaternion)
    axis = normalized(unit[1:]) * select(unit[0] < 0, -1.0, 1.0)
    return axis, 2 * angle_of(norm(unit[1:]), abs(unit[0]))


def matrix_of(quaternion: Array) -> Array:
    """The rotation of a unit quaternion."""
    w, x, y, z = quaternion
    x2, y2, z2 = x + x, y + y, z + z
    rows = [
        [1 - y * y2 - z * z2, x * y2 - w * z2, x * z2 + w * y2],
        [x * y2 + w * z2, 1 - x * x2 - z * z2, y * z2 - w * x2],
        [x * z2 - w * y2, y * z2 + w * x2, 1 - x * x2 - y * y2],
    ]
    return tidy(array(rows))


def matrix_about(axis: Array, sine: Real, cosine: Real) -> Array:
    """Rodrigues' formula."""
    along = np.outer(axis, axis)
    return along + (IDENTITY - along) * cosine + _cross_matrix(axis) * sine


def _cross_matrix(vector: Array) -> Array:
    x, y, z = vector
    return array([[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]])


def velocity_at(motion: Array, point: Array) -> Array:
    return cross(motion[:3], point, start=motion[3:])


def wrench_at(point: Array, force: Array, torque: Array = (0.0, 0.0, 0.0)) -> Array:
    return join(cross(point, force, start=torque), force)


def wrench_about(wrench: Array, point: Array) -> Array:
    return join(cross(wrench[3:], point, start=wrench[:3]), wrench[3:])


def cross_motion(velocity: Array, motion: Array, start: Array) -> Array:
    """`start`, plus the rate at which a motion changes as it is carried along at `velocity`."""
    linear = cross(velocity[3:], motion[:3], cross(velocity[:3], motion[3:], start[3:]))
    return join(cross(velocity[:3], motion[:3], start[:3]), linear)


def cross_wrench(velocity: Array, wrench: Array, start: Array) -> Array:
    """The same for a wrench."""
    torque = cross(velocity[3:], wrench[3:], cross(velocity[:3], wrench[:3], start[:3]))
    return join(torque, cross(velocity[:3], wrench[3:], start[3:]))


# A symmetric 6 by 6 matrix is kept as its upper triangle.
_ROWS, _COLUMNS = np.triu_indices(6)
_SQUARE = np.zeros((6, 6), dtype=int)
_SQUARE[_ROWS, _COLUMNS] = _SQUARE[_COLUMNS, _ROWS] = range(len(_ROWS))


def symmetric_times(matrix: Array, motion: Array) -> Array:
    return array(dot(row, motion) for row in matrix[_SQUARE])


def spatial_inertia(mass: Real, center: Array, about_center: Array) -> Array:
    """Of a rigid body, by the parallel axis theorem."""
    moment = center * mass
    rotational = about_center - np.outer(moment, center)
    for i in range(3):
        others = [i - 2, i - 1]
        rotational[i, i] = dot(moment[others], center[others], start=about_center[i, i])
    coupling = _cross_matrix(moment)
    return np.block([[rotational, coupling], [coupling.T, IDENTITY * mass]])[_ROWS, _COLUMNS]


def as_cinert(inertia: Array) -> Array:
    """MuJoCo's ten numbers: the rotational inertia, mass times centre, and mass."""
    rows, columns = [0, 1, 2, 0, 0, 1, 2, 0, 1, 3], [0, 1, 2, 1, 2, 2, 4, 5, 3, 3]
    return inertia[_SQUARE[rows, columns]]
