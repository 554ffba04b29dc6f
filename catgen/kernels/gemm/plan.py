"""The plan for a matmul: its main loop, its tile order, and where its epilogue runs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from catgen.base.errors import SpecError
from catgen.base.integers import ceil_div
from catgen.hardware.chips import Chip, choose_chip
from catgen.ir.axes import Sizes
from catgen.ir.case import Case
from catgen.ir.limits import Factor, Rule
from catgen.ir.program import Program
from catgen.kernels.gemm import cases, code, explanation, limits, workspace
from catgen.kernels.gemm.candidates import GemmSearch
from catgen.kernels.gemm.choices import for_typical_shape
from catgen.kernels.gemm.epilogue import EpiloguePlan, plan_epilogue
from catgen.kernels.gemm.estimate import Estimator
from catgen.kernels.gemm.main_loop import main_loop
from catgen.kernels.gemm.steps import Extent
from catgen.kernels.gemm.tiles import choose_stagger, choose_tiling
from catgen.kernels.gemm.waves import Order
from catgen.kernels.plan import Code, Plan, Search, Sections
from catgen.spec import Schedule

_FREE_EVENT_IDS = 6  # CATLASS's main loop takes one for each stage of A and of B
_PIECES_OF_A_CHUNK = 4


class GemmPlan(Plan):
    small_shape = (37, 45, 29)
    example_shape = (1024, 1024, 1024)

    def __init__(self, program: Program, schedule: Schedule) -> None:
        super().__init__(program, schedule)
        _check_invariance(schedule)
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
            _check_ub_workspace(schedule)
        self.ub_workspace = loop.schedule.epilogue.workspace == "ub"
        self.tiling, why_tiles = choose_tiling(loop)
        self.k_stagger, why_stagger = choose_stagger(loop, self.l1_tile)
        self.stagger_step: int = schedule.or_usual("mmad", "stagger_step") if self.k_stagger else 0
        self.band: int = schedule.or_usual("kernel", "swizzle_offset")
        self.swizzle_direction, why_direction = _choose_swizzle(schedule)
        self.resident: str = schedule.or_usual("mmad", "resident")
        self._check_loads()
        self.epilogue: EpiloguePlan | None = None  # on the vector cores
        if loop.route:
            _check_row_options(schedule)
        elif not loop.on_cube:
            self.epilogue = plan_epilogue(
                loop.program.graph, schedule.epilogue, self.arch, *self.tile, self.ub_workspace
            )
        self.upstream, why_classes = self._choose_classes()
        self.preload = not self.upstream and loop.may_preload and schedule.mmad.preload is not False
        bands = f"{self.band} {('rows', 'columns')[self.swizzle_direction]}"
        if schedule.mmad.k_stagger != self.given.mmad.k_stagger:  # the rule of thumb says more, where it agrees
            by_rule, why_stagger = choose_stagger(replace(loop, schedule=self.given), self.l1_tile)
            why_stagger = why_stagger if by_rule == self.k_stagger else "by the same estimate"
        self.choices = {
            f"tiles {self.l1_tile} in L1 and {self.tiling.l0} in L0": self._why("mmad.l1_tile", why_tiles),
            f"K staggering {'on' if self.k_stagger else 'off'}": why_stagger,
            f"unit flag {'on' if loop.mma.unit_flag else 'off'}": loop.why_unit_flag,
            f"swizzle in bands of {bands}": self._why("kernel.swizzle_direction", why_direction),
            **{choice: self._why(key, "as in the spec") for key, choice in explanation.mechanisms(self).items()},
            f"epilogue on the {'cube core' if loop.on_cube else 'vector cores'}": loop.why_there,
            **explanation.scale_choices(self),
            **explanation.route_choices(self),
            f"{'CATLASS' if self.upstream else 'catgen'}'s main loop and kernel": why_classes,
        }

    def _why(self, key: str, otherwise: str) -> str:
        section, name = key.split(".")
        given, chosen = (getattr(getattr(schedule, section), name) for schedule in (self.given, self.schedule))
        if given == chosen or not self.given.shape:
            return otherwise
        if name != "l1_tile":
            return "by the same estimate"
        typical = Extent(*self.given.shape)
        time = self.estimate_us(self.signature.sizes(self.signature.nearest(typical), self.given.count or 1))
        return f"the best by the estimate for the typical shape {typical}: predicted {time:.1f} us"

    def _check_loads(self) -> None:
        mmad = self.schedule.mmad
        if self.resident != "none" and self.resident not in self.loop.may_stay:
            raise SpecError(f"mmad.resident: {self.resident} reaches L1 with its scales, or through the vector cores")
        if mmad.preload and not self.loop.may_preload:
            raise SpecError(f"mmad.preload: on {self.arch.name}, converted weights and an epilogue take turns")
        if (mmad.stagger_step or 1) > 1 and not self.k_stagger:
            raise SpecError("mmad.stagger_step: it is the step of K staggering, and k_stagger is false")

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
            "a tail cut": schedule.kernel.tail_cut,
            "K staggering": self.k_stagger,
            "preloading": schedule.mmad.preload,
            "a resident operand": self.resident != "none",
            "stores in halves": loop.store.in_halves,
            "repacking": loop.repacked,
            "a bounded workspace": schedule.kernel.workspace_stages,
        }
        if missing := [feature for feature, needed in lacks.items() if needed]:
            return False, f"CATLASS's visitor kernels do not cover {' or '.join(missing)}"
        if loop.load_a.transposes_bytes or loop.load_b.transposes_bytes:
            return False, "on a ragged edge, the transposing int8 loads of CATLASS's main loop overlap in L0"
        if schedule.l1_stages == 1:
            return False, "with one L1 stage, CATLASS's main loop loads the next K tile over the one in use"
        if 2 * max(schedule.l1_stages, schedule.mmad.l0_stages) > _FREE_EVENT_IDS:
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


def _check_invariance(schedule: Schedule) -> None:
    mmad, kernel, k_split = schedule.mmad, schedule.kernel, schedule.k_split
    if not schedule.batch_invariant:
        return
    if mmad.k_stagger or (mmad.stagger_step or 1) > 1:
        key = "k_stagger" if mmad.k_stagger else "stagger_step"
        raise SpecError(f"mmad.{key}: a row's sum would start where its core does, and batch_invariant is set")
    if k_split.splits and not k_split.parts:
        key = "tail_split" if kernel.tail_split else "kind"
        raise SpecError(
            f"kernel.{key}: where it cuts K depends on M, and batch_invariant is set; "
            'use kernel.tail_cut, or kind = "split_k" with splits'
        )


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
