"""What a program keeps across branches and loops: variables, tables and lists of records."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from envpool2.sim.mujoco.simd.codegen.program import Column, Index, Program, Region
from envpool2.sim.mujoco.simd.codegen.values import Mask, Real, Value


def _map(function: Any, *arrays: Any) -> Any:
    """Applies the function to each item of the arrays, or to the scalars."""
    return np.frompyfunc(function, len(arrays), 1)(*arrays)


def _columns_like(example: Real, region: Region) -> Any:
    return _map(lambda _: Column(region), example)


class Variable:
    """A number, or an array of them, that the program may change.

    One `in_memory` is not held in registers, which suits those that most branches leave alone. A
    `lasting` one gets its initial value when the program starts, not in each pass of a loop.
    """

    def __init__(
        self, program: Program, initial: Real, *, in_memory: bool = False, lasting: bool = False
    ) -> None:
        self._program = program
        self._columns = _columns_like(initial, Region(length=1 if in_memory or lasting else None))
        _map(lambda x, real: program.store(x, 0, real, at_start=lasting), self._columns, initial)

    @property
    def value(self) -> Real:
        return _map(lambda column: self._program.load(column, 0), self._columns)

    @value.setter
    def value(self, new: Real) -> None:
        _map(lambda column, real: self._program.store(column, 0, real), self._columns, new)


def look_up(program: Program, reals: Sequence[float], index: Index) -> Real:
    """`reals[index]`, for constants. If they are all equal, so is the result."""
    if len(set(reals)) == 1:
        return reals[0]
    return program.compute("constant_real", tuple(reals), index)


def look_up_index(program: Program, indices: Sequence[int], index: Index) -> Index:
    return program.compute("constant_index", tuple(indices), index)


class Table:
    """Numbers, or arrays of one shape, among which the program chooses by an index."""

    def __init__(self, program: Program, entries: Sequence[Real]) -> None:
        self._program = program
        by_entry = np.array(entries, dtype=object)
        self._shape = by_entry.shape[1:]
        region = Region(len(entries))
        self._columns = [self._keep(list(x), region) for x in by_entry.reshape(len(entries), -1).T]

    def __getitem__(self, index: Index) -> Real:
        reals = [
            self._program.load(column, index)
            if isinstance(column, Column)
            else look_up(self._program, column, index)
            for column in self._columns
        ]
        return np.array(reals, dtype=object).reshape(self._shape)[()]

    def _keep(self, reals: list[Real], region: Region) -> Column | list[float]:
        traced = [real for real in reals if isinstance(real, Value)]
        if not traced:
            return reals
        column, invariant = Column(region), all(real.invariant for real in traced)
        for index, real in enumerate(reals):
            self._program.store(column, index, real, at_start=invariant)
        return column


class IndexList:
    """Some of the indices below a bound. The list is the same for all lanes."""

    def __init__(self, program: Program, bound: int) -> None:
        self._program = program
        self.region = Region(bound)
        self._indices = Column(self.region, holds_indices=True)
        self._length = Column(Region(), holds_indices=True)
        program.store(self._length, None, 0)

    def append(self, index: Index, *, if_any: Mask = True) -> None:
        """Takes no branch."""
        program = self._program
        length = program.load(self._length)
        program.store(self._indices, length, index)
        program.store(self._length, None, program.offset(length, program.one_if_any(if_any)))

    def __iter__(self) -> Iterator[Index]:
        for place in self._program.range(self._program.load(self._length)):
            yield self._program.load(self._indices, place)


class Records:
    """Memory for records of one form."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._region = Region(0)
        self._columns: dict[str, Any] = {}
        # The constant that each filled column always holds, or None.
        self.constants: dict[Column, float | None] = {}

    @property
    def capacity(self) -> int:
        return self._region.length or 0

    def reserve(self, count: int) -> None:
        self._region.length = self.capacity + count

    def add_place(self) -> "Record":
        self.reserve(1)
        return Record(self, self.capacity - 1)

    def columns(self, name: str, example: Real = None) -> Any:
        """The first example gives a field its shape."""
        if name not in self._columns and example is not None:
            self._columns[name] = _columns_like(example, self._region)
        return self._columns[name]


class Record:
    """Named numbers and arrays, read and written as attributes."""

    def __init__(self, owner: Records, index: Index) -> None:
        self.__dict__.update(owner=owner, index=index)

    def __getattr__(self, name: str) -> Any:
        def read(column: Column) -> Real:
            constant = self.owner.constants.get(column)
            return self.owner.program.load(column, self.index) if constant is None else constant

        return _map(read, self.owner.columns(name))

    def __setattr__(self, name: str, new: Real) -> None:
        store = self.owner.program.store
        _map(lambda column, x: store(column, self.index, x), self.owner.columns(name, new), new)

    def declare(self, **examples: Real) -> None:
        """For fields whose first read is written before their first assignment."""
        for name, example in examples.items():
            self.owner.columns(name, example)

    def fill(self, **fields: Real) -> None:
        """For fields that are never assigned to.

        A number that is the same constant in every fill reads as that constant. So every fill of a
        field must be written before its first read.
        """
        constants = self.owner.constants

        def note(column: Column, real: Real) -> None:
            same = not isinstance(real, Value) and constants.get(column, real) == real
            constants[column] = real if same else None

        for name, value in fields.items():
            setattr(self, name, value)
            _map(note, self.owner.columns(name), value)


class RecordList(Records):
    """The records that are in use, in the order in which they were appended."""

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._length = Column(Region(), holds_indices=True)
        program.store(self._length, None, 0)

    def append(self) -> Record:
        """There must be room."""
        index = self.program.load(self._length)
        self.program.store(self._length, None, self.program.offset(index, 1))
        return Record(self, index)

    def __iter__(self) -> Iterator[Record]:
        return self._before(self.program.load(self._length))

    def before(self, record: Record) -> Iterator[Record]:
        return self._before(record.index)

    def _before(self, stop: Index) -> Iterator[Record]:
        return (Record(self, index) for index in self.program.range(stop))


class RecordSlots(Records):
    """Records that have a place each. One that is used again still has its last values."""

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._in_use = IndexList(program, 0)

    def use(self, slot: Record) -> None:
        self._in_use.region.length = self.capacity
        self._in_use.append(slot.index)

    def __iter__(self) -> Iterator[Record]:
        return (Record(self, index) for index in self._in_use)
