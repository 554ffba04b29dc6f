"""The arrays and numbers that an operator reads and writes."""

from dataclasses import dataclass, field, replace
from enum import Enum

from catgen.hardware.dtypes import DType
from catgen.ir.axes import POSITIONS, Axis, M, N, Shape, Sizes, columns_of

ACC = "acc"


class Role(Enum):
    OPERAND = "operand"  # of the matmul, or of attention
    SCALE = "scale"  # or offset, of an operand
    GROUP_SIZES = "group sizes"
    GROUP_ENDS = "group ends"  # the running totals of the sizes
    PAGE_TABLE = "page table"
    LENGTHS = "lengths"  # of the sequences in a paged cache
    PRODUCT = "product"  # which no caller sees
    TEMPORARY = "temporary"  # nor this, which a kernel keeps in its workspace
    INPUT = "input"
    OUTPUT = "output"


@dataclass(frozen=True)
class Tensor:
    name: str
    dtype: DType
    shape: Shape = (M, N)
    role: Role = Role.INPUT
    stack: Axis | None = None  # a leading batch or group axis
    layout: str = "row_major"  # of a matrix; or column_major or zN; with no pitch, dense, transposed or pairs_by_*
    strip: int = 0  # the columns in a strip of zN
    period: int = 0  # its array has only this many columns, which repeat
    hold: int = 1  # the neighbouring columns that each of those serves
    wraps: bool = False  # its array has POSITIONS rows, which repeat
    on_device: bool = False  # a scalar that is an array of one element
    bound: int = 0  # of its whole numbers' magnitudes, where a kernel knows a closer one than their type's
    dims: Shape = ()  # the axes of its array, where they are not those of its value
    reduction: str = field(default="", compare=False)  # "sum" or "max", for an output of `Graph.unreduced`

    @property
    def is_matrix(self) -> bool:
        return len(self.shape) == 2

    @property
    def is_number(self) -> bool:
        """Whether it is a launch argument, and so no array."""
        return not self.shape and not self.on_device

    @property
    def columns(self) -> Axis | None:
        return columns_of(self.shape)

    @property
    def repeats(self) -> bool:
        return bool(self.period) or self.wraps

    @property
    def cycle(self) -> int:
        """The columns after which its value repeats, or 0."""
        return self.period * self.hold

    @property
    def axes(self) -> Shape:
        """Those of its array."""
        if self.dims:
            return self.dims
        own = tuple(replace(axis, fixed=self.period) if axis == self.columns else axis for axis in self.shape)
        if self.wraps:
            own = (POSITIONS, *own[1:])
        if self.on_device:
            own = (Axis("", fixed=1),)
        return (self.stack, *own) if self.stack else own

    def array_shape(self, sizes: Sizes) -> tuple[int, ...]:
        return tuple(axis.extent(sizes) for axis in self.axes)

    @property
    def identifier(self) -> str:
        """Its name in C++. Prefixes keep users' names apart from ours and from the language's."""
        if prefix := {Role.INPUT: "in", Role.OUTPUT: "out", Role.TEMPORARY: "tmp"}.get(self.role):
            return f"{prefix}_{self.name}"
        first, *others = self.name.split("_")
        return first + "".join(map(str.capitalize, others))
