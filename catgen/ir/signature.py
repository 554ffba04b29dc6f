"""What a launch takes, derived once. Every target and the runner read it, and stored projects depend on its names."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from catgen.base.errors import InputError
from catgen.base.integers import ceil_div, round_up
from catgen.ir.attention import KEYS, MOST_PAGES, PAGES, QUERIES
from catgen.ir.axes import POSITIONS, Axis, K, M, N, Shape, Sizes
from catgen.ir.program import Program
from catgen.ir.tensors import Role, Tensor

_TABLES = {
    Role.GROUP_SIZES: "the rows of each group, which add up to m",
    Role.GROUP_ENDS: "the row at which each group ends, at most m",
    Role.PAGE_TABLE: "each sequence's pages, in order",
    Role.LENGTHS: "the keys of each sequence, from 0 to keys",
}
_EXTENTS = {
    QUERIES: "of each sequence",
    KEYS: "of each sequence; with pages, mostPages x the page size",
    PAGES: "in the cache",
    MOST_PAGES: "entries in a row of the page table",
    POSITIONS: "rows of the inputs that wrap: row i reads their row i % positions",
}
_OF_MATMUL = {M: "rows of A", N: "columns of B", K: "columns of A, and rows of B"}
_OF_ROWS = {M: "rows", N: "columns"}


@dataclass(frozen=True)
class Field:
    """A member of a kernel's Arguments struct."""

    name: str
    cpp: Literal["uint32_t", "int64_t", "float", "double", "GM_ADDR"]
    about: str

    @property
    def declaration(self) -> str:
        return f"{self.cpp} {self.name} = {'nullptr' if self.cpp == 'GM_ADDR' else 0}; // {self.about}"


@dataclass(frozen=True)
class Argument:
    """A tensor, and the fields that say where it lies."""

    tensor: Tensor

    @property
    def field(self) -> str:
        return self.tensor.identifier

    @property
    def layout(self) -> str:
        return self.tensor.layout if self.tensor.is_matrix else "dense"

    @property
    def pitch(self) -> str:
        """The field with the distance from one line to the next, if there is one."""
        if self.layout not in ("row_major", "column_major"):
            return ""
        return f"ld{self.tensor.name}" if self.tensor.role is Role.OPERAND else f"ld_{self.tensor.name}"

    @property
    def stride(self) -> str:
        """And that from one matrix to the next. Without it, the matrices follow each other."""
        return f"stride{self.tensor.name.upper()}" if self.tensor.role is Role.OPERAND and self.tensor.stack else ""

    @property
    def line(self) -> Axis:
        """The axis along which a matrix's elements are neighbours."""
        return self.tensor.axes[-1 if self.layout == "row_major" else -2]

    @property
    def lines(self) -> Axis:
        """The other."""
        return self.tensor.axes[-2 if self.layout == "row_major" else -1]

    @property
    def axes(self) -> Shape:
        """Those of its array on the device, where scales may be transposed, and MX's lie in pairs."""
        if self.layout == "transposed":
            *stack, rows, columns = self.tensor.axes
            return (*stack, columns, rows)
        if not self.layout.startswith("pairs"):
            return self.tensor.axes
        *stack, rows, columns = self.tensor.axes
        lines, blocks = (rows, columns) if columns.rounds_up else (columns, rows)
        pairs, two = blocks.in_blocks(2), Axis("", fixed=2)
        return (*stack, lines, pairs, two) if self.layout == "pairs_by_line" else (*stack, pairs, lines, two)

    @property
    def about(self) -> str:
        return "a scalar" if self.tensor.is_number else f"{self.tensor.dtype} [{', '.join(map(str, self.axes))}]"

    def fields(self) -> Iterator[Field]:
        tensor = self.tensor
        if tensor.is_number:
            # A double holds every int32, and a fraction is still rounded and not cut.
            yield Field(self.field, "float" if tensor.dtype.is_float else "double", self.about)
        elif tensor.role in _TABLES:
            yield Field(self.field, "GM_ADDR", f"{self.about}: {_TABLES[tensor.role]}")
        else:
            yield Field(
                self.field, "GM_ADDR", f"{self.about}, {self.layout}" if tensor.role is Role.OPERAND else self.about
            )
        if self.pitch:
            line = self.layout.removesuffix("_major")
            yield Field(self.pitch, "int64_t", f"elements from one {line} to the next; 0 if dense")
        if self.stride:
            yield Field(self.stride, "int64_t", "elements from one matrix to the next; 0 if dense")


