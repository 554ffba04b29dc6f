"""catgen run"""

import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from catgen import __version__
from catgen.base.errors import CompileError, InputError
from catgen.base.findings import Verdict
from catgen.cli.findings import print_verdict
from catgen.cli.options import CatlassOption, DefineOption, IncludeOption, check_writable

if TYPE_CHECKING:
    from catgen.emulator.native.passes import AutoSync
    from catgen.suppressions import Suppressions


class Switch(StrEnum):
    on = "on"
    off = "off"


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
    forced: Annotated[
        list[Path] | None, typer.Option("--pre-include", metavar="FILE", help="Include FILE before each source.")
    ] = None,
    tiling: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Give kernels the structs that FILE defines with BEGIN_TILING_DATA_DEF."),
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Make warnings errors.")] = False,
    hints: Annotated[bool, typer.Option("--hints", help="Also point out code that blocks VF fusion.")] = False,
    auto_sync: Annotated[
        Switch | None,
        typer.Option(help="Whether the NPU compiler's auto-sync is on. By default what it adds is a warning."),
    ] = None,
    suppress: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", envvar="CATGEN_SUPPRESS", help="Findings that are known, each with its reason."),
    ] = None,
    write_suppressions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Add this run's findings to FILE, and suppress them.")
    ] = None,
    report: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Write the findings to FILE: .sarif, .xml for JUnit, or else JSON."),
    ] = None,
    timeout: Annotated[float | None, typer.Option(metavar="SECONDS", min=0.001, help="Limit the run's time.")] = None,
    debug: Annotated[bool, typer.Option("--debug", help="Start the program under gdb.")] = False,
    catlass: CatlassOption = None,
) -> None:
    """Run an Ascend C program on the emulator, under the checker."""
    from catgen.emulator import Executable, program_sources
    from catgen.emulator.native.executable import is_executable
    from catgen.emulator.tools import NOTICE

    reports, known_files = report or [], [*(suppress or ()), *filter(None, [write_suppressions])]
    for path in reports:
        check_writable("--report", path, [*sources, *known_files])
    # An earlier run's verdict must not outlive a run that never ends.
    _write_reports([path for path in reports if path.is_file()], _not_run("the run did not end"), sources[0], {})
    if debug and (timeout or reports):
        raise InputError("--debug takes no --timeout or --report, since you may stop the program anywhere")
    check_writable("--write-suppressions", write_suppressions)
    known = {path.resolve(): _read_suppressions(path, write_suppressions) for path in known_files}
    if write_suppressions and write_suppressions.resolve() in map(Path.resolve, sources):
        raise InputError(f"--write-suppressions: that would change the source file {write_suppressions}")
    found = None
    if is_executable(sources[0]):
        names_checkout = catlass and catlass != Path(os.environ.get("CATLASS_HOME", ""))
        if sources[1:] or arch or include or define or forced or tiling or names_checkout:
            raise InputError(f"{sources[0]} is already built, so it takes no other source, --arch, -I, -D or the like")
    else:
        found = program_sources(
            sources, arch, catlass, include or (), define or (), forced=forced or (), tiling=tiling or ()
        )
    try:
        with Executable(found or sources[0], debuggable=debug) as program:
            argv = [sources[0].stem if found else str(sources[0]), *context.meta["program_arguments"]]
            setting: AutoSync = None if auto_sync is None else "on" if auto_sync is Switch.on else "off"
            outcome = program.run_main(
                argv, strict=False, capture=False, timeout=timeout, hints=hints, auto_sync=setting, debug=debug
            )
    except CompileError as error:
        _write_reports(reports, _not_run(str(error)), sources[0], {})
        raise
    if not found:
        print(f"catgen: {sources[0].name} is {NOTICE}", file=sys.stderr)

    verdict = Verdict(outcome.findings, outcome.status, outcome.unchecked, outcome.is_cut_short)
    written = known.pop(write_suppressions.resolve()) if write_suppressions else None
    for suppressions in known.values():
        verdict = suppressions.apply(verdict)
    if written:
        count = written.extend(verdict.findings)
        print(f"catgen: {written.path} has {count} new {'entry' if count == 1 else 'entries'}", file=sys.stderr)
        verdict = written.apply(verdict)
    verdict = verdict.strictly() if strict else verdict
    if verdict.findings or verdict.suppressed or verdict.unused:
        print_verdict(verdict)
    if reports:
        headers = found.headers.used_by(program.files).description if found else "those that it was built with"
        _write_reports(reports, verdict, sources[0], {"arch": program.arch.name, "headers": headers})
    raise typer.Exit(verdict.exit_status)


def _not_run(cause: str) -> Verdict:
    return Verdict(status=2, unchecked=(f"the whole program, since {cause}",), is_cut_short=True)


def _read_suppressions(path: Path, written: Path | None) -> "Suppressions":
    from catgen.suppressions import Suppressions  # pydantic takes longer to load than a small program to run

    return Suppressions(path, may_be_new=written is not None and path.resolve() == written.resolve())


def _write_reports(paths: list[Path], verdict: Verdict, program: Path, facts: dict[str, str]) -> None:
    for path in paths:
        from catgen.reports import write_report

        write_report(path, verdict, program, facts | {"version": __version__})
