"""A list of instructions that all lanes follow together, with branches and loops.

A branch is taken if any lane wants it. Code inside it must therefore leave the other lanes' results
unchanged, as adding a product with zero does. Then no lane's bits depend on its neighbours.
"""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from envpool2.sim.mujoco.simd.codegen.values import Mask, Real, Value

# A whole number that is the same for all lanes: an int, or a Value.
Index: TypeAlias = Any
# An item of a named array, such as ("qpos", 3).
Item: TypeAlias = tuple[str, int]


@dataclass(eq=False)
class Region:
    """Memory for `length` records. With no length it is one record, which may stay in registers."""

    length: int | None = None


@dataclass(eq=False)
class Column:
    """One number of each record of a region. A column that is never read takes no time or room."""

    region: Region
    holds_indices: bool = False


class Program:
    def __init__(self) -> None:
        self.numbers = itertools.count()
        # What depends on the inputs alone is computed first, wherever it was asked for.
        self.prologue: list[Value] = []
        self.body: list[Value] = []
        self._invariants: dict[tuple[Any, ...], Value] = {}
        # The other results that are certain to exist at this point, oldest first.
        self._available: dict[tuple[Any, ...], Value] = {}

    def compute(self, operation: str, *operands: Any) -> Value:
        """Records an operation without side effects, unless its result is at hand."""
        invariant = all(x.invariant for x in operands if isinstance(x, Value))
        known = self._invariants if invariant else self._available
        key = (operation, *operands)
        value = known.get(key)
        if value is None:
            value = known[key] = self.perform(operation, *operands, invariant=invariant)
        return value

    def perform(self, operation: str, *operands: Any, invariant: bool = False) -> Value:
        value = Value(self, operation, operands, invariant=invariant)
        (self.prologue if invariant else self.body).append(value)
        return value

    def input(self, item: Item) -> Value:
        return self.compute("input", item)

    def output(self, item: Item, real: Real) -> None:
        self.perform("output", item, real)

    def load(self, column: Column, index: Index = None) -> Value:
        return self.perform("load", column, index)

    def store(self, column: Column, index: Index, value: Real, *, at_start: bool = False) -> None:
        self.perform("store", column, index, value, invariant=at_start)

    def offset(self, index: Index, amount: Index) -> Index:
        return index if amount == 0 else self.compute("offset", index, amount)

    def one_if_any(self, mask: Mask) -> Index:
        if not isinstance(mask, Value):
            return int(mask)
        return self.compute("to_index", self.compute("any", mask))

    @contextlib.contextmanager
    def when(self, mask: Mask) -> Iterator[None]:
        """Runs the block if the mask is true in any lane."""
        end = next(self.numbers)
        self._jump_unless(self._any(mask), end)
        with self._scope():
            yield
        self._place(end)

    @contextlib.contextmanager
    def loop(self) -> Iterator[Callable[[Mask], None]]:
        """Repeats the block. It gets a function that ends the loop if no lane's mask is true."""
        with self._repeating() as end:
            yield lambda mask: self._jump_unless(self._any(mask), end)

    def range(self, stop: Index) -> Iterator[Index]:
        """Makes a `for` statement a loop of the program: Python runs its body once."""
        counter = Column(Region(), holds_indices=True)
        self.store(counter, None, 0)
        with self._repeating() as end:
            index = self.load(counter)
            self._jump_unless(self.compute("precedes", index, stop), end)
            yield index
            self.store(counter, None, self.offset(index, 1))

    @contextlib.contextmanager
    def _repeating(self) -> Iterator[int]:
        start, end = next(self.numbers), next(self.numbers)
        self._place(start)
        with self._scope():
            yield end
        self.perform("jump", start)
        self.perform("label", end)

    @contextlib.contextmanager
    def _scope(self) -> Iterator[None]:
        size = len(self._available)
        yield
        while len(self._available) > size:
            self._available.popitem()

    def _any(self, mask: Mask) -> Value | bool:
        return self.compute("any", mask) if isinstance(mask, Value) else bool(mask)

    def _jump_unless(self, condition: Value | bool, label: int) -> None:
        following = next(self.numbers)
        self.perform("branch", condition, following, label)
        self.perform("label", following)

    def _place(self, label: int) -> None:
        self.perform("jump", label)
        self.perform("label", label)
