"""The commands, as one parser."""

from collections.abc import Callable
from typing import Annotated

import typer

import catgen
from catgen.cli.doctor import doctor
from catgen.cli.explain import explain
from catgen.cli.generate import generate
from catgen.cli.install import install
from catgen.cli.new import new
from catgen.cli.package import package
from catgen.cli.profile import profile
from catgen.cli.run import RunCommand, run
from catgen.cli.schema import schema
from catgen.cli.sdk import sdk
from catgen.cli.tune import tune
from catgen.cli.verify import verify

COMMANDS: list[Callable[..., None]] = [
    new,
    generate,
    verify,
    explain,
    profile,
    tune,
    install,
    package,
    run,
    sdk,
    schema,
    doctor,
]

app = typer.Typer(
    help=catgen.__doc__,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in COMMANDS:
    app.command(cls=RunCommand if command in (run, profile) else None)(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"catgen {catgen.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version and exit.")] = False,
) -> None:
    pass
