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
    from catgen.project import open_project

    if dot and shape is not None:
        raise InputError("--shape: the graph that --dot prints is the same for every shape")
    spec = open_project(path) if path.is_dir() else catgen.load(path)
    print(to_dot(spec.program.written) if dot else catgen.explain(spec, None if shape is None else shape_option(shape)))
