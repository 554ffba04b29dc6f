"""The command line. It parses and prints; each command imports what it needs only when it runs."""

import atexit
import errno
import gc
import io
import os
import sys
from collections.abc import Callable
from typing import Annotated, NoReturn

import typer

import catgen
from catgen.base.errors import CatgenError, KernelError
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
from catgen.cli.verify import start_compiler_early, verify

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


def main() -> None:
    atexit.register(gc.freeze)  # Python's last collection is a seventh of a short command's time
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # looking for them reads every installed package
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # a source's line may hold what the locale lacks
    try:
        if sys.argv[1:2] == ["verify"]:
            start_compiler_early(sys.argv[2:])
        try:
            app(prog_name="catgen")
        except SystemExit as stop:
            # Typer and Rich answer a closed pipe with status 1, which here would say that a result is wrong.
            if isinstance(stop.__context__, BrokenPipeError):
                raise stop.__context__ from None
            print(end="", flush=True)
            raise
    except KeyboardInterrupt:
        sys.exit(130)
    except CatgenError as error:
        _fail(str(error), 1 if isinstance(error, KernelError) else 2)
    except OSError as error:
        _fail(_describe(error), 2)
    except MemoryError:
        _fail("this machine has run out of memory", 2)


def _describe(error: OSError) -> str:
    cause = error.strerror or str(error)
    if error.filename:
        return f"{error.filename}: {cause}"
    if error.errno == errno.EPIPE:
        return "standard output was closed before everything was written"
    # A user's files are named where they are written, which leaves these two.
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"cannot write to standard output or to the temporary folder (TMPDIR): {cause}"
    return cause


def _fail(message: str, status: int) -> NoReturn:
    for stream, text in ((sys.stdout, ""), (sys.stderr, f"error: {message}\n")):
        try:
            print(text, end="", file=stream, flush=True)
        except OSError:  # Python would try again as it exits, and change the status
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)
