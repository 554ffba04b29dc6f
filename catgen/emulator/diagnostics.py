"""Turns the compiler's log into an error for the user."""

import re
from pathlib import Path

from catgen.errors import CatgenError, CompileError, KernelError, LinkError
from catgen.findings import Finding, Location
from catgen.resources import HOST_EMULATOR

_ERRORS_SHOWN = 5
_UNKNOWN_NAME = re.compile(
    r"^(.+?):(\d+):\d+: error: no (?:member|type|template) named '(\w+)' in namespace '[\w:]*AscendC[\w:]*'",
    re.MULTILINE,
)


def compile_failure(log: str, directory: Path, advice: str) -> CatgenError:
    """A CompileError, or an `unsupported` finding where the source only uses a real API that is not emulated."""
    first = _UNKNOWN_NAME.search(log)
    if first and first[3] in (HOST_EMULATOR / "ascendc_names.txt").read_text().split():
        message = f"AscendC::{first[3]} is not emulated"
        return KernelError((Finding("unsupported", "error", message, (Location(first[1], int(first[2])),)),))
    if "Failed to materialize symbols" in log:  # the compiler does not say which
        return LinkError(
            "the source does not link: it uses a function or variable that is declared, but defined in none of the "
            "sources given"
        )
    log = re.sub(rf"(?m)^In file included from (input_line|{re.escape(str(directory))}).*\n", "", log)
    log = re.sub(r"catemu_(cube|vect)::(optimized::|\(anonymous namespace\)::)?", "", log)
    # The program is compiled for each core type, so most errors come twice.
    errors: dict[str, str] = {}
    for text in re.split(r"(?m)^(?=.*\berror: )", log)[1:]:
        errors.setdefault(text.partition("\n")[0], text)
    shown = "".join(list(errors.values())[:_ERRORS_SHOWN]) or log
    return CompileError(f"the source does not compile:\n{shown.rstrip()}{advice}")
