"""catgen sdk"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from catgen.cli.options import ForceOption


def sdk(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder.", show_default=False)],
    force: ForceOption = False,
) -> None:
    """Write a stand-in SDK, with which build.sh and CMake build programs for the emulator."""
    from catgen.sdk.folder import write_sdk

    script = write_sdk(directory, force=force)
    print("Wrote a stand-in SDK, which builds for the emulator and not for an NPU. Use it with:")
    print(f"  source {shlex.quote(str(script))}")
