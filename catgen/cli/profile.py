"""catgen profile"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from catgen.base.errors import InputError
from catgen.base.files import write_file
from catgen.cli.early import SPEC_SUFFIXES
from catgen.cli.findings import plain_console, print_findings
from catgen.cli.options import (
    CatlassOption,
    ChipOption,
    CoresOption,
    CountOption,
    DefineOption,
    IncludeOption,
    JsonOption,
    check_writable,
    shape_option,
)

if TYPE_CHECKING:
    from catgen.timing import Profile


def profile(
    context: typer.Context,
    targets: Annotated[
        list[Path],
        typer.Argument(metavar="SPEC_OR_DIR | SOURCE... [-- ARGS]", help="A spec, a project, or a program's sources."),
    ],
    shape: Annotated[str | None, typer.Option(metavar="MxNxK", help="Default: the spec's typical shape.")] = None,
    count: CountOption = None,
    group_sizes: Annotated[
        str | None, typer.Option(metavar="N,N,...", help="The rows of each group. Default: even shares of M.")
    ] = None,
    chip: ChipOption = None,
    cores: CoresOption = None,
    as_json: JsonOption = False,
    trace: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a trace for Perfetto, as JSON.")] = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a page with timeline and roofline.")] = None,
    arch: Annotated[str | None, typer.Option(help="For a program, as in `catgen run`.")] = None,
    include: IncludeOption = None,
    define: DefineOption = None,
    skip_data: Annotated[
        bool, typer.Option("--skip-data", help="A program's kernels compute nothing, so what it saves is garbage.")
    ] = False,
    catlass: CatlassOption = None,
) -> None:
    """Predict a kernel's time on a chip, and say what limits it."""
    from catgen import timing
    from catgen.emulator import program_sources
    from catgen.hardware.chips import chip_named
    from catgen.timing.page import render_page
    from catgen.timing.perfetto import trace_json

    files = [(trace, trace_json), (html, render_page)]
    check_writable("--trace", trace, targets)
    check_writable("--html", html, [*targets, trace] if trace else targets)
    arguments = context.meta["program_arguments"]
    if targets[0].is_dir() or targets[0].suffix.lower() in SPEC_SUFFIXES:
        if len(targets) > 1:
            raise InputError("profile takes one spec or project at a time")
        _refuse("a program", {"--arch": arch, "-I": include, "-D": define, "--skip-data": skip_data, "--": arguments})
        extents = None if shape is None else shape_option(shape)
        groups = None if group_sizes is None else _group_sizes(group_sizes)
        result = timing.profile(
            targets[0], extents, chip=chip, cores=cores, count=count, group_sizes=groups, catlass=catlass
        )
    else:
        _refuse("a spec or a project", {"--shape": shape, "--count": count, "--group-sizes": group_sizes})
        arch = arch or (chip and chip_named(chip).arch.name)
        sources = program_sources(targets, arch, catlass, include or (), define or ())
        result = timing.profile_program(sources, arguments, chip=chip, cores=cores, skip_data=skip_data)
    if result.errors:
        _print_errors(result)
    for path, render in files:
        if path:
            write_file(path, render(result))
    if as_json:
        print(json.dumps(result.to_json(), indent=2))
    else:
        _print_profile(result)


def _group_sizes(text: str) -> list[int]:
    parts = text.replace(",", " ").split()
    if not parts or not all(part.isdecimal() and len(part) < 11 for part in parts):
        raise InputError(f"--group-sizes: {text!r:.60} is not a list of whole numbers, such as 100,0,28")
    return list(map(int, parts))


def _refuse(owner: str, options: dict[str, object]) -> None:
    if given := [name for name, value in options.items() if value]:
        raise InputError(f"{', '.join(given)}: only for {owner}")


def _print_errors(result: "Profile") -> None:
    console = plain_console(stderr=True)
    print_findings(console, result.errors)
    console.print("catgen: the run is timed in spite of these errors, and mending them may change its time")


def _print_profile(result: "Profile") -> None:
    from rich.table import Column, Table

    from catgen.timing.summary import COLUMNS

    console, launch = plain_console(), result.longest
    console.print(f"{result.title}, compiled against {result.headers}")
    console.print(f"predicted time: {result.time_us:.2f} us", style="bold")
    if len(result.launches) > 1:
        console.print(f"in {len(result.launches)} launches; the longest, predicted at {launch.time_us:.2f} us, follows")
    numbers = (Column(title, justify="right") for title in ("predicted us", "ratio"))
    table = Table("pipe", *numbers, "", box=None, pad_edge=False)
    for column, use in launch.pipes.items():
        table.add_row(f"{column}_ratio", f"{use.time_us:.2f}", f"{use.ratio:.3f}", COLUMNS[column][1])
    table.add_row("launch", f"{launch.timeline.launch_us:.2f}")
    console.print("", table, "", sep="\n")
    roof = launch.roofline
    console.print(f"roofline: {launch.roofline_share:.0%}; {roof.bound} alone is predicted at {roof.floor_us:.2f} us")
    console.print(f"L2 hits: {launch.l2_hit_rate:.0%}")
    console.print(f"bottleneck: {launch.bottleneck_text}")
    for line in result.advice:
        console.print(f"  - {line}")
