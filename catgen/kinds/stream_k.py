"""The K tiles of the last, partly filled wave are laid end to end, and each core takes an equal stretch."""

from catgen.base.integers import ceil_div
from catgen.kinds.k_split import KSplit, Share
from catgen.kinds.kind import Kind


class _Stretches(KSplit):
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


class StreamK(Kind):
    name = "stream_k"
    is_interchangeable = True

    def own_k_split(self, splits: int | None) -> KSplit:
        return _Stretches()


KIND = StreamK()
