"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from catgen.errors import InputError

SpecArgument = Annotated[Path, typer.Argument(metavar="SPEC", help="A .toml, .json or .py spec.", show_default=False)]
CatlassOption = Annotated[
    Path | None,
    typer.Option("--catlass", metavar="CHECKOUT", envvar="CATLASS_HOME", help="A CATLASS checkout, v1.6.0 or later."),
]
ForceOption = Annotated[bool, typer.Option("--force", help="Overwrite files that have been edited.")]


def shape_option(text: str) -> tuple[int, int, int]:
    from catgen.spec import parse_shape

    try:
        return parse_shape(text)
    except ValueError as error:
        raise InputError(f"--shape: {error}") from None
