"""Starts the compiler before the command line is parsed, so that it loads on one core while Python does on another."""

import re
from contextlib import suppress
from pathlib import Path

SPEC_SUFFIXES = (".toml", ".json", ".py")
_COMPILING = ("verify", "profile", "tune")
_OTHER_PLANS = ("--catlass", "--scheduler", "--help", "-h")


def start_compiler(arguments: list[str]) -> None:
    """A wrong guess only costs time."""
    if len(arguments) < 2 or arguments[0] not in _COMPILING or any(word.startswith(_OTHER_PLANS) for word in arguments):
        return
    from catgen.emulator import catlass_headers, warm_up
    from catgen.hardware.arch import ASCEND950, arch_named

    with suppress(OSError, ValueError):
        target = Path(next((word for word in arguments[1:] if not word.startswith("-")), ""))
        spec = target / "spec.toml" if target.is_dir() else target
        if spec.suffix.lower() in SPEC_SUFFIXES and spec.is_file():
            with spec.open("rb") as file:
                named = re.search(rb"\barch\W+(\w+)", file.read(4096))
            warm_up(arch_named(named[1].decode()) if named else ASCEND950, catlass_headers(), lines=target.is_dir())
