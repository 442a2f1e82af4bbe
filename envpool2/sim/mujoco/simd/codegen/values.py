"""Numbers that record their arithmetic in a program.

A `Real` is a float, if it is known while the program is written, or else a `Value`, which holds
one double for each lane. Arithmetic on floats is done at once, and zeros and ones vanish. That is
how a planar robot comes to be simulated in two dimensions, with no code of its own.

Signs are moved outwards, and the operands of sums and products are sorted, so that the program
recognises an expression that it has already computed.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, Protocol, TypeAlias

import numpy as np


class Recorder(Protocol):
    """What a value needs of its program."""

    @property
    def numbers(self) -> Iterator[int]: ...

    def compute(self, operation: str, *operands: Any) -> Value: ...


class Value:
    """The result of one instruction. `invariant` says that it depends on the inputs alone."""

    __slots__ = ("invariant", "number", "operands", "operation", "program")

    def __init__(
        self, program: Recorder, operation: str, operands: tuple[Any, ...], *, invariant: bool
    ) -> None:
        self.program = program
        self.operation = operation
        self.operands = operands
        self.invariant = invariant
        self.number: int = next(program.numbers)

    def __bool__(self) -> bool:
        raise TypeError("a traced value differs between lanes: use select, or Program.when")

    def __neg__(self) -> Real:
        if self.operation == "negate":
            return self.operands[0]
        return self.program.compute("negate", self)

    def __abs__(self) -> Real:
        return self.program.compute("abs", -self if _is_negated(self) else self)

    def __add__(self, other: Any) -> Any:
        return NotImplemented if isinstance(other, np.ndarray) else _add(self, other)

    def __sub__(self, other: Any) -> Any:
        return NotImplemented if isinstance(other, np.ndarray) else _add(self, -other)

    def __rsub__(self, other: float) -> Real:
        return _add(-self, other)

    def __mul__(self, other: Any) -> Any:
        return NotImplemented if isinstance(other, np.ndarray) else _multiply(self, other)

    def __truediv__(self, other: Real) -> Real:
        if isinstance(other, Value):
            return self.program.compute("divide", self, other)
        return self * (1 / other)

    def __rtruediv__(self, other: float) -> Real:
        return 0.0 if other == 0 else self.program.compute("divide", float(other), self)

    def __lt__(self, other: Real) -> Mask:
        return self.program.compute("less", self, other)

    def __gt__(self, other: Real) -> Mask:
        return self.program.compute("less", other, self)

    def __and__(self, other: Mask) -> Mask:
        if isinstance(other, Value):
            return self.program.compute("and", self, other)
        return self if other else False

    def __or__(self, other: Mask) -> Mask:
        if isinstance(other, Value):
            return self.program.compute("or", self, other)
        return True if other else self

    __radd__, __rmul__, __rand__, __ror__ = __add__, __mul__, __and__, __or__


# Both are also used for NumPy's arrays of objects, whose items have no static type.
Real: TypeAlias = Any
# The result of a comparison: a bool, or a Value with a truth for each lane. NaN compares false.
Mask: TypeAlias = Any


def is_constant(real: Real, number: float) -> bool:
    return not isinstance(real, Value) and real == number


def is_certain(mask: Mask) -> bool:
    """Whether it is known to be true while the program is written."""
    return not isinstance(mask, Value) and bool(mask)


def select(mask: Mask, if_true: Real, if_false: Real) -> Real:
    """Chooses in each lane. The choices may be arrays."""
    if not isinstance(mask, Value):
        return if_true if mask else if_false
    if isinstance(if_true, np.ndarray) or isinstance(if_false, np.ndarray):
        return np.frompyfunc(lambda *pair: select(mask, *pair), 2, 1)(if_true, if_false)
    if if_true == if_false:
        return if_true
    return mask.program.compute("select", mask, if_true, if_false)


def minimum(left: Real, right: Real) -> Real:
    return left if is_constant(right, math.inf) else select(left < right, left, right)


def maximum(left: Real, right: Real) -> Real:
    return left if is_constant(right, -math.inf) else select(left > right, left, right)


def clip(real: Real, low: Real, high: Real) -> Real:
    return low if low == high else minimum(maximum(real, low), high)


def sqrt(real: Real) -> Real:
    return real.program.compute("sqrt", real) if isinstance(real, Value) else math.sqrt(real)


def _is_negated(real: Real) -> bool:
    return real.operation == "negate" if isinstance(real, Value) else real < 0


def _commutative(operation: str, left: Value, right: Real) -> Value:
    if isinstance(right, Value) and right.number < left.number:
        left, right = right, left
    return left.program.compute(operation, left, right)


def _add(left: Value, right: Real) -> Real:
    if is_constant(right, 0):
        return left
    if _is_negated(left):
        return -_add(-left, -right)
    if not isinstance(right, Value) or not _is_negated(right):
        return _commutative("add", left, right)
    subtrahend = -right
    if subtrahend is left:
        return 0.0
    if subtrahend.number < left.number:
        return -left.program.compute("subtract", subtrahend, left)
    return left.program.compute("subtract", left, subtrahend)


def _multiply(left: Value, right: Real) -> Real:
    if is_constant(right, 0):
        return 0.0
    if is_constant(right, 1):
        return left
    if _is_negated(right):
        return -_multiply(left, -right)
    if _is_negated(left):
        return -_multiply(-left, right)
    return _commutative("multiply", left, right)
