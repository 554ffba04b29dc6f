"""Runs of A's rows, each with a B of its own. Only the device knows their lengths."""

from catgen.base.integers import ceil_div
from catgen.hardware.dtypes import INT64
from catgen.ir.axes import GROUPS, M, Sizes
from catgen.ir.limits import Factor
from catgen.ir.tensors import Role, Tensor
from catgen.kinds.kind import Kind


class Grouped(Kind):
    name = "grouped"
    tile_order = "GroupTiles"
    stack = GROUPS
    trial_count = 5

    def is_stacked(self, operand: str, shared: bool) -> bool:
        return operand == "b"

    def groups(self, as_ends: bool) -> Tensor:
        name, role = ("group_ends", Role.GROUP_ENDS) if as_ends else ("group_sizes", Role.GROUP_SIZES)
        return Tensor(name, INT64, (GROUPS,), role)

    def most_tiles(self, tile_m: int, across: Factor) -> tuple[Factor, ...]:
        cpp = f"Min(args.m, args.m / {tile_m} + args.groups)"
        down = Factor("the tiles of all groups along m", cpp, lambda at: self.most_down(at, tile_m))
        return down, across

    def most_down(self, sizes: Sizes, tile_m: int) -> int:
        return min(M.extent(sizes), M.extent(sizes) // tile_m + GROUPS.extent(sizes))

    def typical_rows(self, sizes: Sizes) -> list[tuple[int, ...]]:
        rows = ceil_div(M.extent(sizes), GROUPS.extent(sizes))
        return [(rows,), (rows + rows // 3, rows - rows // 3)] if GROUPS.extent(sizes) > 1 else [(rows,)]


KIND = Grouped()
