"""catgen verify"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from catgen.cli.options import CatlassOption, shape_option
from catgen.errors import InputError

if TYPE_CHECKING:
    from rich.console import Console

    from catgen.verification import Report


def verify(
    targets: Annotated[
        list[Path],
        typer.Argument(metavar="SPEC_OR_DIR...", help="Specs, or generated projects with their C++ as it stands."),
    ],
    shape: Annotated[
        list[str] | None,
        typer.Option(metavar="MxNxK", help="A shape to run; may be repeated. Default: shapes that find bugs."),
    ] = None,
    catlass: CatlassOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object instead of tables.")] = False,
) -> None:
    """Build each kernel, run it under the checker, and compare it with a float64 reference."""
    from catgen.arch import ASCEND950
    from catgen.emulator import catlass_headers, warm_up

    # The compiler loads on another core while the rest is imported. Most specs are for this chip.
    warm_up(ASCEND950, catlass_headers(catlass))

    from rich.console import Console
    from rich.text import Text

    from catgen import verification

    shapes = [shape_option(text) for text in shape or ()]
    for target in targets:
        if not target.exists():
            raise InputError(f"{target}: no such file or folder")
    reports = []
    for target in targets:
        with Console(stderr=True).status(Text(f"{target}: compiling")) as status:

            def show(case: str, target: Path = target) -> None:
                status.update(Text(f"{target}: {case}"))

            reports.append(verification.verify(target, shapes, catlass=catlass, progress=show))
        if not as_json:
            _print_report(Console(highlight=False, markup=False), reports[-1])
    ok = all(report.ok for report in reports)
    if as_json:
        each = [report.to_json() for report in reports]
        findings = [finding for report in each for finding in report["findings"]]
        print(json.dumps({"ok": ok, "findings": findings, "kernels": each}, indent=2))
    raise typer.Exit(0 if ok else 1)


def _print_report(console: "Console", report: "Report") -> None:
    from rich.table import Column, Table
    from rich.text import Text

    from catgen.cli.findings import print_findings

    numbers = (Column(title, justify="right") for title in ("M x N x K", "error / tolerance", "seconds"))
    table = Table("case", *numbers, "result", box=None, pad_edge=False)
    for case in report.cases:
        worst = "" if case.worst is None else f"{case.worst:.3g}"
        result = Text("ok", "green") if case.ok else Text("FAILED", "bold red")
        table.add_row(case.label, "x".join(map(str, case.shape)), worst, f"{case.seconds:.2f}", result)
    console.print(f"{report.name}, compiled against {report.headers}", soft_wrap=True)
    console.print(table)
    print_findings(console, report.findings)
    verdict = "verified in the emulator" if report.ok else "FAILED"
    console.print(f"{report.name}: {verdict}\n", style="green" if report.ok else "bold red")