class Signature:
    def __init__(self, program: Program) -> None:
        self.program = program
        tensors = (*program.operands, *program.scales, *program.tables, *program.graph.inputs, *program.graph.outputs)
        self.arguments = tuple(Argument(tensor) for tensor in tensors)  # in the order of a call
        dims = (axis for tensor in tensors for axis in tensor.dims if not axis.fixed)
        others = (program.stack, POSITIONS if program.wraps else None, *dims)
        self.axes = tuple(dict.fromkeys((*program.axes, *filter(None, others))))  # each is a field

    def of(self, *roles: Role) -> tuple[Argument, ...]:
        return tuple(argument for argument in self.arguments if argument.tensor.role in roles)

    @cached_property
    def given(self) -> tuple[Tensor, ...]:
        """What a caller passes in."""
        return tuple(argument.tensor for argument in self.arguments if argument.tensor.role is not Role.OUTPUT)

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        about = _EXTENTS | (_OF_MATMUL if self.program.product else _OF_ROWS)
        sizes = (Field(axis.name, "uint32_t", about.get(axis, "how many there are")) for axis in self.axes)
        in_order = sorted(self.arguments, key=lambda argument: argument.tensor != self.program.groups)
        return (*sizes, *(field for argument in in_order for field in argument.fields()))

    @property
    def shape_form(self) -> str:
        return "BxSqxSkv" if self.program.attention else "x".join(axis.name.upper() for axis in self.program.axes)

    def sizes(self, shape: Sequence[int], count: int = 1) -> Sizes:
        """Raises InputError for a shape that the program cannot have.

        `count` is the number of batches or groups, and of the times that the inputs which wrap go round.
        """
        name = self.program.name
        if len(shape) != len(self.program.axes):
            what = "attention" if self.program.attention else "a matmul" if self.program.product else "no matmul"
            raise InputError(f"{name} has {what}, so its shape is {self.shape_form}, and not {shape_text(shape)}")
        sizes = {axis.name: extent for axis, extent in zip(self.program.axes, shape, strict=True)}
        if self.program.stack:
            sizes[self.program.stack.name] = count
        if self.program.wraps:
            sizes[POSITIONS.name] = max(ceil_div(M.extent(sizes), count), 1)
        for of, why, axis in self.program.multiples:
            if axis.extent(sizes) % of:
                raise InputError(f"{name}: {axis} is {axis.extent(sizes)}, and must be a multiple of {of}: {why}")
        return self.program.attention.with_pages(sizes) if self.program.attention else sizes

    def given_shapes(self, shape: Sequence[int], count: int = 1) -> dict[str, tuple[int, ...]]:
        """The logical shape of everything that a caller passes in."""
        sizes = self.sizes(shape, count)
        return {tensor.name: tensor.array_shape(sizes) for tensor in self.given}

    def nearest(self, shape: Sequence[int]) -> tuple[int, ...]:
        """With each extent rounded up to one that the program can have."""
        return tuple(
            round_up(extent, math.lcm(*(multiple.of for multiple in self.program.multiples if multiple.axis == axis)))
            for axis, extent in zip(self.program.axes, shape, strict=False)
        )

    def shape(self, sizes: Sizes) -> tuple[int, ...]:
        return tuple(axis.extent(sizes) for axis in self.program.axes)


def shape_text(shape: Sequence[int]) -> str:
    return "x".join(map(str, shape))
