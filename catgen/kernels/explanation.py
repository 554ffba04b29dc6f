"""A plan in words."""

from collections.abc import Sequence
from os import PathLike

from catgen.ir.printer import describe, formulas
from catgen.ir.signature import shape_text
from catgen.kernels.variants import Variants
from catgen.spec import Spec, as_spec


def explain(spec: Spec | str | PathLike[str], shape: Sequence[int] | None = None) -> str:
    """Totals are for `shape`, or else for the spec's first typical shape."""
    spec = as_spec(spec)
    variants, signature, program, graph = Variants(spec), spec.signature, spec.program, spec.program.graph
    leaves = signature.given if program.attention else graph.leaves
    extents = shape or spec.schedule.shape or signature.nearest(variants.plans[0].example_shape)
    sizes = signature.sizes(extents, spec.count or 1)
    plan = variants.plans[picked := variants.pick(sizes)]
    choices = [
        f"{number}: made for {shape_text(variants.shapes[number])}, and picked if {served}"
        for number, served in sorted(variants.ranges().items())
    ]
    of_variants = {"Variants": [*choices, f"What follows is variant {picked}, which serves {shape_text(extents)}."]}
    sections = {
        "Tensors": [f"{tensor.name}: {describe(tensor)}" for tensor in (*leaves, *graph.outputs)],
        "Graph": formulas(program.written),
        **(of_variants if len(choices) > 1 else {}),
        **plan.explain(sizes),
    }
    heading = f"{spec.name}: a {plan.title} on {plan.cores} cube cores of {spec.arch}"
    return "\n\n".join([heading, *("\n  ".join([title, *lines]) for title, lines in sections.items())])
