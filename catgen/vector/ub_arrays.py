"""The buffers of a row program. Their sizes follow from the rows and the columns that a core takes at a time."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum

from catgen.base.integers import round_up
from catgen.ir.axes import Axis, M, Shape, columns_of
from catgen.vector.instructions import LANES

BANK_CYCLE = 512  # bytes after which the same group of UB's banks comes round


class Life(Enum):
    """As in rows/layout.hpp."""

    LOADED = "Loaded"  # twice over, so that one is filled while the other is used
    STORED = "Stored"  # likewise
    KEPT = "Kept"  # from one pass to a later one, for each chunk of the row
    SINGLE = "Single"


@dataclass(frozen=True)
class UbArray:
    number: int
    name: str
    life: Life
    bits: int
    has_rows: bool
    scale: int = 0  # its pitch, in those of the narrowest value
    fixed_pitch: int = 1  # where it has no scale

    def bytes(self, rows: int, pitch: int, chunks: int = 1, skew: int = 0) -> int:
        """Instructions and loads take whole registers, so there is one to spare where rows do not end with one."""
        row = self.scale * pitch or self.fixed_pitch
        elements = round_up((rows if self.has_rows else 1) * row, LANES) + LANES * bool(row % LANES)
        copies = {Life.LOADED: 2, Life.STORED: 2, Life.KEPT: chunks, Life.SINGLE: 1}[self.life]
        return copies * round_up(skew + elements * self.bits // 8, BANK_CYCLE)


class UbArrays(list[UbArray]):
    """A program's, in the order of their numbers."""

    def __init__(self, narrowest: Axis, alignment: int) -> None:
        super().__init__()
        self._narrowest, self._alignment = narrowest, alignment

    def add(self, name: str, life: Life, shape: Shape, bits: int = 32) -> UbArray:
        columns = columns_of(shape)
        scale = self._narrowest.divisor // columns.divisor if columns and not columns.fixed else 0
        fixed_pitch = round_up(columns.fixed, self._alignment) if columns and columns.fixed else 1
        self.append(UbArray(len(self), name, life, bits, M in shape, scale, fixed_pitch))
        return self[-1]


def bank_skews(pairs: Iterable[tuple[UbArray, UbArray]]) -> dict[UbArray, int]:
    """Sets the two sources of each instruction half a cycle of banks apart, unless an earlier pair rules that out."""
    skews: dict[UbArray, int] = {}
    tied: dict[UbArray, set[UbArray]] = {}  # those that can only move together
    for first, second in pairs:
        for array in (first, second):
            skews.setdefault(array, 0)
            tied.setdefault(array, {array})
        if second not in tied[first]:
            turn = skews[first] ^ skews[second] ^ BANK_CYCLE // 2
            skews |= {array: skews[array] ^ turn for array in tied[second]}
            both = tied[first] | tied[second]
            tied |= dict.fromkeys(both, both)
    return skews
