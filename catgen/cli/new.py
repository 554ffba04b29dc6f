"""catgen new"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from catgen.base.errors import InputError


def new(
    path: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="The spec to write. Without it, the examples are listed.")
    ] = None,
    example: Annotated[
        str | None,
        typer.Option("--from", metavar="EXAMPLE", help="Default: the example with FILE's name, or bias_gelu_tanh."),
    ] = None,
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="The kernel's. Default: FILE's.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite FILE.")] = False,
) -> None:
    """Start a spec from an example, or list the examples."""
    from catgen import starter

    if path:
        path = starter.start_spec(path, example, name, force=force)
        print(f"Wrote {path}. Edit it, then check it with: catgen verify {shlex.quote(str(path))}")
    elif example or name or force:
        raise InputError("name the file to write, as in: catgen new my_kernel --from matmul_add")
    else:
        for stem, source in starter.examples().items():
            print(f"{stem:<18} {starter.summary(source)}")
        print("\nStart from one with: catgen new my_kernel --from EXAMPLE")
