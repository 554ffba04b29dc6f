"""Keys of a matmul's schedule that do not go together. Each check raises SpecError."""

from catgen.base.errors import SpecError
from catgen.kernels.gemm.main_loop import MainLoop
from catgen.spec import Schedule


def check_invariance(schedule: Schedule) -> None:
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


def check_ub_workspace(schedule: Schedule) -> None:
    if not schedule.arch.l0c_to_ub:
        raise SpecError(f'epilogue.workspace: {schedule.arch.name} has no path from L0C to UB; use "gm"')
    if schedule.k_split.splits:
        raise SpecError('epilogue.workspace: the parts of a split K come from several cores and meet in GM; use "gm"')
    if schedule.kernel.workspace_stages:
        raise SpecError('kernel.workspace_stages: it counts tiles in GM, and epilogue.workspace is "ub"')


def check_row_options(schedule: Schedule) -> None:
    why = "an epilogue that is more than element-wise is a row program, and no graph of visitors; remove it"
    if schedule.epilogue.visitor != "auto":
        raise SpecError(f"epilogue.visitor: {why}")
    if schedule.epilogue.vf_fusion is False:
        raise SpecError(f"epilogue.vf_fusion: {why}")


def check_loads(loop: MainLoop, resident: str, k_stagger: bool) -> None:
    mmad, arch = loop.schedule.mmad, loop.schedule.arch
    if resident != "none" and resident not in loop.may_stay:
        raise SpecError(f"mmad.resident: {resident} reaches L1 with its scales, or through the vector cores")
    if mmad.preload and not loop.may_preload:
        raise SpecError(f"mmad.preload: on {arch.name}, converted weights and an epilogue take turns")
    if (mmad.stagger_step or 1) > 1 and not k_stagger:
        raise SpecError("mmad.stagger_step: it is the step of K staggering, and k_stagger is false")
