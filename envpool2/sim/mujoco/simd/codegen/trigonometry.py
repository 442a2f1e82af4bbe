"""Trigonometry from basic arithmetic alone, so that every processor gives the same bits."""

import math

from envpool2.sim.mujoco.simd.codegen.values import Real, Value, sqrt

# Pi in two parts. The first has 33 bits, so its product with a number of half turns is exact.
_PI_HEAD = float.fromhex("0x1.921fb544p+1")
_PI_TAIL = float.fromhex("0x1.0b4611a626331p-33")
# Adding this leaves no bit for a fraction.
_ROUNDER = 1.5 * 2.0**52
# Within a quarter turn, the next term of either series is below 3e-16.
_SINE_SERIES = [(-1) ** k / math.factorial(2 * k + 1) for k in range(10)]
_COSINE_SERIES = [(-1) ** k / math.factorial(2 * k) for k in range(11)]
# For an eighth of that angle.
_ARCTANGENT_SERIES = [(-1) ** k / (2 * k + 1) for k in range(11)]


def polynomial(coefficients: list[float], x: Real) -> Real:
    """The first coefficient is the constant term."""
    total: Real = 0.0
    for coefficient in reversed(coefficients):
        total = total * x + coefficient
    return total


def sine_and_cosine(angle: Real) -> tuple[Real, Real]:
    if not isinstance(angle, Value):
        return math.sin(angle), math.cos(angle)
    half_turns = _nearest_integer(angle * (1 / math.pi))
    rest = angle - half_turns * _PI_HEAD - half_turns * _PI_TAIL
    is_odd = abs(half_turns - 2 * _nearest_integer(half_turns * 0.5))
    sign = 1 - 2 * is_odd
    square = rest * rest
    sine = (sign * rest) * polynomial(_SINE_SERIES, square)
    return sine, sign * polynomial(_COSINE_SERIES, square)


def _nearest_integer(real: Real) -> Real:
    return (real + _ROUNDER) - _ROUNDER


def angle_of(sine: Real, cosine: Real) -> Real:
    """For an angle within a quarter turn of zero."""
    tangent = sine / (1 + cosine)
    for _ in range(2):
        tangent = tangent / (1 + sqrt(1 + tangent * tangent))
    return 8 * tangent * polynomial(_ARCTANGENT_SERIES, tangent * tangent)
