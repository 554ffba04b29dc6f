"""A plan in words: what it chose and why, its MMA steps, and its buffers."""

from os import PathLike

from catgen.explain_epilogue import describe_epilogue
from catgen.plan import Plan, make_plan
from catgen.plan.epilogue import EpiloguePlan
from catgen.plan.steps import Extent, Step
from catgen.plan.workspace import resident_tiles
from catgen.spec import Spec, as_spec

_EXAMPLE_SHAPE = (1024, 1024, 1024)


def explain(spec: Spec | str | PathLike[str], shape: tuple[int, int, int] | None = None) -> str:
    """The steps' totals are for `shape`, or else for the spec's typical shape."""
    spec = as_spec(spec)
    plan = make_plan(spec)
    problem = Extent(*(shape or spec.shape or _EXAMPLE_SHAPE))
    sections = {
        "Choices": [f"{choice}: {why}" for choice, why in plan.notes],
        f"Main loop, with totals for one {problem} matmul": [
            line for step in plan.main_loop.steps for line in (str(step), f"    {_totals(step, problem)}")
        ],
        "Buffers of a cube core": [
            f"{buffer.name:<4} {buffer.used:>7} of {buffer.capacity:>7} bytes  {buffer.holds}"
            for buffer in plan.buffers
        ],
        "Workspace in GM": [_workspace(plan)],
    }
    if spec.kernel.kind == "matmul_api":  # the main loop and its buffers are the API's own
        sections = {"Choices": sections["Choices"]}
    parts = [f"{spec.name}: a {spec.kernel.kind} matmul on {plan.cores} cube cores of {spec.arch}"]
    parts += ["\n  ".join([title, *lines]) for title, lines in sections.items()]
    if isinstance(plan.epilogue, EpiloguePlan):
        parts.append(describe_epilogue(plan.epilogue).rstrip())
    return "\n\n".join(parts)


def _totals(step: Step, problem: Extent) -> str:
    work = step.work(problem)
    totals = [f"{work.calls:,} times", f"reads {work.bytes_read:,} bytes", f"writes {work.bytes_written:,}"]
    if work.useful_flops:
        totals.append(f"{work.useful_flops:,} useful flops of {work.padded_flops:,} padded")
    return ", ".join(totals)


def _workspace(plan: Plan) -> str:
    if not isinstance(plan.epilogue, EpiloguePlan) or plan.ub_workspace:
        return "none for the accumulator"
    size, kernel = plan.spec.accumulator.size, plan.spec.kernel
    if plan.upstream:
        return f"M x N x {size} bytes; kernel.workspace_stages bounds it"
    tiles = resident_tiles(plan)
    bound = f"at most {tiles} tiles, {tiles * plan.l1_tile.m * plan.l1_tile.n * size:,} bytes"
    return f"{bound}, and {kernel.splits} more tiles for each of the output's" if kernel.splits else bound
