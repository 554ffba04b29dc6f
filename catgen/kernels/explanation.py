"""A plan in words."""

from collections.abc import Sequence
from os import PathLike

from catgen.ir.printer import describe, formulas
from catgen.kernels import make_plan
from catgen.spec import Spec, as_spec


def explain(spec: Spec | str | PathLike[str], shape: Sequence[int] | None = None) -> str:
    """Totals are for `shape`, or else for the spec's typical shape."""
    spec = as_spec(spec)
    plan, program, graph = make_plan(spec), spec.program, spec.program.graph
    leaves = plan.signature.given if program.attention else graph.leaves
    sizes = plan.signature.sizes(shape or spec.shape or plan.signature.nearest(plan.example_shape))
    sections = {
        "Tensors": [f"{tensor.name}: {describe(tensor)}" for tensor in (*leaves, *graph.outputs)],
        "Graph": formulas(program.written),
        **plan.explain(sizes),
    }
    heading = f"{spec.name}: a {plan.title} on {plan.cores} cube cores of {spec.arch}"
    return "\n\n".join([heading, *("\n  ".join([title, *lines]) for title, lines in sections.items())])
