"""The buffers of a row program. Their sizes follow from the rows and the columns that a core takes at a time."""

from dataclasses import dataclass
from enum import Enum

from catgen.base.integers import round_up
from catgen.vector.instructions import LANES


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

    def bytes(self, rows: int, pitch: int, chunks: int = 1) -> int:
        """Instructions and loads take whole registers, so each copy has one to spare."""
        elements = (rows if self.has_rows else 1) * (self.scale * pitch or self.fixed_pitch)
        copies = {Life.LOADED: 2, Life.STORED: 2, Life.KEPT: chunks, Life.SINGLE: 1}[self.life]
        return copies * (round_up(elements, LANES) + LANES) * self.bits // 8
