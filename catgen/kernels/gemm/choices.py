"""The keys that a spec leaves open, chosen by the estimate. The plan takes the best, and the tuner tries several."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from catgen.base.errors import SpecError
from catgen.base.integers import ceil_div, round_up
from catgen.hardware.chips import Chip, choose_chip
from catgen.ir.axes import Sizes, count_along
from catgen.ir.program import Program
from catgen.ir.signature import Signature
from catgen.kernels.gemm.estimate import Estimator
from catgen.kernels.gemm.main_loop import main_loop
from catgen.kernels.gemm.steps import Extent, Tiling
from catgen.kernels.gemm.tiles import usual_chunk
from catgen.kernels.gemm.waves import Order
from catgen.spec import Schedule
from catgen.spec.schedule import USUAL

_EDGES = (16, 32, 64, 96, 128, 160, 192, 256, 320, 384, 512, 1024)
_CHUNK_BYTES = (128, 256, 512, 1024, 2048)
_STEPS = (1, 2, 3, 5, 7)  # of K staggering
_BANDS = (1, 2, 3, 4, 6, 8)
_TAILS: dict[str, dict[str, Any]] = {
    "whole": {},
    "cut": {"tail_cut": True},
    "split": {"tail_split": True},
    "stream": {"tail_split": "stream"},
}
# A kernel serves other shapes too, and the estimate errs. So what is unusual must gain this much to be chosen.
_DOUBT = 0.004
_DOUBT_OF_A_PASS = 0.03  # over an operand, or over the parts of K
_DOUBT_OF_A_COLD_START = 0.25  # cores that wait for HBM do not dovetail as well as the estimate has it


class Way(NamedTuple):
    """The keys that make another main loop."""

    tail: str
    repack: str
    in_ub: bool
    l1_stages: int
    l0c_stages: int


class Choice(NamedTuple):
    way: Way
    tile: Extent
    order: Order
    resident: str


class Chooser:
    """Sweeps the tiles for a few ways, and then improves the best, a key or two at a time."""

    def __init__(self, program: Program, given: Schedule, problems: Sequence[Sizes], chip: Chip) -> None:
        self.program, self.given, self.problems, self.chip = program, given, problems, chip
        self.loop = loop = main_loop(program, given)
        self.scores: dict[Choice, float] = {}
        self._estimator, self._tiling = cache(self._new_estimator), cache(self._new_tiling)
        mmad, kernel = given.mmad, given.kernel
        self.largest = Extent(
            max(rows for sizes in problems for way in given.kind.typical_rows(sizes) for rows in way),
            max(loop.multiplied(sizes).n for sizes in problems),
            max(sizes["k"] for sizes in problems),
        )

        may_split = kernel.tail_split is None and not given.batch_invariant and given.epilogue.workspace != "ub"
        self.tails = ["whole"]
        if not given.k_split.splits and not given.k_split.cuts:
            self.tails += ["cut"] if kernel.tail_cut is None else []
            self.tails += ["split", "stream"] if may_split else []
        self.repacks: list[str] = _open_to(mmad.repack, ("none", "a", "b", "both"))
        is_settled = given.settles_workspace or loop.mma.sums_in_ub
        # The vector cores store unaligned rows faster than Fixpipe does, but they add a bias at the other end of a sum.
        stays_on_cube = loop.on_cube and (loop.weights or (given.batch_invariant and loop.fill.bias))
        self.in_ub = [False]  # in each list of options, the search starts from the first
        if given.arch.l0c_to_ub and not is_settled and not stays_on_cube:
            self.in_ub = [False, True] if loop.on_cube else [True, False]
        self.l1_stages, self.l0c_stages = _open_to(mmad.l1_stages, (2, 3, 4)), _open_to(mmad.l0c_stages, (1, 2))
        self.residents: list[str] = _open_to(mmad.resident, ("none", *loop.may_stay))
        self.bands, self.directions = (
            _open_to(kernel.swizzle_offset, _BANDS),
            _open_to(kernel.swizzle_direction, (0, 1)),
        )
        self.steps = [0]
        if mmad.k_stagger is not False and not given.batch_invariant:
            is_asked = mmad.k_stagger or mmad.stagger_step
            self.steps = [mmad.stagger_step or 1] if is_asked else [0, *_STEPS]
        self.chunks = self._chunks()

    def ranked(self, leaders: int) -> list[tuple[float, Choice]]:
        """All that it tried, the best first. A score is the mean logarithm of the times."""
        edges, given = self._edges(), self.given
        band = self.bands[0] if given.kernel.swizzle_offset else 4
        direction = self.directions[-1] if self.largest.m <= self.largest.n else self.directions[0]
        order = Order(band, direction, self.steps[-1] if len(self.steps) < 3 else 3)
        chunk = min(self.chunks, key=lambda some: abs(math.log(some / usual_chunk(self.loop))))

        def swept(way: Way, some: Iterable[tuple[int, int]]) -> list[Choice]:
            return self._sorted(self._fitted(Choice(way, Extent(*it, chunk), order, self.residents[0])) for it in some)

        tail = "cut" if "cut" in self.tails else "whole"
        way = Way(tail, self.repacks[0], self.in_ub[0], self.l1_stages[0], self.l0c_stages[0])
        plain = swept(way, edges) or swept(way := way._replace(in_ub=False), edges)
        if not plain:
            return []
        starts = plain[: 1 + leaders]
        # Neither a split nor a copy goes well with the tiles that are best without it.
        large = [it for it in edges if not any(m >= 2 * it[0] and n >= 2 * it[1] for m, n in edges)]
        others = [way._replace(tail="stream", in_ub=False), way._replace(tail="split", in_ub=False)]
        others += [way._replace(in_ub=True)] if self.in_ub == [False, True] else []
        others = [it for it in others if it.tail in self.tails] + [way._replace(repack=it) for it in self.repacks[1:]]
        for other in others:
            probes = swept(other, [it.tile[:2] for it in plain[:2]] + large[:: max(len(large) // 5, 1)])
            if probes and self.scores[probes[0]] < self.scores[plain[0]] + 0.15:
                starts += swept(other, large)[:leaders]
        for start in self._sorted(starts)[: 2 + 2 * leaders]:
            self._improve(start)
        return sorted((score, choice) for choice, score in self.scores.items() if score < math.inf)

    def schedule(self, choice: Choice) -> Schedule:
        """With each key written out that would otherwise be something else."""
        way, order, tiling = choice.way, choice.order, self._tiling(choice.way, choice.tile)
        estimator = self._estimator(way)
        assert tiling
        assert estimator
        mmad: dict[str, Any] = {
            "l1_tile": tuple(tiling.l1),
            "l0_tile": tuple(tiling.l0),
            "k_stagger": order.stagger > 0,
        }
        mmad |= _unusual("mmad", stagger_step=order.stagger or 1, resident=choice.resident)
        # CATLASS's kernels do not preload, so the key is needed wherever a core has a second tile.
        if self.given.mmad.preload is None and estimator.loop.may_preload and not estimator.loop.on_cube:
            most = max(estimator.tiles(tiling, sizes) for sizes in self.problems)
            mmad |= {"preload": True} if most > estimator.cores and self.given.arch.has_visitor_kernels else {}
        kernel = {"swizzle_direction": order.direction, **_unusual("kernel", swizzle_offset=order.band)}
        # Left to itself, an epilogue of one op keeps CATLASS's nodes, each of which goes through UB.
        options = self.given.epilogue
        has_ops = not estimator.loop.on_cube and not self.loop.route and (self.loop.fill.bias or not self.loop.on_cube)
        fuses = has_ops and options.vf_fusion is None and options.visitor == "auto"
        return self._of_way(way).changed(mmad=mmad, kernel=kernel, epilogue={"vf_fusion": True} if fuses else {})

    def _of_way(self, way: Way) -> Schedule:
        mmad = _unusual("mmad", repack=way.repack, l1_stages=way.l1_stages, l0c_stages=way.l0c_stages)
        if self.given.mmad.half_stores is None and way.l0c_stages == 1 and not self.loop.mma.accumulator.is_float:
            mmad["half_stores"] = True
        # A front goes through UB unless it is told not to, and an element-wise epilogue only if it is told to.
        is_told = len(self.in_ub) > 1 and way.tail in ("whole", "cut") and way.in_ub != bool(self.loop.route)
        epilogue = {"workspace": "ub" if way.in_ub else "gm"} if is_told else {}
        return self.given.changed(mmad=mmad, kernel=_TAILS[way.tail], epilogue=epilogue)

    def _new_estimator(self, way: Way) -> Estimator | None:
        if way.in_ub and way.tail in ("split", "stream"):
            return None
        try:
            return Estimator(main_loop(self.program, self._of_way(way)), self.chip)
        except SpecError:
            return None

    def _new_tiling(self, way: Way, tile: Extent) -> Tiling | None:
        if not (estimator := self._estimator(way)) or (columns := estimator.loop.columns).tile_near(tile.n) != tile.n:
            return None
        return estimator.loop.fitting(tile) if tile.n % columns.fractal == 0 else None

    def _fitted(self, choice: Choice) -> Choice:
        """With the deepest tile that fits, if its own does not."""
        for chunk in reversed(self.chunks):
            if chunk <= choice.tile.k and self._tiling(choice.way, tile := choice.tile._replace(k=chunk)):
                return choice._replace(tile=tile)
        return choice

    def _score(self, choice: Choice) -> float:
        if choice not in self.scores:
            way, tile, order, resident = choice
            self.scores[choice] = math.inf
            if (estimator := self._estimator(way)) and (tiling := self._tiling(way, tile)):
                logs = [
                    math.log(estimator.time_us(tiling, order, resident, sizes))
                    + _DOUBT_OF_A_COLD_START * estimator.lopsidedness(tiling, order, sizes)
                    for sizes in self.problems
                ]
                unusual = way.tail != "whole", way.l1_stages != 2, way.l0c_stages != 1, resident != "none"
                doubt = sum(unusual) + (order.band != 3) / 2 + min(order.stagger, 2) / 2 - math.log2(tile.m * tile.n)
                passes = (way.repack != "none") + (way.tail in ("split", "stream"))
                self.scores[choice] = sum(logs) / len(logs) + _DOUBT * doubt + _DOUBT_OF_A_PASS * passes
        return self.scores[choice]

    def _sorted(self, choices: Iterable[Choice]) -> list[Choice]:
        return sorted((it for it in dict.fromkeys(choices) if self._score(it) < math.inf), key=self._score)

    def _improve(self, choice: Choice) -> None:
        for _ in range(2):
            before = choice
            for changes in (self._depths, self._orders, self._staggers, self._ways):
                choice = min([choice, *changes(choice)], key=self._score)
            if choice == before:
                return

    def _depths(self, choice: Choice) -> Iterator[Choice]:
        for chunk, stages in itertools.product(self.chunks, self.l1_stages):
            yield choice._replace(way=choice.way._replace(l1_stages=stages), tile=choice.tile._replace(k=chunk))

    def _orders(self, choice: Choice) -> Iterator[Choice]:
        for band, direction in itertools.product(self.bands, self.directions):
            turned = choice._replace(order=Order(band, direction, choice.order.stagger), resident=self.residents[0])
            yield turned
            if (name := "ab"[direction]) in self.residents[1:]:  # for which fewer stages leave more room
                ways = (choice.way._replace(l1_stages=stages) for stages in self.l1_stages)
                yield from (turned._replace(way=way, resident=name) for way in ways)

    def _staggers(self, choice: Choice) -> Iterator[Choice]:
        return (choice._replace(order=choice.order._replace(stagger=step)) for step in self.steps)

    def _ways(self, choice: Choice) -> Iterator[Choice]:
        way = choice.way
        ways = [way._replace(tail=tail, in_ub=in_ub) for tail in self.tails for in_ub in self.in_ub]
        ways += [way._replace(repack=repack) for repack in self.repacks]
        ways += [way._replace(l0c_stages=stages) for stages in self.l0c_stages]
        return (choice._replace(way=other) for other in ways)

    def _chunks(self) -> list[int]:
        loop = self.loop
        if self.given.batch_invariant and self.given.k_split.splits:  # the parts end with K tiles
            return [usual_chunk(loop)]
        most = min(self.largest.k, loop.mma.piece or self.largest.k)
        return sorted({round_up(min(loop.mma.dtype.count(size), most), loop.grain) for size in _CHUNK_BYTES})

    def _edges(self) -> list[tuple[int, int]]:
        """The usual ones, and the least that need no more tiles than those."""
        loop, cores = self.loop, self.chip.cores

        def along(extent: int, grain: int) -> set[int]:
            usual = [edge for edge in _EDGES if edge >= min(extent / cores, 64)]
            even = (ceil_div(extent, ceil_div(extent, edge)) for edge in usual)
            each = [ceil_div(extent, cores)] if extent <= cores * _EDGES[-1] else []
            return {round_up(min(edge, extent), grain) for edge in (*usual, *even, *each)}

        widths = {loop.columns.tile_near(edge) for edge in along(self.largest.n, loop.columns.unit)}
        room = self.given.arch.l0c // loop.mma.accumulator.size
        fitting = [(m, n) for m in along(self.largest.m, loop.grain) for n in widths if m * n <= room]
        fitting += [it for edges in fitting if 2 * math.prod(edges) > room for it in self._filling(*edges)]
        # Smaller tiles than give each core two only read more.
        work = max(sizes["m"] * loop.multiplied(sizes).n * sizes.get("batches", 1) for sizes in self.problems)
        least = min(work / cores / 2, max((m * n for m, n in fitting), default=0) / (8 if loop.mma.sums_in_ub else 4))
        return sorted({edges for edges in fitting if math.prod(edges) >= least})

    def _filling(self, m: int, n: int) -> Iterator[tuple[int, int]]:
        """That tile with either edge shortened until its last wave is full."""
        loop, cores, stack = self.loop, self.chip.cores, self.program.stack
        for sizes in self.problems:
            (rows, *_), width = self.given.kind.typical_rows(sizes)[0], loop.multiplied(sizes).n
            count, down, across = count_along(stack, sizes), ceil_div(rows, m), ceil_div(width, n)
            room = round_up(count * down * across, cores) // count
            yield round_up(ceil_div(rows, room // across), loop.grain), n
            yield m, loop.columns.tile_near(round_up(ceil_div(width, room // down), loop.columns.unit))


def _open_to(value: Any, options: Iterable[Any]) -> list[Any]:
    return list(options) if value is None else [value]


def _unusual(section: str, **keys: object) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value != USUAL[section][key]}


@lru_cache(maxsize=32)  # a spec is planned for each of its uses
def for_typical_shape(program: Program, schedule: Schedule) -> list[Schedule]:
    """The best few, of which some have smaller tiles or go through GM in case the epilogue needs more room."""
    assert schedule.shape
    signature = Signature(program)
    sizes = signature.sizes(signature.nearest(schedule.shape), schedule.count or 1)
    chooser = Chooser(program, schedule, [sizes], choose_chip(schedule.arch, cores=schedule.kernel.cores))
    unlike: dict[object, Choice] = {}
    for _, choice in chooser.ranked(leaders=1):
        unlike.setdefault((choice.way.in_ub, choice.tile.n), choice)
    return [chooser.schedule(choice) for choice in itertools.islice(unlike.values(), 6)]
