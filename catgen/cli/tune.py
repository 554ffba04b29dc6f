"""catgen tune"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from catgen.base.errors import InputError
from catgen.base.files import create_file
from catgen.cli import options

if TYPE_CHECKING:
    from catgen.tuning import Tuned


def tune(
    spec: options.SpecArgument,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="TUNED.toml", help="The spec to write.")],
    shape: Annotated[
        list[str] | None, typer.Option(metavar="MxNxK", help="May be repeated. Default: the spec's typical shapes.")
    ] = None,
    count: options.CountOption = None,
    chip: options.ChipOption = None,
    cores: options.CoresOption = None,
    candidates: Annotated[int, typer.Option(metavar="N", min=1, help="Simulate the N best estimates.")] = 8,
    variants: Annotated[bool, typer.Option(help="Tune a variant for each shape, or one schedule for all.")] = True,
    jobs: options.JobsOption = None,
    scheduler: options.SchedulerOption = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite the output.")] = False,
    catlass: options.CatlassOption = None,
) -> None:
    """Search tiles and schedules for the least predicted time, verify the winner, and write it as a spec."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    from catgen import tuning
    from catgen.spec import dump

    shapes = [options.shape_option(text) for text in shape or ()]
    options.check_writable("-o", output)
    if output.suffix.lower() != ".toml":
        raise InputError(f"-o: the tuned spec is TOML, so {output} must end in .toml")
    if output.exists() and not force:
        raise InputError(f"-o: {output} exists; --force overwrites it")
    journal, console = output.with_name(f"{output.name}.progress"), Console(stderr=True)
    columns = "{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    try:
        with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task("")

            def show(stage: str, done: int, total: int) -> None:
                bar.update(task, description=stage, completed=done, total=total)
                if not console.is_terminal:
                    print(f"{stage} {done}/{total}", file=sys.stderr)

            result = tuning.tune(
                spec,
                shapes,
                chip=chip,
                cores=cores,
                count=count,
                candidates=candidates,
                variants=variants,
                scheduler=scheduler,
                jobs=jobs,
                journal=journal,
                catlass=catlass,
                progress=show,
            )
    except KeyboardInterrupt:
        print(f"interrupted; the same command goes on from what is in {journal}", file=sys.stderr)
        raise typer.Exit(130) from None
    outcome = _outcome(result)
    create_file(output, "".join(f"# {line}\n" for line in outcome) + dump(result.spec), force=force)
    journal.unlink(missing_ok=True)
    _print_trials(result)
    print(*outcome, f"The winner is verified in the emulator, and written to {output}.", sep="\n")


def _outcome(result: "Tuned") -> list[str]:
    times = zip(result.shapes, result.winner.times_us, result.given.times_us, strict=True)
    return [
        f"Tuned for {result.chip.name} on {result.chip.cores} cube cores: predicted {result.gain:.2f} times as fast.",
        *(
            f"{'x'.join(map(str, shape))}: predicted {after:.2f} us, from {before:.2f} us"
            for shape, after, before in times
        ),
    ]


def _print_trials(result: "Tuned") -> None:
    for shapes, trials in result.rankings.items():
        print(", ".join("x".join(map(str, shape)) for shape in shapes))
        print(f"predicted us  {result.legend}")
        for trial in trials:
            print(f"{trial.score:>12.2f}  {trial.summary}")
        print()
