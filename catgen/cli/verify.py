"""catgen verify"""

import json
import threading
from concurrent.futures import CancelledError, Future, wait
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from catgen.base.errors import InputError
from catgen.cli.findings import plain_console, print_findings
from catgen.cli.options import CatlassOption, JobsOption, JsonOption, SchedulerOption, shape_option

if TYPE_CHECKING:
    from catgen.verification import Report

_QUIET_SECONDS = 0.3


def verify(
    targets: Annotated[
        list[Path],
        typer.Argument(metavar="SPEC_OR_DIR...", help="Specs, or generated projects with their C++ as it stands."),
    ],
    shape: Annotated[
        list[str] | None,
        typer.Option(metavar="MxNxK", help="Or MxN, or BxSqxSkv; may be repeated. Default: shapes that find bugs."),
    ] = None,
    catlass: CatlassOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Build each kernel, run it under the checker, and compare it with a float64 reference."""
    from catgen import verification
    from catgen.base.executor import open_executor
    from catgen.emulator import close_programs

    shapes = [shape_option(text) for text in shape or ()]
    for target in targets:
        if not target.exists():
            raise InputError(f"{target}: no such file or folder")
    reports = []
    doing = dict.fromkeys(targets, "compiling" if scheduler is None else "on the cluster")
    ended = threading.Event()

    def show(target: Path, case: str) -> None:
        if ended.is_set():  # by Ctrl-C, or by another target's error
            raise CancelledError
        doing[target] = case

    with open_executor(scheduler, jobs) as executor, ExitStack() as on_exit:
        on_exit.push(lambda kind, *_: close_programs() if kind is KeyboardInterrupt else None)
        on_exit.callback(ended.set)
        if scheduler is None:
            sweep = [
                executor.submit(verification.verify, target, shapes, catlass=catlass, progress=partial(show, target))
                for target in targets
            ]
        else:  # a worker has a working directory of its own, and no way to our terminal
            checkout = catlass.resolve() if catlass else None
            sweep = [
                executor.submit(verification.verify, target.resolve(), shapes, catlass=checkout) for target in targets
            ]
        for target, job in zip(targets, sweep, strict=True):
            reports.append(_await(job, target, doing))
            if not as_json:
                _print_report(reports[-1])
    ok = all(report.ok for report in reports)
    if as_json:
        each = [report.to_json() for report in reports]
        findings = [finding for report in each for finding in report["findings"]]
        print(json.dumps({"ok": ok, "findings": findings, "kernels": each}, indent=2))
    raise typer.Exit(0 if ok else 1)


def _await(job: "Future[Report]", target: Path, doing: dict[Path, str]) -> "Report":
    """Shows what takes long. Until then, loading the library that draws would only delay the compiler's start."""
    if not wait([job], _QUIET_SECONDS).done:
        from rich.console import Console
        from rich.text import Text

        with Console(stderr=True).status("") as status:
            while not job.done():
                status.update(Text(f"{target}: {doing[target]}"))
                wait([job], _QUIET_SECONDS)
    return job.result()


def _print_report(report: "Report") -> None:
    from rich.table import Column, Table
    from rich.text import Text

    console = plain_console()
    numbers = (Column(title, justify="right") for title in ("shape", "error / tolerance", "seconds"))
    table = Table("case", *numbers, "result", box=None, pad_edge=False)
    for case in report.cases:
        worst = "" if case.worst is None else f"{case.worst:.3g}"
        result = Text("ok", "green") if case.ok else Text("FAILED", "bold red")
        table.add_row(case.label, "x".join(map(str, case.shape)), worst, f"{case.seconds:.2f}", result)
    console.print(f"{report.name}, compiled against {report.headers}")
    console.print(table)
    print_findings(console, report.findings)
    if report.unchecked:
        console.print(report.unchecked, style="yellow")
    for side in report.untaken:
        console.print(f"never taken, so not verified: {side}", style="yellow")
    verdict = "verified in the emulator" if report.ok else "FAILED"
    if report.stand_ins:
        verdict += (
            f", with catgen's stand-ins for CATLASS's {', '.join(report.stand_ins)}; --catlass runs the real ones"
        )
    console.print(f"{report.name}: {verdict}\n", style="green" if report.ok else "bold red")
