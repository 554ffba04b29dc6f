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
    library: Annotated[
        bool, typer.Option("--library", help="Add a two-phase operator library, as `library = true` in the spec does.")
    ] = False,
    force: ForceOption = False,
) -> None:
    """Write a project: kernel header, host sample, CMakeLists.txt, README and the spec."""
    spec = catgen.load(path)
    spec = spec.model_copy(update={"library": True}) if library else spec
    folder = catgen.generate(spec, output or spec.name, force=force)
    print(f"Wrote {spec.name} to {folder}. Check it with: catgen verify {shlex.quote(str(folder))}")
