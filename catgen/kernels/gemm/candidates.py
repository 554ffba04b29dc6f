"""The schedules of a matmul that are worth simulating."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from catgen.base.errors import SpecError
from catgen.base.integers import ceil_div, round_up
from catgen.hardware.chips import Chip
from catgen.ir.axes import Sizes
from catgen.kernels.gemm.estimate import Estimator
from catgen.kernels.gemm.main_loop import MainLoop, main_loop
from catgen.kernels.gemm.steps import Extent
from catgen.kernels.plan import Search
from catgen.kinds import KINDS
from catgen.spec import Schedule

if TYPE_CHECKING:
    from catgen.kernels.gemm.plan import GemmPlan

_EDGES = (16, 32, 64, 96, 128, 160, 192, 256, 320, 384, 512)
_CHUNK_BYTES = (256, 512, 1024, 2048)
_SEARCHED = {
    "mmad": ("l1_tile", "l0_tile", "k_stagger", "unit_flag", "l1_stages", "l0_stages", "l0c_stages"),
    "epilogue": ("workspace",),
    "kernel": ("splits", "tail_split", "swizzle_offset", "swizzle_direction", "workspace_stages"),
}


class GemmSearch(Search):
    legend = "L1 tile/L0's K, stages in L1/L0/L0C, schedule, swizzle offset/direction"

    def __init__(self, plan: "GemmPlan", problems: Sequence[Sizes], chip: Chip) -> None:
        self.plan, self.problems, self.chip = plan, problems, chip

    @property
    def untuned(self) -> Schedule:
        schedule = self.plan.schedule
        reset = _SEARCHED | ({"kernel": (*_SEARCHED["kernel"], "kind")} if schedule.kind.is_interchangeable else {})
        fields = {name: type(getattr(schedule, name)).model_fields for name in reset}
        return schedule.changed(**{name: {key: fields[name][key].default for key in reset[name]} for name in reset})

    def ranked(self) -> Iterator[Schedule]:
        """By the estimate. Near twins of one that came before are put further back."""
        scored, tiles = [], self._tiles()
        for loop in self._loops():
            estimator = Estimator(self.plan.program, loop, self.chip)
            for tiling in filter(None, map(loop.fitting, tiles)):
                for stagger in (False,) if loop.schedule.k_split.starts_apart else (False, True):
                    score = sum(math.log(estimator.time_us(tiling, stagger, sizes)) for sizes in self.problems)
                    scored.append((score / len(self.problems), loop.schedule, tiling, stagger))
        scored.sort(key=lambda item: item[0])

        # The estimate errs alike for specs that are alike, so a spread of them finds more than the top few do.
        seen: Counter[object] = Counter()
        spread = []
        for score, schedule, tiling, stagger in scored:
            edges, way = tiling.l1[:2], (schedule.kernel.kind, schedule.kernel.tail_split, schedule.epilogue.workspace)
            likeness = 0.05 * seen[way, edges] + 0.01 * min(seen[edges], 5) + 0.001 * min(seen[way], 30)
            spread.append((score + likeness, schedule, tiling, stagger))
            seen.update([(way, edges), edges, way])
        for _, schedule, tiling, stagger in sorted(spread, key=lambda item: item[0]):
            yield schedule.changed(mmad={"l1_tile": tiling.l1, "l0_tile": tiling.l0, "k_stagger": stagger})

    def neighbours(self, leader: Schedule) -> Iterator[Schedule]:
        """The tile order, and how far the cube cores may run ahead."""
        plan = type(self.plan)(self.plan.program, leader)
        if any(sizes["m"] > plan.l1_tile.m and sizes["n"] > plan.l1_tile.n for sizes in self.problems):
            yield leader.changed(mmad={"k_stagger": not plan.k_stagger})
            yield leader.changed(kernel={"swizzle_offset": 8 if leader.kernel.swizzle_offset < 8 else 3})
            yield leader.changed(kernel={"swizzle_direction": 1 - plan.swizzle_direction})
        if not plan.loop.on_cube and not plan.ub_workspace:
            yield leader.changed(kernel={"workspace_stages": 3})

    def _loops(self) -> Iterator[MainLoop]:
        plain = self.untuned
        ways: list[tuple[dict[str, Any], str | None]] = [({}, None)]
        if plain.arch.l0c_to_ub:
            ways.append(({}, "gm" if self.plan.loop.route else "ub"))  # whichever is not the default
        if plain.kind.is_interchangeable:
            others = (kind for kind in KINDS.values() if kind.is_interchangeable and kind is not plain.kind)
            ways += [({"kind": kind.name}, None) for kind in others]
        ways.append(({"tail_split": True}, None))
        for (kernel, workspace), l1, l0c in itertools.product(ways, (2, 3, 4), (1, 2)):
            mmad = {"l1_stages": l1, "l0c_stages": l0c}
            try:
                yield main_loop(
                    self.plan.program, plain.changed(kernel=kernel, epilogue={"workspace": workspace}, mmad=mmad)
                )
            except SpecError:
                continue

    def _tiles(self) -> list[Extent]:
        dtype, grain, cores = self.plan.loop.mma.dtype, self.plan.loop.grain, self.chip.cores
        largest = Extent(*map(max, zip(*map(self.plan.loop.multiplied, self.problems), strict=True)))

        def edges(extent: int) -> list[int]:
            # Besides the usual ones: the edge that gives each core one tile.
            wanted = (*_EDGES, min(ceil_div(extent, cores), max(_EDGES)))
            return sorted({round_up(min(edge, extent), grain) for edge in wanted if edge >= min(extent / cores, 64)})

        chunks = sorted({round_up(min(dtype.count(size), largest.k), grain) for size in _CHUNK_BYTES})
        columns = self.plan.loop.columns
        widths = sorted({columns.tile_near(round_up(edge, columns.unit)) for edge in edges(largest.n)})
        return list(itertools.starmap(Extent, itertools.product(edges(largest.m), widths, chunks)))
