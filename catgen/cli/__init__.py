"""The command line. It parses and prints; each command imports what it needs only when it runs."""

import atexit
import errno
import gc
import io
import os
import sys
from typing import NoReturn

from catgen.base.errors import CatgenError, KernelError
from catgen.cli.early import start_compiler

_OBJECTS_AT_START = 100_000  # what imports make before a compile begins, with hardly any garbage


def main() -> None:
    _spare_collections()
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # looking for them reads every installed package
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")  # or its idle threads spin on the core that compiles
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # a source's line may hold what the locale lacks
    try:
        start_compiler(sys.argv[1:])
        from catgen.cli.app import app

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


def _spare_collections() -> None:
    """Those at the start and at the end are a fifth of a short command's time."""
    usual = gc.get_threshold()

    def resume(*_: object) -> None:
        gc.set_threshold(*usual)
        gc.callbacks.remove(resume)

    if usual[0] < _OBJECTS_AT_START:
        gc.set_threshold(_OBJECTS_AT_START)
        gc.callbacks.append(resume)
    atexit.register(gc.freeze)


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
