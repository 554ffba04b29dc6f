"""The ways to run an epilogue that is more than element-wise: how much of it runs on each tile."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from catgen.base.errors import SpecError
from catgen.hardware.arch import Arch
from catgen.ir.graph import Graph, Node
from catgen.ir.passes import lower
from catgen.ir.tensors import Role
from catgen.kernels.gemm.cut import Cut, cut
from catgen.vector.phases import is_row_total
from catgen.vector.row_program import RowProgram


@dataclass(frozen=True)
class Route:
    cut: Cut
    front: RowProgram
    why: str  # there is a back

    @cached_property
    def back(self) -> RowProgram | None:
        return RowProgram(self.cut.back, self.front.arch) if self.cut.back else None

    @property
    def programs(self) -> tuple[RowProgram, ...]:
        return (self.front, self.back) if self.back else (self.front,)

    @property
    def windows(self) -> tuple[tuple[int, int], ...]:
        return tuple((piece.index, piece.count) for piece in self.front.windows)


def _has_runs(node: Node) -> bool:
    return is_row_total(node) or node.op == "rotate_half" or (node.op == "load" and bool(node.attr.period))


def _is_more_than_the_product(node: Node) -> bool:
    return node.op != "load" or node.attr.role is not Role.PRODUCT


_NEEDS_ROWS: dict[str, Callable[[Node], bool]] = {
    "a reduction needs the whole row": is_row_total,
    "no tile holds its runs or periods with each column once": _has_runs,
    "no tile holds a column beside its partners": _is_more_than_the_product,
}


def routes(graph: Graph, arch: Arch, capacity: int) -> Iterator[Route]:
    """Each leaves more to the back than the one before. The front may use `capacity` bytes of UB."""
    return filter(None, (_route(graph, arch, capacity, why) for why in _NEEDS_ROWS))


@lru_cache(maxsize=8)  # the tuner asks for each of its schedules
def _route(graph: Graph, arch: Arch, capacity: int, why: str) -> Route | None:
    parts = cut(lower(graph), _NEEDS_ROWS[why])
    try:
        route = Route(parts, RowProgram(parts.front, arch, capacity), why)
    except SpecError:  # the back has all of UB, and else says what is too much
        return None
    # To multiply by a column twice costs more than the way through GM.
    return route if sum(1 / count for _, count in route.windows) <= 1 else None
