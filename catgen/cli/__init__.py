"""The command line. It parses and prints; each command imports what it needs only when it runs."""

import sys
from collections.abc import Callable

import typer

from catgen.cli.explain import explain
from catgen.cli.generate import generate
from catgen.cli.install import install
from catgen.cli.profile import profile
from catgen.cli.run import RunCommand, run
from catgen.cli.sdk import sdk
from catgen.cli.tune import tune
from catgen.cli.verify import verify
from catgen.errors import CatgenError, KernelError

COMMANDS: list[Callable[..., None]] = [
    generate,
    verify,
    install,
    sdk,
    explain,
    tune,
]

app = typer.Typer(
    help="Generate CATLASS kernels for Ascend NPUs from a short spec, and check them on a CPU.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in COMMANDS:
    app.command()(command)
app.command(cls=RunCommand)(run)
app.command(cls=RunCommand)(profile)


def main() -> None:
    try:
        app(prog_name="catgen")
    except (CatgenError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1 if isinstance(error, KernelError) else 2)
