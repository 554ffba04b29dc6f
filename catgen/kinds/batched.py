"""Matrices of one shape, whose tiles form one queue."""

from catgen.ir.axes import BATCHES
from catgen.ir.limits import Factor, extent
from catgen.kinds.kind import Kind


class Batched(Kind):
    name = "batched"
    stack = BATCHES
    stacks_product = True
    trial_count = 3

    def is_stacked(self, operand: str, shared: bool) -> bool:
        return not shared

    def most_tiles(self, tile_m: int, across: Factor) -> tuple[Factor, ...]:
        return (*super().most_tiles(tile_m, across), extent(BATCHES))


KIND = Batched()
