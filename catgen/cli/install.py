"""catgen install"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import catgen
from catgen.cli.options import CatlassOption, ForceOption
from catgen.errors import InputError


def install(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="A generated project.", show_default=False)],
    catlass: CatlassOption = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would change, and change nothing.")] = False,
    force: ForceOption = False,
) -> None:
    """Put a project into a CATLASS checkout's build.sh flow."""
    if catlass is None:
        raise InputError("install needs a checkout: pass --catlass, or set CATLASS_HOME")
    done = catgen.install(directory, catlass, force=force, dry_run=dry_run)
    for path in done.written:
        print("Would write" if dry_run else "Wrote", path)
    for path in done.removed:
        print("Would remove" if dry_run else "Removed", path)
    if not done.written and not done.removed:
        print(f"{done.folder} is up to date.")
    print(f"Build it with:\n  cd {shlex.quote(str(catlass))} && {done.build_command}")
