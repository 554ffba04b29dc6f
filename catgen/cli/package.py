"""catgen package"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import catgen
from catgen.cli.options import ForceOption


def package(
    targets: Annotated[
        list[Path], typer.Argument(metavar="SPEC_OR_DIR...", help="Specs, or projects with their edits.")
    ],
    name: Annotated[str, typer.Option(help="The module to import, and the namespace in torch.ops.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="The package's folder; by default, its name.")
    ] = None,
    force: ForceOption = False,
) -> None:
    """Write a PyTorch package that pip installs, with an op for each kernel."""
    folder = catgen.package(targets, name, output or name, force=force)
    path = str(folder) if folder.is_absolute() else f"./{folder}"  # or pip would look for the name in its index
    print(f"Wrote {name} to {folder}. Install it with: pip install {shlex.quote(path)}")
