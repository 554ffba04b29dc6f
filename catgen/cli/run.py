"""catgen run"""

import json
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from catgen.cli.findings import print_findings
from catgen.cli.options import CatlassOption, DefineOption, IncludeOption, check_writable
from catgen.errors import InputError
from catgen.files import write_file
from catgen.findings import has_errors


class RunCommand(TyperCommand):
    """Keeps what follows `--` for the program, where the parser would take it for more sources."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        ctx.meta["program_arguments"] = args[split + 1 :]
        return super().parse_args(ctx, args[:split])


def run(
    context: typer.Context,
    sources: Annotated[
        list[Path],
        typer.Argument(metavar="SOURCE... [-- ARGS]", help=".cpp or .asc files, or an executable of `catgen sdk`."),
    ],
    arch: Annotated[
        str | None, typer.Option(help="ascend950 or atlas_a2. By default the one that the sources name, or ascend950.")
    ] = None,
    include: IncludeOption = None,
    define: DefineOption = None,
    strict: Annotated[bool, typer.Option("--strict", help="Make warnings errors.")] = False,
    hints: Annotated[bool, typer.Option("--hints", help="Also point out code that blocks VF fusion.")] = False,
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the findings to FILE as JSON.")] = None,
    timeout: Annotated[float | None, typer.Option(metavar="SECONDS", min=0.001, help="Limit the run's time.")] = None,
    debug: Annotated[bool, typer.Option("--debug", help="Start the program under gdb.")] = False,
    catlass: CatlassOption = None,
) -> None:
    """Run an Ascend C program on the emulator, under the checker."""
    from catgen.emulator import Executable, program_sources
    from catgen.emulator.native.executable import is_executable
    from catgen.emulator.tools import NOTICE

    check_writable("--report", report, sources)
    if report and report.is_file():  # an earlier run's verdict must not outlive a run that never starts
        write_file(report, json.dumps({"ok": False, "findings": []}) + "\n")
    if debug and (timeout or report):
        raise InputError("--debug takes no --timeout or --report, since you may stop the program anywhere")
    found = None
    if is_executable(sources[0]):
        names_checkout = catlass and catlass != Path(os.environ.get("CATLASS_HOME", ""))
        if sources[1:] or arch or include or define or names_checkout:
            raise InputError(f"{sources[0]} is already built, so it takes no other source, --arch, -I, -D or --catlass")
    else:
        found = program_sources(sources, arch, catlass, include or (), define or ())
    with Executable(found or sources[0], debuggable=debug) as program:
        argv = [sources[0].stem if found else str(sources[0]), *context.meta["program_arguments"]]
        outcome = program.run_main(argv, strict=strict, capture=False, timeout=timeout, hints=hints, debug=debug)
    if not found:
        print(f"catgen: {sources[0].name} is {NOTICE}", file=sys.stderr)
    if outcome.findings:
        from rich.console import Console

        print_findings(Console(stderr=True), outcome.findings)
    if report:
        result = {
            "ok": outcome.ok,
            "status": outcome.status,
            "arch": program.arch.name,
            "headers": found.headers.used_by(program.files).description if found else "those that it was built with",
            "findings": [finding.to_json() for finding in outcome.findings],
        }
        write_file(report, json.dumps(result, indent=2) + "\n")
    raise typer.Exit(1 if has_errors(outcome.findings) else outcome.status)
