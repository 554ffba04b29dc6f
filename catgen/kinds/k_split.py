"""Ways to share K out among cores, as the plan sees the classes of k_split.hpp and tail_cut.hpp."""

from typing import NamedTuple

from catgen.base.integers import ceil_div, round_up


class Share(NamedTuple):
    """What the busiest core does."""

    whole_tiles: int
    split_chunks: int  # of K, in tiles that are cut
    split_tiles: int  # on the whole chip
    cores: int  # that have work


class KSplit:
    cpp: str
    splits = True
    cuts = False  # the last wave's tiles, along M and N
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


class TailCut(WholeK):
    cpp = "TailCut"
    cuts = True

    @staticmethod
    def piece(m: int, n: int, pieces: int, grain_m: int, grain_n: int) -> tuple[int, int]:
        """The largest that a tile is cut into, if there are cores for that many."""
        down = across = 1
        while True:
            may_cut_m = (down + 1) * across <= pieces and down * grain_m < m
            may_cut_n = down * (across + 1) <= pieces and across * grain_n < n
            if may_cut_m and (not may_cut_n or m * across >= n * down):
                down += 1
            elif may_cut_n:
                across += 1
            else:
                return min(round_up(ceil_div(m, down), grain_m), m), min(round_up(ceil_div(n, across), grain_n), n)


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


class Stretches(KSplit):
    cpp = "StreamK"
    starts_apart = True
    stores = 2  # a stretch ends one tile and starts the next

    def most_slots(self, tiles: int, chunks: int, cores: int) -> int:
        return cores + min(tiles, cores) - 1

    def share(self, tiles: int, chunks: int, cores: int) -> Share:
        cut = tiles % cores
        if not cut or chunks == 1:
            return super().share(tiles, chunks, cores)
        return Share(tiles // cores, ceil_div(cut * chunks, cores), cut, min(cores, tiles * chunks))
