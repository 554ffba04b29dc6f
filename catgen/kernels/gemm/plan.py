"""The plan for a matmul: its main loop, its tile order, and where its epilogue runs."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from catgen.base.errors import SpecError
from catgen.base.integers import ceil_div
from catgen.hardware.chips import Chip, choose_chip
from catgen.ir.axes import Sizes, count_along
from catgen.ir.case import Case
from catgen.ir.limits import Factor, Rule
from catgen.ir.program import Program
from catgen.kernels.gemm import cases, code, explanation, limits, refusals, workspace
from catgen.kernels.gemm.candidates import GemmSearch
from catgen.kernels.gemm.choices import for_typical_shape
from catgen.kernels.gemm.epilogue import EpiloguePlan, plan_epilogue
from catgen.kernels.gemm.estimate import Estimator
from catgen.kernels.gemm.main_loop import main_loop
from catgen.kernels.gemm.steps import Extent
from catgen.kernels.gemm.tiles import choose_stagger, choose_swizzle, choose_tiling
from catgen.kernels.gemm.upstream import choose_classes
from catgen.kernels.gemm.waves import Order
from catgen.kernels.plan import Code, Plan, Search, Sections
from catgen.spec import Schedule

_PIECES_OF_A_CHUNK = 4


class GemmPlan(Plan):
    small_shape = (37, 45, 29)
    example_shape = (1024, 1024, 1024)

    def __init__(self, program: Program, schedule: Schedule) -> None:
        super().__init__(program, schedule)
        refusals.check_invariance(schedule)
        # The estimate does not know all that an epilogue needs, so the best schedules may turn out not to be legal.
        for chosen in self._for_typical_shape():
            try:
                self._settle(chosen)
            except SpecError:
                continue
            return
        self._settle(schedule)

    def _for_typical_shape(self) -> Sequence[Schedule]:
        mmad = self.given.mmad
        is_open = self.given.shape and not mmad.l1_tile and not mmad.l0_tile
        return for_typical_shape(self.program, self.given) if is_open else ()

    def _settle(self, schedule: Schedule) -> None:
        self.schedule, program = schedule, self.program
        self.workspace_stages = schedule.kernel.workspace_stages or 2
        self.loop = loop = main_loop(program, schedule)
        if schedule.epilogue.workspace == "ub" and not loop.mma.sums_in_ub:
            refusals.check_ub_workspace(schedule)
        self.ub_workspace = loop.schedule.epilogue.workspace == "ub"
        self.tiling, why_tiles = choose_tiling(loop)
        self.k_stagger, why_stagger = choose_stagger(loop, self.l1_tile)
        self.stagger_step: int = schedule.or_usual("mmad", "stagger_step") if self.k_stagger else 0
        self.band: int = schedule.or_usual("kernel", "swizzle_offset")
        self.swizzle_direction, why_direction = choose_swizzle(schedule)
        self.resident: str = schedule.or_usual("mmad", "resident")
        refusals.check_loads(loop, self.resident, self.k_stagger)
        self.epilogue: EpiloguePlan | None = None  # on the vector cores
        if loop.route:
            refusals.check_row_options(schedule)
        elif not loop.on_cube:
            self.epilogue = plan_epilogue(
                loop.program.graph, schedule.epilogue, self.arch, *self.tile, self.ub_workspace
            )
        self.upstream, why_classes = choose_classes(loop, self.resident, self.k_stagger)
        self.preload = not self.upstream and loop.may_preload and schedule.mmad.preload is not False
        self.reasons = explanation.Reasons(why_tiles, why_stagger, why_direction, why_classes)

    @cached_property
    def choices(self) -> dict[str, str]:
        """Each in words, with its reason."""
        return explanation.choices(self)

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
        count = count_along(self.program.stack, sizes)
        down = workspace.most_tiles(self, sizes) // across
        # Each vector core takes its share of a chunk of weights in pieces, and each piece has scales of its own.
        pieces = down * chunks * across * _PIECES_OF_A_CHUNK if self.loop.weights else 0
        return pieces + count * chunks * across + down * (chunks + across * (len(self.signature.arguments) - 1))

    def code(self) -> Code:
        return code.code(self)

    def cases(self) -> list[Case]:
        return list(cases.cases(self))

    def explain(self, sizes: Sizes) -> Sections:
        return explanation.sections(self, sizes)

    @cached_property
    def _estimator(self) -> Estimator:
        return Estimator(self.loop, choose_chip(self.arch, cores=self.schedule.kernel.cores))

    def estimate_us(self, sizes: Sizes) -> float:
        order = Order(self.band, self.swizzle_direction, self.stagger_step)
        return self._estimator.time_us(self.tiling, order, self.resident, sizes)

    @property
    def order_of_sums(self) -> dict[str, object]:
        """A bias may start the sum or follow it, a scale may come before it or after, and parts end with K tiles."""
        parts = self.schedule.k_split.parts
        return {
            "kernel.splits": parts,
            "the K of mmad.l1_tile, at which the parts end": parts and self.l1_tile.k,
            "whether the cube core adds the bias, which any key of [epilogue] stops": bool(self.loop.fill.bias),
            "whether scales come before the sum or after it": len(self.loop.program.scales),
            "the route of the epilogue, which the N of mmad.l1_tile can change": self.loop.route
            and self.loop.route.why,
        }

    def search(self, problems: Sequence[Sizes], chip: Chip) -> Search:
        return GemmSearch(self, problems, chip)

    @property
    def pinned(self) -> Schedule:
        mmad = {"l1_tile": self.l1_tile, "l0_tile": self.tiling.l0, "k_stagger": self.k_stagger}
        return self.schedule.changed(mmad=mmad, kernel={"swizzle_direction": self.swizzle_direction})

    @property
    def summary(self) -> str:
        schedule, kernel = self.schedule, self.schedule.kernel
        parts = {
            f"{self.l1_tile}/{self.tiling.l0_k}": True,
            f"stages {schedule.l1_stages}/{schedule.mmad.l0_stages}/{schedule.l0c_stages}": True,
            kernel.kind: not kernel.tail_split and not kernel.tail_cut,
            "tail stream" if kernel.tail_split == "stream" else "tail split": kernel.tail_split,
            "tail cut": kernel.tail_cut,
            f"swizzle {self.band}/{self.swizzle_direction}": True,
            f"staggered by {self.stagger_step}" if self.stagger_step > 1 else "staggered": self.k_stagger,
            f"{self.resident} resident": self.resident != "none",
            f"{schedule.mmad.repack} repacked": self.loop.repacked,
            "half stores": self.loop.store.in_halves,
            "UB path": self.ub_workspace,
            f"{kernel.workspace_stages} workspace stages": kernel.workspace_stages,
        }
        return ", ".join(part for part, applies in parts.items() if applies)
