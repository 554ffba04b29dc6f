"""Named axes, and the shapes that are made of them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from catgen.base.integers import ceil_div

Sizes = Mapping[str, int]  # the extents of one launch, by the axes' names


class ShapeError(ValueError):
    """The operands of an op do not go together."""


@dataclass(frozen=True)
class Axis:
    name: str  # also the field of a kernel's Arguments that gives its extent
    divisor: int = 1
    fixed: int = 0  # an extent that is the same in every launch
    rounds_up: bool = False  # it counts blocks, of which the last may be partial

    def extent(self, sizes: Sizes) -> int:
        return self.fixed or ceil_div(sizes[self.name], self.divisor)

    @property
    def halved(self) -> "Axis":
        return replace(self, divisor=2 * self.divisor)

    def in_blocks(self, edge: int) -> "Axis":
        return replace(self, divisor=edge * self.divisor, rounds_up=edge > 1)

    def cpp(self, prefix: str = "") -> str:
        if self.fixed:
            return str(self.fixed)
        if self.rounds_up:
            return f"(({prefix}{self.name} + {self.divisor - 1}) / {self.divisor})"
        return f"{prefix}{self.name}" if self.divisor == 1 else f"({prefix}{self.name} / {self.divisor})"

    def __str__(self) -> str:
        if self.rounds_up:
            return f"ceil({self.name}/{self.divisor})"
        return str(self.fixed or (self.name if self.divisor == 1 else f"{self.name}/{self.divisor}"))


M, N, K = Axis("m"), Axis("n"), Axis("k")
BATCHES, GROUPS = Axis("batches"), Axis("groups")
POSITIONS = Axis("positions")  # the rows of the inputs that wrap
MX_BLOCK = 32  # elements that share a scale
ANY_WIDTH = Axis("n", 0)  # of a value such as col_index(), which takes the width of whatever it meets

Shape = tuple[Axis, ...]  # the axes that a value varies along, without that of its batch or group


def columns_of(shape: Shape) -> Axis | None:
    return next((axis for axis in shape if axis.name == N.name), None)


def count_along(stack: Axis | None, sizes: Sizes) -> int:
    """The batches or groups. Without such an axis there is one matrix."""
    return stack.extent(sizes) if stack else 1


def broadcast(*shapes: Shape) -> Shape:
    widths = {width for shape in shapes if (width := columns_of(shape))}
    if len(known := widths - {ANY_WIDTH}) > 1:
        wide, narrow = (str(width).upper() for width in sorted(known, key=lambda width: width.divisor)[:2])
        raise ShapeError(f"one operand is {wide} columns wide, and another {narrow}")
    return (*([M] if any(M in shape for shape in shapes) else []), *(known or widths))
