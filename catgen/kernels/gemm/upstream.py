"""Whether CATLASS's main loop and kernel can run a plan. templates/stand_ins accepts just what this lets through."""

from catgen.kernels.gemm.main_loop import MainLoop

_FREE_EVENT_IDS = 6  # CATLASS's main loop takes one for each stage of A and of B


def choose_classes(loop: MainLoop, resident: str, k_stagger: bool) -> tuple[bool, str]:
    """True for CATLASS's and False for catgen's, and why."""
    schedule = loop.schedule
    lacks = {
        "an epilogue on the cube core": loop.on_cube,
        "an epilogue that is more than element-wise": loop.route,
        schedule.arch.name: not schedule.arch.has_visitor_kernels,
        f'kind = "{schedule.kind.name}"': loop.program.stack or schedule.kind.own_k_split(None),
        "quantised operands": any(step.includes for step in loop.steps),
        "a tail split": schedule.kernel.tail_split,
        "a tail cut": schedule.kernel.tail_cut,
        "K staggering": k_stagger,
        "preloading": schedule.mmad.preload,
        "a resident operand": resident != "none",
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
