"""What a kind decides: which tiles there are, and how their K is shared out. The defaults are a plain matmul's."""

from catgen.base.integers import ceil_div
from catgen.ir.axes import Axis, M, Sizes, count_along
from catgen.ir.limits import Factor, tiles
from catgen.ir.tensors import Tensor
from catgen.kinds.k_split import KSplit, Stretches, TailCut, TailSplit, WholeK


class Kind:
    name: str
    template = "gemm"  # the module of `catgen.kernels` that plans it
    tile_order = "BatchTiles"  # its class in tile_order.hpp
    stack: Axis | None = None
    stacks_product = False  # and so every matrix that follows from it
    trial_count = 1  # batches or groups in `verify`
    is_interchangeable = False  # it takes the arrays of a plain matmul, so the tuner may put it in one's place

    def is_stacked(self, operand: str, shared: bool) -> bool:
        return False

    def groups(self, as_ends: bool) -> Tensor | None:
        return None

    def own_k_split(self, splits: int | None) -> KSplit | None:
        return None

    def k_split(self, splits: int | None, tail_split: bool | str, tail_cut: bool) -> KSplit:
        """Raises ValueError for a key that it cannot go with."""
        own = self.own_k_split(splits)
        if splits and not (own and own.parts):
            raise ValueError(f'kernel.splits: it applies to kind = "split_k", and the kind is "{self.name}"')
        if tail_split and own:
            raise ValueError(f'kernel.tail_split: a "{self.name}" kernel already shares K out in its own way')
        if tail_cut and (own or tail_split):
            raise ValueError("kernel.tail_cut: this kernel already cuts its tiles along K; remove one of the two")
        if tail_split:
            return Stretches() if tail_split == "stream" else TailSplit()
        return own or (TailCut() if tail_cut else WholeK())

    def most_tiles(self, tile_m: int, across: Factor) -> tuple[Factor, ...]:
        """Down, across, and any further factor. Their product is the tile order's MostTiles."""
        return tiles(M, tile_m), across

    def most_down(self, sizes: Sizes, tile_m: int) -> int:
        """The tiles of one column, over all matrices."""
        return ceil_div(M.extent(sizes), tile_m) * count_along(self.stack, sizes)

    def typical_rows(self, sizes: Sizes) -> list[tuple[int, ...]]:
        """The ways in which a launch's rows may be dealt out. In each, the matrices take those sizes in turn."""
        return [(M.extent(sizes),)]
