"""Arguments and options that several commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from catgen.base.errors import InputError

_SOURCE_SUFFIXES = (".asc", ".c", ".cc", ".cpp", ".h", ".hpp", ".py", ".toml")

SpecArgument = Annotated[Path, typer.Argument(metavar="SPEC", help="A .toml, .json or .py spec.", show_default=False)]
CatlassOption = Annotated[
    Path | None,
    typer.Option("--catlass", metavar="CHECKOUT", envvar="CATLASS_HOME", help="A CATLASS checkout, v1.6.0 or later."),
]
ChipOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="Such as Ascend910B3. Default: Ascend950PR_9589 or Ascend910B1.")
]
CoresOption = Annotated[int | None, typer.Option(metavar="N", help="Use only N of the chip's cube cores.")]
CountOption = Annotated[int | None, typer.Option(metavar="N", min=1, help="The number of batches or groups.")]
JobsOption = Annotated[int | None, typer.Option("--jobs", "-j", metavar="N", min=1, help="Kernels at a time here.")]
SchedulerOption = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of tables.")]
IncludeOption = Annotated[list[Path] | None, typer.Option("-I", metavar="DIR", help="Search DIR for headers.")]
DefineOption = Annotated[list[str] | None, typer.Option("-D", metavar="X=Y", help="Define a macro.")]
ForceOption = Annotated[bool, typer.Option("--force", help="Overwrite files that have been edited.")]


def shape_option(text: str) -> tuple[int, ...]:
    from catgen.spec import parse_shape

    try:
        return parse_shape(text)
    except ValueError as error:
        raise InputError(f"--shape: {error}") from None


def check_writable(option: str, path: Path | None, taken: Sequence[Path] = ()) -> None:
    """Refuses, before any work, a file that cannot be written or that the command also uses for something else."""
    if path and (path.is_dir() or not path.parent.is_dir()):
        raise InputError(f"{option}: cannot write a file at {path}")
    if path and path.resolve() in map(Path.resolve, taken):
        raise InputError(f"{option}: that would overwrite {path}, which this command also uses")
    if path and taken and path.exists() and path.suffix.lower() in _SOURCE_SUFFIXES:
        raise InputError(f"{option}: that would overwrite the source file {path}")
