"""What the cores of one wave read together, which follows from the tile order and from K staggering."""

from collections import defaultdict
from collections.abc import Hashable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple


class Order(NamedTuple):
    band: int
    direction: int
    stagger: int  # K tiles from one core's start to the next one's; 0 for none


class Sharing(NamedTuple):
    """Of one operand. A strip is what one tile needs of it."""

    strips: int  # that the wave reads
    starts: int  # different chunks that the cores start with
    lead: float  # the share of K in which the unluckiest core is the first to ask, and so waits for HBM
    in_step: float  # the share of the reads that another core makes at the same time


@lru_cache(maxsize=4096)
def _places(cores: int, down: int, across: int, band: int, direction: int) -> list[tuple[int, int, int]]:
    """The matrix, row and column of each core's first tile, as BandSwizzle gives them."""
    thick, length = (across, down) if direction else (down, across)
    places = []
    for core in range(cores):
        matrix, index = divmod(core, down * across)
        number, within = divmod(index, min(band, thick) * length)
        step, offset = divmod(within, min(band, thick - number * band))
        place = number * band + offset, length - 1 - step if number % 2 else step
        places.append((matrix, place[direction], place[1 - direction]))
    return places


@lru_cache(maxsize=8192)
def excess(cores: int, grid: tuple[int, int], widths: tuple[int, ...], band: int, direction: int) -> float:
    """What the first wave reads of both operands, as a multiple of the least that bands of any thickness do."""

    def read(band: int, direction: int) -> int:
        _, *strips = zip(*_places(cores, *grid, band, direction), strict=True)
        return sum(len(set(some)) * width for some, width in zip(strips, widths, strict=True))

    return read(band, direction) / min(read(other, side) for other in (band, 2, 4, 8) for side in (0, 1))


@lru_cache(maxsize=8192)
def sharing(
    cores: int, grid: tuple[int, int], chunks: int, order: Order, axis: int, is_stacked: bool, neighbours: int
) -> Sharing:
    """For A, along `axis` 0, or for B. That many `neighbours` have their strips in the same lines of L2."""
    strips, starts = set(), defaultdict[Hashable, set[int]](set)
    reads = set()
    for core, place in enumerate(_places(cores, *grid, order.band, order.direction)):
        matrix, strip, start = place[0] * is_stacked, place[1 + axis], core * order.stagger % chunks
        strips.add((matrix, strip))
        starts[matrix, strip // neighbours].add(start)
        reads.add((matrix, strip // neighbours, start))
    longest = 0
    for some in map(sorted, starts.values()):
        longest = max(longest, some[0] + chunks - some[-1], *(late - early for early, late in pairwise(some)))
    return Sharing(len(strips), len(reads), longest / chunks, 1 - len(reads) / cores)
