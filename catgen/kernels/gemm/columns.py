"""Which columns of B a tile multiplies by, as the plan sees the classes of columns.hpp."""

import math
from dataclasses import dataclass

from catgen.base.integers import ceil_div, round_up
from catgen.ir.axes import N
from catgen.ir.limits import Factor, tiles


@dataclass(frozen=True)
class Columns:
    """The same strip of each window, side by side. A plain matmul has one window, which is all of B."""

    fractal: int
    windows: tuple[tuple[int, int], ...] = ((0, 1),)  # which, of how many equal ranges of B's columns
    divisor: int = 1  # the strips are of N / divisor columns
    epilogue_grain: int = 1
    start: int = 1  # B's layout can be entered only at multiples of this
    least_n: int = 1  # every N that Launch takes is a multiple of it

    @property
    def is_plain(self) -> bool:
        return self.windows == ((0, 1),) and self.divisor == 1 and self.grain == self.fractal

    @property
    def grain(self) -> int:
        """Of a strip."""
        return math.lcm(self.fractal, self.epilogue_grain)

    @property
    def scales(self) -> int:
        """The columns of a tile, for each of its strip."""
        return sum(self.divisor // count for _, count in self.windows)

    @property
    def unit(self) -> int:
        """A tile whose N is a multiple of this has no idle columns."""
        return self.scales * self.grain

    @property
    def narrowest_tile(self) -> int:
        return round_up(self.unit + self._slack(self.least_n), self.unit)

    def tile_near(self, edge: int) -> int:
        return max(edge // self.unit * self.unit, self.narrowest_tile)

    def multiplied(self, n: int) -> int:
        """How many of B's columns the cube sees."""
        return n // self.divisor * self.scales

    def strip(self, n: int, tile_n: int) -> int:
        return (tile_n - self._slack(n)) // self.scales // self.grain * self.grain

    def widest_in_tile(self, n: int, tile_n: int) -> int:
        width = min(n // self.divisor, self.strip(n, tile_n))
        return width if self.is_plain else self.scales * round_up(width, self.fractal) + self._slack(n)

    def across(self, tile_n: int) -> Factor:
        if self.is_plain:
            return tiles(N, tile_n)
        cpp = "CeilDiv(Columns::Width(args.n), Columns::Strip(args.n))"
        return Factor(
            "the tiles along n", cpp, lambda at: ceil_div(at["n"] // self.divisor, self.strip(at["n"], tile_n))
        )

    def cpp(self, tile_n: int) -> str:
        windows = ", ".join(f"Catgen::Window<{index}, {count}>" for index, count in self.windows)
        numbers = (
            f"/*divisor*/ {self.divisor}, /*grain*/ {self.grain}, /*fractal*/ {self.fractal}, /*start*/ {self.start}"
        )
        return f"using Columns = Catgen::SideBySide<{tile_n}, {numbers},\n{' ' * 35}{windows}>;"

    def text(self, tile_n: int) -> str:
        strip = self.strip(0, tile_n)
        return " | ".join(
            f"{strip * self.divisor // count} columns of " + (f"part {index + 1} of {count}" if count > 1 else "all")
            for index, count in self.windows
        )

    def _slack(self, n: int) -> int:
        is_skewed = any(n // count * index % self.start for index, count in self.windows)
        return is_skewed * len(self.windows) * self.fractal
