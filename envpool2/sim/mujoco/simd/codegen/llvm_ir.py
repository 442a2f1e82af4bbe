"""Writes a program as LLVM's intermediate representation.

The result is `void step(double* workspace)`. The workspace is an array of vectors, with a double
for each lane in each: the inputs, then the outputs, then scratch memory.

LLVM is not allowed to reorder or fuse arithmetic. Which products are fused with a sum is decided
here, from the program alone, so that the bits depend on neither the width nor the processor.
"""

import struct
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from envpool2.sim.mujoco.simd.codegen.program import Column, Item, Program, Region
from envpool2.sim.mujoco.simd.codegen.values import Value

FUNCTION_NAME = "step"
_EFFECTS = {"output", "label", "jump", "branch"}
_ARITHMETIC = {"add": "fadd", "subtract": "fsub", "multiply": "fmul", "divide": "fdiv"}


@dataclass(frozen=True)
class Layout:
    """What the vectors of the workspace hold. Inputs that no output depends on are left out."""

    lanes: int
    inputs: list[Item]
    outputs: list[Item]
    vectors: int


def write_module(program: Program, *, lanes: int, fuse: bool) -> tuple[str, Layout]:
    writer = _Writer(_loading_late(_needed(program.prologue + program.body)), lanes, fuse)
    return writer.module(), writer.layout


def _needed(instructions: list[Value]) -> list[Value]:
    """Those that an output or a branch depends on."""
    stores = defaultdict(list)
    for instruction in instructions:
        if instruction.operation == "store":
            stores[instruction.operands[0]].append(instruction)
    needed: set[Value] = set()
    pending = [x for x in instructions if x.operation in _EFFECTS]
    while pending:
        instruction = pending.pop()
        if instruction not in needed:
            needed.add(instruction)
            pending += [x for x in instruction.operands if isinstance(x, Value)]
            if instruction.operation == "load":
                pending += stores.pop(instruction.operands[0], [])
    return [instruction for instruction in instructions if instruction in needed]


def _loading_late(instructions: list[Value]) -> list[Value]:
    """Moves each load down to its first use. LLVM would copy the value to the stack meanwhile."""
    ordered: list[Value] = []
    waiting: dict[Column, list[Value]] = defaultdict(list)

    def place(instruction: Value) -> None:
        for operand in instruction.operands:
            is_load = isinstance(operand, Value) and operand.operation == "load"
            if is_load and operand in waiting[operand.operands[0]]:
                waiting[operand.operands[0]].remove(operand)
                place(operand)
        ordered.append(instruction)

    def place_loads(column: Column) -> None:
        while waiting[column]:
            place(waiting[column].pop())

    for instruction in instructions:
        if instruction.operation == "load":
            waiting[instruction.operands[0]].append(instruction)
            continue
        if instruction.operation == "store":
            place_loads(instruction.operands[0])
        elif instruction.operation in ("jump", "branch"):
            for column in list(waiting):
                place_loads(column)
            waiting.clear()
        place(instruction)
    return ordered


def _fusions(instructions: list[Value]) -> dict[Value, int]:
    """For each sum that can absorb a product of its own block, which operand that is."""
    uses = Counter(x for each in instructions for x in each.operands if isinstance(x, Value))
    fusions: dict[Value, int] = {}
    products: set[Value] = set()
    for instruction in instructions:
        if instruction.operation == "label":
            products.clear()
        elif instruction.operation == "multiply" and uses[instruction] == 1:
            products.add(instruction)
        elif instruction.operation in ("add", "subtract"):
            for side in (0, 1):
                if instruction.operands[side] in products:
                    fusions[instruction] = side
    return fusions


def _hexadecimal(number: float) -> str:
    return "0x" + struct.pack(">d", number).hex()


