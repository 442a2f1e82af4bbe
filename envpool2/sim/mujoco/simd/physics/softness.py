"""The spring, damper and impedance that solref and solimp give a constraint."""

import math
from dataclasses import dataclass

from envpool2.sim.mujoco.simd.codegen.values import Real, maximum, minimum, select
from envpool2.sim.mujoco.simd.physics.algebra import TINY, Array
from envpool2.sim.mujoco.simd.physics.model import Model
from envpool2.sim.mujoco.simd.request import UnsupportedError

_LEAST_IMPEDANCE, _MOST_IMPEDANCE = 1e-4, 0.9999


@dataclass(frozen=True)
class Softness:
    stiffness: float
    damping: float
    # The impedance goes from `near` with no violation to `far` with one of `width`.
    near: float
    far: float
    width: float
    midpoint: float
    power: int

    @staticmethod
    def of(model: Model, solref: Array, solimp: Array) -> "Softness":
        near, far, midpoint = (
            min(max(solimp[i], _LEAST_IMPEDANCE), _MOST_IMPEDANCE) for i in (0, 1, 3)
        )
        width, power = solimp[2], max(solimp[4], 1)
        if power != int(power):
            raise UnsupportedError(f"a solimp with the fractional power {power}")
        if (solref[0] > 0) != (solref[1] > 0):
            raise UnsupportedError("a solref with one positive and one negative number")
        if solref[0] > 0:
            time = max(solref[0], 2 * model.timestep) if model.has("refsafe") else solref[0]
            stiffness = 1 / max((far * time * solref[1]) ** 2, TINY)
            damping = 2 / max(far * time, TINY)
        else:
            stiffness, damping = -solref[0] / (far * far), -solref[1] / far
        if width <= TINY:
            near = far = (near + far) / 2
        return Softness(stiffness, damping, near, far, width, midpoint, int(power))

    def impedance(self, violation: Real) -> Real:
        if self.near == self.far:
            return self.near
        x = minimum(abs(violation) * (1 / self.width), 1.0)
        if self.power > 1:
            rising = self._raised(x) * (self.midpoint / self._raised(self.midpoint))
            rest = self._raised(1 - x) * ((1 - self.midpoint) / self._raised(1 - self.midpoint))
            x = select(x > self.midpoint, 1 - rest, rising)
        return self.near + x * (self.far - self.near)

    def reference(self, violation: Real, speed: Real) -> Real:
        """The acceleration that the constraint aims at: MuJoCo's aref."""
        return -self.stiffness * self.impedance(violation) * violation - self.damping * speed

    def inertia(self, violation: Real, inverse_weight: Real) -> Real:
        """The force for each unit of acceleration short of the reference: MuJoCo's D, or 1 / R."""
        impedance = self.impedance(violation)
        return impedance / ((1 - impedance) * maximum(inverse_weight, TINY))

    def _raised(self, x: Real) -> Real:
        return math.prod([x] * self.power)
