"""How the force of a constraint depends on its residual.

A constraint has a Jacobian J with one row or, for a contact with friction, several. At the joint
acceleration a, its residual is x = J a - aref. Near any one residual its force is linear in x:
f = offset - W x. A `line` is the few numbers that say which such function that is.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from envpool2.sim.mujoco.simd.codegen.values import Real, select
from envpool2.sim.mujoco.simd.physics.algebra import Array, array, dot, join, norm, zeros

# A constraint stays on its line until its residual is this far past the kink. Rounding error could
# otherwise send it back and forth for ever.
_HYSTERESIS = 1e-10
# A curved law keeps its line while the force errs by no more than this share of the residual would
# cause, or by no more than a residual of the second number.
_RELATIVE_ERROR, _ABSOLUTE_ERROR = 1e-13, 1e-12


class Law(ABC):
    """`inertia` is MuJoCo's D. It is zero in a lane that does not have the constraint."""

    def __init__(self, inertia: Real, friction: Array) -> None:
        self.inertia = inertia
        self.friction = friction

    @abstractmethod
    def line_at(self, residual: Array, old: Array = None) -> Array:
        """Given the `old` line, it returns those very numbers if they still serve."""

    @abstractmethod
    def pieces(self, line: Array) -> Iterator[tuple[Real, Array]]:
        """W is the sum of each weight times the outer square of its direction."""

    def offset(self, line: Array) -> Real:
        return 0.0

    def matrix(self, line: Array) -> Array:
        total: Array = sum(np.outer(along * weight, along) for weight, along in self.pieces(line))
        # Mirrored, so that the program computes one triangle.
        return np.where(np.tri(len(total)), total.T, total)

    def matrix_change(self, old: Array, new: Array) -> Array:
        """Exactly zero if the lines are the same."""
        changes = dot(new - old, new - old) > 0
        return select(changes, self.matrix(new) - self.matrix(old), 0.0)

    def force(self, line: Array, residual: Array) -> Array:
        return -array(dot(row, residual, -self.offset(line)) for row in self.matrix(line))


class Equality(Law):
    def line_at(self, residual: Array, old: Array = None) -> Array:
        return zeros(0)

    def pieces(self, line: Array) -> Iterator[tuple[Real, Array]]:
        yield self.inertia, array([1.0])


class FrictionLoss(Law):
    """It sticks while that takes less than its one `friction`. A line is a weight and an offset."""

    def line_at(self, residual: Array, old: Array = None) -> Array:
        (x,), (limit,) = residual, self.friction
        slack = 0.0 if old is None else select(old[0] > 0, _HYSTERESIS, 0.0)
        sticks = (abs(x) - slack) * self.inertia < limit
        if old is not None:
            # One that has overshot tries sticking before it slides the other way.
            sticks |= old[1] * x > 0
        sliding_force = select(x < 0, limit, -limit)
        return array([select(sticks, self.inertia, 0.0), select(sticks, 0.0, sliding_force)])

    def pieces(self, line: Array) -> Iterator[tuple[Real, Array]]:
        yield line[0], array([1.0])

    def offset(self, line: Array) -> Real:
        return line[1]


class Pyramid(Law):
    """Each edge can only push. With no friction there is one, as for a limit.

    A line is the weights of the edges.
    """

    def line_at(self, residual: Array, old: Array = None) -> Array:
        edges = self._edges()
        slack = zeros(len(edges)) if old is None else [select(x > 0, _HYSTERESIS, 0.0) for x in old]
        pushes = (dot(edge, residual) < x for edge, x in zip(edges, slack, strict=True))
        return array(select(mask, self.inertia, 0.0) for mask in pushes)

    def pieces(self, line: Array) -> Iterator[tuple[Real, Array]]:
        return zip(line, self._edges(), strict=True)

    def matrix_change(self, old: Array, new: Array) -> Array:
        return self.matrix(new - old)

    def _edges(self) -> list[Array]:
        normal, *sides = np.eye(1 + len(self.friction)).astype(object)
        scaled = [side * mu for side, mu in zip(sides, self.friction, strict=True)]
        return [normal + side * sign for side in scaled for sign in (1, -1)] or [normal]


class EllipticCone(Law):
    """Its `friction` is MuJoCo's regularised mu, and then each coefficient divided by that.

    Scaled by the latter, the residual is a normal part n and a slip t, and the cone is round. The
    contact is open if n > mu |t|, and sticks if mu n + |t| < 0. In between it slides, at the cost
    D (mu |t| - n)^2 / (2 + 2 mu^2). A line is that cost's Hessian: a weight along the cone's
    surface, a weight across the slip, and the slip's direction, which is zero unless it slides.
    """

    def line_at(self, residual: Array, old: Array = None) -> Array:
        mu, normal, slip = self.friction[0], residual[0], residual[1:] * self.friction[1:]
        speed = norm(slip)
        depth, slowness = mu * speed - normal, 1 / speed
        along = self.inertia / (1 + mu * mu)
        slides = join([along, along * mu * depth * slowness], slip * slowness)
        sticks = join([self.inertia, self.inertia], zeros(len(slip)))
        line = select(mu * normal + speed < 0, sticks, select(depth > 0, slides, sticks * 0.0))
        if old is None:
            return line
        error = self.force(old, residual) - self.force(line, residual)
        error[1:] *= 1 / self.friction[1:]
        allowed = self.inertia * (_RELATIVE_ERROR * (abs(normal) + speed) + _ABSOLUTE_ERROR)
        return select(dot(error, error) > allowed * allowed, line, old)

    def pieces(self, line: Array) -> Iterator[tuple[Real, Array]]:
        mu, scales, heading = self.friction[0], self.friction[1:], line[2:]
        yield line[0], join([1.0], -heading * scales * mu)
        for side, part in zip(np.eye(len(heading)).astype(object), heading, strict=True):
            yield line[1], join([0.0], (side - heading * part) * scales)
