"""catgen install"""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from catgen.base.errors import CompileError, InputError, KernelError
from catgen.cli.options import CatlassOption, ForceOption


def install(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="A generated project.", show_default=False)],
    catlass: CatlassOption = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would change, and change nothing.")] = False,
    force: ForceOption = False,
    no_verify: Annotated[bool, typer.Option("--no-verify", help="Skip the check against the checkout.")] = False,
) -> None:
    """Verify a project against a CATLASS checkout, and put it into its build.sh flow."""
    from catgen import installation

    if catlass is None:
        raise InputError("install needs a checkout: pass --catlass, or set CATLASS_HOME")
    try:
        done = installation.install(directory, catlass, force=force, dry_run=dry_run, verify=not no_verify)
    except (CompileError, KernelError):
        print(f"Nothing was installed: {directory} fails against {catlass}. --no-verify skips this.", file=sys.stderr)
        raise
    if done.report is not None:
        for finding in done.report.findings:
            print(finding)
        if done.report.unchecked:
            print(done.report.unchecked)
        print(f"{done.report.name}: verified in the emulator, against {done.report.headers}")
    elif not no_verify:
        print(f"Not verified: the emulator needs {installation.missing_for_emulator()}.")
    for path in done.written:
        print("Would write" if dry_run else "Wrote", path)
    for path in done.removed:
        print("Would remove" if dry_run else "Removed", path)
    if not done.written and not done.removed:
        print(f"{done.folder} is up to date.")
    print(f"Build it with:\n  cd {shlex.quote(str(catlass))} && {done.build_command}")
