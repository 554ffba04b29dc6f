"""The plan for a matmul: its main loop, its tile order, and where its epilogue runs."""

from collections.abc import Iterator, Mapping, Sequence

from catgen.base.errors import SpecError
from catgen.base.integers import ceil_div
from catgen.hardware.chips import Chip
from catgen.ir.axes import Sizes
from catgen.ir.case import Case
from catgen.ir.limits import Factor, Rule
from catgen.ir.program import Program
from catgen.kernels.gemm import code, explanation, limits, workspace
from catgen.kernels.gemm.candidates import GemmSearch
from catgen.kernels.gemm.epilogue import EpiloguePlan, plan_epilogue
from catgen.kernels.gemm.main_loop import main_loop
from catgen.kernels.gemm.steps import Extent
from catgen.kernels.gemm.tiles import choose_stagger, choose_tiling
from catgen.kernels.plan import Code, Plan, Search, Sections
from catgen.spec import Schedule

_FREE_EVENT_IDS = 6  # CATLASS's main loop takes one for each stage of A and of B
_PIECES_OF_A_CHUNK = 4
_SHARED_ROW = 33_001  # columns, half of which are still enough for several cores


class GemmPlan(Plan):
    small_shape = (37, 45, 29)
    example_shape = (1024, 1024, 1024)

    def __init__(self, program: Program, schedule: Schedule) -> None:
        super().__init__(program, schedule)
        self.workspace_stages = schedule.kernel.workspace_stages or 2
        self.loop = loop = main_loop(program, schedule)
        if schedule.epilogue.workspace == "ub" and not loop.mma.sums_in_ub:
            _check_ub_workspace(schedule)
        self.ub_workspace = loop.schedule.epilogue.workspace == "ub"
        self.tiling, why_tiles = choose_tiling(program, loop)
        self.k_stagger, why_stagger = choose_stagger(loop, self.l1_tile)
        self.swizzle_direction, why_direction = _choose_swizzle(schedule)
        self.epilogue: EpiloguePlan | None = None  # on the vector cores
        if loop.route:
            _check_row_options(schedule)
        elif not loop.on_cube:
            self.epilogue = plan_epilogue(
                loop.program.graph, schedule.epilogue, self.arch, *self.tile, self.ub_workspace
            )
        self.upstream, why_classes = self._choose_classes()
        bands = f"{schedule.kernel.swizzle_offset} {('rows', 'columns')[self.swizzle_direction]}"
        self.choices = {
            f"tiles {self.l1_tile} in L1 and {self.tiling.l0} in L0": why_tiles,
            f"K staggering {'on' if self.k_stagger else 'off'}": why_stagger,
            f"unit flag {'on' if loop.mma.unit_flag else 'off'}": loop.why_unit_flag,
            f"swizzle in bands of {bands}": why_direction,
            f"epilogue on the {'cube core' if loop.on_cube else 'vector cores'}": loop.why_there,
            **explanation.scale_choices(self),
            **explanation.route_choices(self),
            f"{'CATLASS' if self.upstream else 'catgen'}'s main loop and kernel": why_classes,
        }

    def _choose_classes(self) -> tuple[bool, str]:
        """Whether CATLASS's classes serve, and why. templates/stand_ins accepts just what this lets through."""
        schedule, loop = self.schedule, self.loop
        lacks = {
            "an epilogue on the cube core": loop.on_cube,
            "an epilogue that is more than element-wise": loop.route,
            self.arch.name: not self.arch.has_visitor_kernels,
            f'kind = "{schedule.kind.name}"': self.program.stack or schedule.kind.own_k_split(None),
            "quantised operands": any(step.includes for step in loop.steps),
            "a tail split": schedule.kernel.tail_split,
            "K staggering": self.k_stagger,
            "a bounded workspace": schedule.kernel.workspace_stages,
        }
        if missing := [feature for feature, needed in lacks.items() if needed]:
            return False, f"CATLASS's visitor kernels do not cover {' or '.join(missing)}"
        if loop.load_a.transposes_bytes or loop.load_b.transposes_bytes:
            return False, "on a ragged edge, the transposing int8 loads of CATLASS's main loop overlap in L0"
        if schedule.mmad.l1_stages == 1:
            return False, "with one L1 stage, CATLASS's main loop loads the next K tile over the one in use"
        if 2 * max(schedule.mmad.l1_stages, schedule.mmad.l0_stages) > _FREE_EVENT_IDS:
            return False, "with four stages, CATLASS's main loop takes event ids 6 and 7, which the chip reserves"
        return True, "they cover this spec"

    @property
    def title(self) -> str:
        return f"{self.schedule.kind.name} matmul"

    @property
    def l1_tile(self) -> Extent:
        return self.tiling.l1

    @property
    def tile(self) -> tuple[int, int]:
        return self.l1_tile.m, self.loop.columns.strip(0, self.l1_tile.n)

    @property
    def most_tiles(self) -> tuple[Factor, ...]:
        return self.schedule.kind.most_tiles(self.l1_tile.m, self.loop.columns.across(self.l1_tile.n))

    def own_rules(self) -> Iterator[Rule]:
        return limits.rules(self)

    def workspace_bytes(self, sizes: Sizes) -> int:
        return workspace.workspace_bytes(self, sizes)

    @property
    def workspace_advice(self) -> str:
        return "kernel.workspace_stages bounds that" if self.upstream else ""

    def copies(self, sizes: Sizes) -> int:
        across, chunks = self.most_tiles[1].value(sizes), ceil_div(sizes["k"], self.l1_tile.k)
        count = self.program.stack.extent(sizes) if self.program.stack else 1
        down = workspace.most_tiles(self, sizes) // across
        # Each vector core takes its share of a chunk of weights in pieces, and each piece has scales of its own.
        pieces = down * chunks * across * _PIECES_OF_A_CHUNK if self.loop.weights else 0
        return pieces + count * chunks * across + down * (chunks + across * (len(self.signature.arguments) - 1))

    def code(self) -> Code:
        return code.code(self)

    def cases(self) -> list[Case]:
        (m, n, k), kind = self.l1_tile, self.schedule.kind
        count = kind.trial_count
        stack = count if kind.stacks_product else 1
        # After a wave of whole tiles, so many are left that the cores' shares of K cross from one tile into the next.
        wave_and_a_third = ceil_div(self.cores + self.cores // 3 + 1, stack)
        split = Case("whole and split tiles", (wave_and_a_third * m - 5, 9, 4 * k + 19), count)
        return [
            Case("one row", (1, n + 21, 45), count),
            Case("whole tiles", (m, n, 2 * k), count),
            Case("ragged edges", (3 * m + 37, n + 45, k + 13), count, negative=True),
            Case("many tile columns", (m + 5, 4 * n + 21, 24), count),
            Case("padded rows", (m + 1, n + 3, k + 7), count, padded=True),
            Case("several K tiles", (49, 83, 9 * k + 19), count),
            # Three tiles for some core, so that it comes back to a buffer that it has used.
            Case("more tiles than cores", (ceil_div(2 * self.cores, stack) * m + 3, 9, 24), count),
            *([split] if self.schedule.k_split.splits else []),
            *self._cases_of_back(),
        ]

    def _cases_of_back(self) -> Iterator[Case]:
        if self.loop.route and (back := self.loop.route.back):
            count = self.schedule.kind.trial_count
            unshared = self.cores // (count if self.schedule.kind.stacks_product else 1) + 1
            yield Case("rows longer than UB", (unshared, back.longest_kept_row + 77, 8), count)
            yield Case("shared rows", (2, _SHARED_ROW, 8), count)

    def explain(self, sizes: Sizes) -> Sections:
        return explanation.sections(self, sizes)

    @property
    def remedies(self) -> Mapping[str, str] | None:
        splits = self.schedule.k_split.splits
        open_remedies = {
            ("stagger", "mmad.k_stagger = true"): not self.k_stagger,
            ("tile", "mmad.l1_tile"): True,
            ("buffers", "mmad.l1_stages, mmad.l1_tile"): True,
            ("split", "mmad.l1_tile, kernel.kind, kernel.tail_split"): not splits,
            ("block", "mmad.l0_tile"): True,
            ("accumulators", "mmad.l0c_stages = 2"): self.schedule.mmad.l0c_stages == 1,
            ("fusion", "epilogue.vf_fusion = true"): self.epilogue and not self.epilogue.lowering.fused,
            ("ub", 'epilogue.workspace = "ub"'): self.arch.l0c_to_ub
            and not (self.ub_workspace or splits or self.loop.on_cube),
        }
        return dict(remedy for remedy, is_open in open_remedies.items() if is_open)

    def search(self, problems: Sequence[Sizes], chip: Chip) -> Search:
        return GemmSearch(self, problems, chip)

    @property
    def pinned(self) -> Schedule:
        mmad = {"l1_tile": self.l1_tile, "l0_tile": self.tiling.l0, "k_stagger": self.k_stagger}
        return self.schedule.changed(mmad=mmad, kernel={"swizzle_direction": self.swizzle_direction})

    @property
    def summary(self) -> str:
        mmad, kernel = self.schedule.mmad, self.schedule.kernel
        parts = {
            f"{self.l1_tile}/{self.tiling.l0_k}": True,
            f"stages {mmad.l1_stages}/{mmad.l0_stages}/{mmad.l0c_stages}": True,
            "tail split" if kernel.tail_split else kernel.kind: True,
            f"swizzle {kernel.swizzle_offset}/{self.swizzle_direction}": True,
            "staggered": self.k_stagger,
            "UB path": self.ub_workspace,
            f"{kernel.workspace_stages} workspace stages": kernel.workspace_stages,
        }
        return ", ".join(part for part, applies in parts.items() if applies)


def _check_ub_workspace(schedule: Schedule) -> None:
    if not schedule.arch.l0c_to_ub:
        raise SpecError(f'epilogue.workspace: {schedule.arch.name} has no path from L0C to UB; use "gm"')
    if schedule.k_split.splits:
        raise SpecError('epilogue.workspace: the parts of a split K come from several cores and meet in GM; use "gm"')
    if schedule.kernel.workspace_stages:
        raise SpecError('kernel.workspace_stages: it counts tiles in GM, and epilogue.workspace is "ub"')


def _check_row_options(schedule: Schedule) -> None:
    why = "an epilogue that is more than element-wise is a row program, and no graph of visitors; remove it"
    if schedule.epilogue.visitor != "auto":
        raise SpecError(f"epilogue.visitor: {why}")
    if schedule.epilogue.vf_fusion is False:
        raise SpecError(f"epilogue.vf_fusion: {why}")


def _choose_swizzle(schedule: Schedule) -> tuple[int, str]:
    if schedule.kernel.swizzle_direction is not None:
        return schedule.kernel.swizzle_direction, "as in the spec"
    if schedule.shape is None:
        return 0, "the default, with no typical shape"
    m, n, _ = schedule.shape
    return int(m <= n), "the bands cut the longer edge, so that the smaller operand stays in L2"
