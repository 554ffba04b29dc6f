"""The K tiles of the last, partly filled wave are laid end to end, and each core takes an equal stretch."""

from catgen.kinds.k_split import KSplit, Stretches
from catgen.kinds.kind import Kind


class StreamK(Kind):
    name = "stream_k"
    is_interchangeable = True

    def own_k_split(self, splits: int | None) -> KSplit:
        return Stretches()


KIND = StreamK()
