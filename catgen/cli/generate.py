"""catgen generate"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import catgen
from catgen.cli.options import ForceOption, SpecArgument


def generate(
    path: SpecArgument,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="The project's folder; by default, its name.")
    ] = None,
    force: ForceOption = False,
) -> None:
    """Write a project: kernel header, host sample, CMakeLists.txt, README and the spec."""
    spec = catgen.load(path)
    folder = catgen.generate(spec, output or spec.name, force=force)
    print(f"Wrote {spec.name} to {folder}. Check it with: catgen verify {shlex.quote(str(folder))}")
