"""The spring, damper and impedance that solref and solimp give a constraint."""

import math
from dataclasses import dataclass

from envpool2.sim.mujoco.simd.codegen.values import Real, clip, is_certain, maximum, minimum, select
from envpool2.sim.mujoco.simd.physics.algebra import TINY, Array
from envpool2.sim.mujoco.simd.physics.model import Model
from envpool2.sim.mujoco.simd.request import UnsupportedError

_LEAST_IMPEDANCE, _MOST_IMPEDANCE = 1e-4, 0.9999


@dataclass(frozen=True)
class Softness:
    power: int
    stiffness: Real
    damping: Real
    # The impedance goes from `near` with no violation to `far` with one of `width`.
    near: Real
    far: Real
    width: Real
    midpoint: Real

    @staticmethod
    def of(model: Model, solref: Array, solimp: Array) -> "Softness":
        near, far, midpoint = (
            clip(solimp[i], _LEAST_IMPEDANCE, _MOST_IMPEDANCE) for i in (0, 1, 3)
        )
        width, power = maximum(solimp[2], TINY), max(solimp[4], 1)
        if power != int(power):
            raise UnsupportedError(f"a solimp with the fractional power {power}")
        is_standard = solref[0] > 0
        is_mixed = select(is_standard, 1.0, -1.0) * select(solref[1] > 0, 1.0, -1.0) < 0
        if is_certain(is_mixed):
            raise UnsupportedError("a solref with one positive and one negative number")
        model.is_unusual |= is_mixed
        time = maximum(solref[0], 2 * model.timestep) if model.has("refsafe") else solref[0]
        period = far * time * solref[1]
        stiffness = select(
            is_standard, 1 / maximum(period * period, TINY), -solref[0] / (far * far)
        )
        damping = select(is_standard, 2 / maximum(far * time, TINY), -solref[1] / far)
        near, far = (select(width > TINY, end, (near + far) / 2) for end in (near, far))
        return Softness(int(power), stiffness, damping, near, far, width, midpoint)

    def reals(self) -> list[Real]:
        """All but the power, in the constructor's order."""
        return [self.stiffness, self.damping, self.near, self.far, self.width, self.midpoint]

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
