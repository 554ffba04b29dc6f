"""The schedules of a matmul that are worth simulating."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from catgen.hardware.chips import Chip
from catgen.ir.axes import Sizes
from catgen.kernels.gemm.choices import Chooser
from catgen.kernels.plan import Search
from catgen.spec import Schedule
from catgen.spec.schedule import USUAL

if TYPE_CHECKING:
    from catgen.kernels.gemm.plan import GemmPlan

_SEARCHED = {
    "mmad": ("l1_tile", "l0_tile", "k_stagger", "unit_flag", "l0_stages", "preload", "half_stores", *USUAL["mmad"]),
    "epilogue": ("workspace",),
    "kernel": ("splits", "swizzle_direction", "workspace_stages", *USUAL["kernel"]),
}


class GemmSearch(Search):
    legend = "L1 tile/L0's K, stages in L1/L0/L0C, schedule, swizzle offset/direction"

    def __init__(self, plan: "GemmPlan", problems: Sequence[Sizes], chip: Chip) -> None:
        self.plan, self.problems, self.chip = plan, problems, chip

    @property
    def untuned(self) -> Schedule:
        schedule, reset = self.plan.given, dict(_SEARCHED)
        if schedule.batch_invariant and schedule.k_split.splits:  # its parts are a part of its bits
            reset["kernel"] = tuple(key for key in reset["kernel"] if key != "splits")
        elif schedule.kind.is_interchangeable:
            reset["kernel"] += ("kind",)
        if schedule.epilogue.vf_fusion and schedule.epilogue.visitor == "auto":  # as every candidate has it
            reset["epilogue"] += ("vf_fusion",)
        fields = {name: type(getattr(schedule, name)).model_fields for name in reset}
        return schedule.changed(**{name: {key: fields[name][key].default for key in reset[name]} for name in reset})

    def ranked(self) -> Iterator[Schedule]:
        """By the estimate. Near twins of one that came before are put further back."""
        chooser = Chooser(self.plan.program, self.untuned, self.problems, self.chip)
        # The estimate errs alike for specs that are alike, so a spread of them finds more than the top few do.
        seen: Counter[object] = Counter()
        spread = []
        for score, choice in chooser.ranked(leaders=3):
            edges, way = choice.tile[:2], (*choice.way[:3], choice.resident)
            likeness = 0.05 * seen[way, edges] + 0.01 * min(seen[edges], 5) + 0.001 * min(seen[way], 30)
            spread.append((score + likeness, choice))
            seen.update([(way, edges), edges, way])
        return (chooser.schedule(choice) for _, choice in sorted(spread))

    def neighbours(self, leader: Schedule) -> Iterator[Schedule]:
        """The tile order, and how far the cube cores may run ahead."""
        plan = type(self.plan)(self.plan.program, leader)
        if any(sizes["m"] > plan.l1_tile.m and sizes["n"] > plan.l1_tile.n for sizes in self.problems):
            yield leader.changed(mmad={"k_stagger": not plan.k_stagger, "stagger_step": None})
            yield leader.changed(kernel={"swizzle_offset": 8 if plan.band < 8 else 3})
            yield leader.changed(kernel={"swizzle_direction": 1 - plan.swizzle_direction})
        if not plan.loop.on_cube and not plan.ub_workspace:
            yield leader.changed(kernel={"workspace_stages": 3})
