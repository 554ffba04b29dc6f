"""catgen explain"""

from typing import Annotated

import typer

import catgen
from catgen.base.errors import InputError
from catgen.cli.options import SpecArgument, shape_option


def explain(
    path: SpecArgument,
    shape: Annotated[str | None, typer.Option(metavar="MxNxK", help="The shape to count the steps for.")] = None,
    dot: Annotated[bool, typer.Option("--dot", help="Print only the epilogue's graph, for Graphviz.")] = False,
) -> None:
    """Show the graph, the buffer budget, the MMA steps, and why each default was chosen."""
    from catgen.ir.printer import to_dot
    from catgen.project.folder import open_project, unlike_the_plan

    if dot and shape is not None:
        raise InputError("--shape: the graph that --dot prints is the same for every shape")
    spec = open_project(path) if path.is_dir() else catgen.load(path)
    if dot:
        print(to_dot(spec.program.written))
        return
    text = catgen.explain(spec, None if shape is None else shape_option(shape))
    if path.is_dir() and (names := unlike_the_plan(path, spec)):
        more = f" and {len(names) - 1} more" if len(names) > 1 else ""
        print(
            f"note: this is today's plan for the project's spec, and may not hold for its C++. {names[0]}{more} "
            "would now be generated otherwise, after an edit or with another release.\n"
        )
    print(text)
