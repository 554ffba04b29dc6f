"""How a launch's tiles are shared among the cores. ChooseShares in attention/shares.hpp does the same on the host."""

from typing import NamedTuple

from catgen.base.integers import ceil_div
from catgen.ir.attention import KEYS, QUERIES
from catgen.ir.axes import BATCHES, Sizes
from catgen.kernels.attention.layout import UNIT, Layout

LEAST_SAVED = 3  # units of keys. Below this, joining parts costs more than cutting a tile saves


class Shares(NamedTuple):
    cores: int
    tiles: int
    whole: int  # tiles that one core takes alone. The rest are the last round's
    parts: int  # that each of the rest has its keys cut into

    @property
    def all_parts(self) -> int:
        return (self.tiles - self.whole) * self.parts


def choose_shares(layout: Layout, sizes: Sizes, cores: int, batch_invariant: bool) -> Shares:
    attention, queries, keys = layout.attention, QUERIES.extent(sizes), KEYS.extent(sizes)
    tiles = BATCHES.extent(sizes) * layout.streams * ceil_div(queries, layout.tile_queries)
    work = tiles * (ceil_div(keys, UNIT) + 1) * max(attention.head_dim + attention.value_dim, 2 * UNIT)
    while cores > 1 and cores * (cores - 1) * layout.core_cost > work:
        cores -= 1
    unseen = min(queries - 1, keys) if attention.mask and tiles > cores else 0
    rest, units = tiles % cores, ceil_div(keys - unseen, UNIT)
    rounds = 2 if 2 * rest > cores else 1
    parts = min(rounds * cores // max(rest, 1), units, layout.held_rows)
    if batch_invariant or not rest or parts < 2 or units < rounds * (ceil_div(units, parts) + LEAST_SAVED):
        has_two_rounds = layout.core_cost and cores < tiles <= 2 * cores
        return Shares(ceil_div(tiles, 2) if has_two_rounds else min(cores, tiles), tiles, tiles, 1)
    parts = ceil_div(units, ceil_div(units, parts))
    return Shares(min(cores, tiles * parts), tiles, tiles - rest, parts)
