"""Ways to share K out among cores, as the plan sees the classes of k_split.hpp."""

from typing import NamedTuple

from catgen.base.integers import ceil_div


class Share(NamedTuple):
    """What the busiest core does."""

    whole_tiles: int
    split_chunks: int  # of K, in tiles that are cut
    split_tiles: int  # on the whole chip
    cores: int  # that have work


class KSplit:
    cpp: str
    splits = True
    starts_apart = False  # its cores start at different places in K
    parts: int | None = None  # that each tile is cut into, if the spec says
    stores = 1  # of parts, on the busiest core

    def most_slots(self, tiles: int, chunks: int, cores: int) -> int:
        """Tiles of workspace, as MostSlots gives them."""
        return 0

    def share(self, tiles: int, chunks: int, cores: int) -> Share:
        return Share(ceil_div(tiles, cores), 0, 0, min(cores, tiles))


class WholeK(KSplit):
    cpp = "WholeK"
    splits = False


class EqualParts(KSplit):
    def cut_tiles(self, tiles: int, cores: int) -> int:
        return tiles

    def most_slots(self, tiles: int, chunks: int, cores: int) -> int:
        return tiles * min(self.parts, chunks) if self.parts else cores

    def share(self, tiles: int, chunks: int, cores: int) -> Share:
        cut = self.cut_tiles(tiles, cores)
        parts = min(self.parts or cores // max(cut, 1), chunks)
        if not cut or parts < 2:
            return super().share(tiles, chunks, cores)
        split_chunks = ceil_div(cut * parts, cores) * ceil_div(chunks, parts)
        return Share((tiles - cut) // cores, split_chunks, cut, min(cores, tiles * parts))


class TailSplit(EqualParts):
    cpp = "TailSplit"

    def cut_tiles(self, tiles: int, cores: int) -> int:
        return tiles % cores
