"""Each tile is cut along K into equal parts."""

from catgen.kinds.k_split import EqualParts, KSplit
from catgen.kinds.kind import Kind


class _EveryTile(EqualParts):
    starts_apart = True

    def __init__(self, parts: int | None) -> None:
        self.parts, self.cpp = parts, f"SplitK<{parts or ''}>"


class SplitK(Kind):
    name = "split_k"
    is_interchangeable = True

    def own_k_split(self, splits: int | None) -> KSplit:
        return _EveryTile(splits)


KIND = SplitK()