class _Writer:
    def __init__(self, instructions: list[Value], lanes: int, fuse: bool) -> None:
        self._instructions = instructions
        self._fusions = _fusions(instructions) if fuse else {}
        self._lanes = lanes
        self._real, self._mask = f"<{lanes} x double>", f"<{lanes} x i1>"
        self._lines: list[str] = []
        self._tables: dict[tuple[str, ...], str] = {}
        self._variables: dict[Column, str] = {}
        # The first vector of each column, and the vectors from one of its records to the next.
        self._places: dict[Column, tuple[int, int]] = {}

        inputs, outputs = (sorted(set(self._first_operands(x))) for x in ("input", "output"))
        self._inputs = {item: place for place, item in enumerate(inputs)}
        self._outputs = {item: place for place, item in enumerate(outputs, len(inputs))}
        vectors = self._place_columns(first_vector=len(inputs) + len(outputs))
        self.layout = Layout(lanes, inputs, outputs, vectors)

    def module(self) -> str:
        absorbed = {total.operands[side] for total, side in self._fusions.items()}
        for column, name in self._variables.items():
            self._lines.append(f"{name} = alloca {self._type_of(column)}")
        for instruction in self._instructions:
            if instruction not in absorbed:
                self._write(instruction)
        real, bits = self._real, 64 * self._lanes
        return "\n".join(
            [
                *(
                    f"{name} = private constant [{len(items)} x {items[0].split()[0]}] "
                    f"[{', '.join(items)}]"
                    for items, name in self._tables.items()
                ),
                f"declare {real} @llvm.fma.v{self._lanes}f64({real}, {real}, {real})",
                f"declare {real} @llvm.sqrt.v{self._lanes}f64({real})",
                f"declare {real} @llvm.fabs.v{self._lanes}f64({real})",
                f"define void @{FUNCTION_NAME}(ptr noalias %workspace) nounwind "
                # Without these, the vectors that spill to the stack straddle cache lines.
                'alignstack(64) "frame-pointer"="all" '
                f'"min-legal-vector-width"="{bits}" "prefer-vector-width"="{bits}" {{',
                *self._lines,
                "ret void",
                "}",
            ]
        )

    def _first_operands(self, operation: str) -> list[Any]:
        return [x.operands[0] for x in self._instructions if x.operation == operation]

    def _place_columns(self, first_vector: int) -> int:
        regions: dict[Region, list[Column]] = defaultdict(list)
        for column in dict.fromkeys(self._first_operands("load")):
            regions[column.region].append(column)
        for region, columns in regions.items():
            for place, column in enumerate(columns, first_vector):
                if region.length is None:
                    self._variables[column] = f"%variable{len(self._variables)}"
                else:
                    self._places[column] = (place, len(columns))
            first_vector += (region.length or 0) * len(columns)
        return first_vector

    def _write(self, instruction: Value) -> None:
        real, mask, name = self._real, self._mask, f"%v{instruction.number}"
        parts: list[Any] = [instruction.operation, *instruction.operands]
        match parts:
            case "label", label:
                line = f"block{label}:"
            case "jump", label:
                line = f"br label %block{label}"
            case "branch", condition, taken, other:
                flag = self._index(condition)
                line = f"br i1 {flag}, label %block{taken}, label %block{other}"
            case "output", item, value:
                # Adding zero turns -0 into 0. A neighbour's branch can change the sign of a zero.
                tidy = self._temporary(f"fadd {real} {self._number(value)}, zeroinitializer")
                line = f"store {real} {tidy}, ptr {self._vector(self._outputs[item])}"
            case "store", column, index, value:
                stored = self._index(value) if column.holds_indices else self._number(value)
                line = f"store {self._type_of(column)} {stored}, ptr {self._cell(column, index)}"
            case "input", item:
                line = f"{name} = load {real}, ptr {self._vector(self._inputs[item])}"
            case "load", column, index:
                line = f"{name} = load {self._type_of(column)}, ptr {self._cell(column, index)}"
            case "constant_index", indices, index:
                line = f"{name} = {self._table_entry('i64', map(str, indices), index)}"
            case "constant_real", reals, index:
                one = self._temporary(self._table_entry("double", map(_hexadecimal, reals), index))
                first = self._temporary(f"insertelement {real} poison, double {one}, i64 0")
                everywhere = f"<{self._lanes} x i32> zeroinitializer"
                line = f"{name} = shufflevector {real} {first}, {real} poison, {everywhere}"
            case "offset", index, amount:
                line = f"{name} = add i64 {self._index(index)}, {self._index(amount)}"
            case "precedes", index, stop:
                line = f"{name} = icmp slt i64 {self._index(index)}, {self._index(stop)}"
            case "any", value:
                bits = self._temporary(f"bitcast {mask} {self._number(value)} to i{self._lanes}")
                line = f"{name} = icmp ne i{self._lanes} {bits}, 0"
            case "to_index", condition:
                line = f"{name} = zext i1 {self._index(condition)} to i64"
            case _:
                line = f"{name} = {self._arithmetic(instruction)}"
        self._lines.append(line)

    def _arithmetic(self, instruction: Value) -> str:
        if instruction in self._fusions:
            return self._fused(instruction, self._fusions[instruction])
        real, mask = self._real, self._mask
        match instruction.operation, *map(self._number, instruction.operands):
            case "negate", value:
                return f"fneg {real} {value}"
            case "abs", value:
                return self._call("fabs", value)
            case "sqrt", value:
                return self._call("sqrt", value)
            case "less", left, right:
                return f"fcmp olt {real} {left}, {right}"
            case ("and" | "or") as operation, left, right:
                return f"{operation} {mask} {left}, {right}"
            case "select", condition, if_true, if_false:
                return f"select {mask} {condition}, {real} {if_true}, {real} {if_false}"
            case operation, left, right:
                return f"{_ARITHMETIC[operation]} {real} {left}, {right}"
        raise NotImplementedError(instruction.operation)

    def _fused(self, total: Value, side: int) -> str:
        left, right = map(self._number, total.operands[side].operands)
        addend = self._number(total.operands[1 - side])
        if total.operation == "subtract" and side == 0:
            addend = self._temporary(f"fneg {self._real} {addend}")
        elif total.operation == "subtract":
            left = self._temporary(f"fneg {self._real} {left}")
        return self._call("fma", left, right, addend)

    def _call(self, intrinsic: str, *operands: str) -> str:
        arguments = ", ".join(f"{self._real} {operand}" for operand in operands)
        return f"call {self._real} @llvm.{intrinsic}.v{self._lanes}f64({arguments})"

    def _temporary(self, expression: str) -> str:
        name = f"%t{len(self._lines)}"
        self._lines.append(f"{name} = {expression}")
        return name

    def _number(self, real: Value | float) -> str:
        if isinstance(real, Value):
            return f"%v{real.number}"
        return f"splat (double {_hexadecimal(real)})"

    def _index(self, index: Value | int) -> str:
        return f"%v{index.number}" if isinstance(index, Value) else str(int(index))

    def _type_of(self, column: Column) -> str:
        return "i64" if column.holds_indices else self._real

    def _vector(self, place: int, start: str = "%workspace") -> str:
        return self._temporary(f"getelementptr {self._real}, ptr {start}, i64 {place}")

    def _cell(self, column: Column, index: Value | int) -> str:
        if column in self._variables:
            return self._variables[column]
        place, stride = self._places[column]
        record = self._temporary(
            f"getelementptr [{stride} x {self._real}], ptr %workspace, i64 {self._index(index)}"
        )
        return self._vector(place, start=record)

    def _table_entry(self, type_name: str, items: Any, index: Value) -> str:
        typed = tuple(f"{type_name} {item}" for item in items)
        table = self._tables.setdefault(typed, f"@table{len(self._tables)}")
        entry = self._temporary(f"getelementptr {type_name}, ptr {table}, i64 {self._index(index)}")
        return f"load {type_name}, ptr {entry}"
