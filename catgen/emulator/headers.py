"""Finds CATLASS: the user's checkout, or the makers' wheel with our stand-ins for the layers that it lacks."""

import os
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from catgen.emulator.toolchain import missing_package
from catgen.errors import SetupError
from catgen.resources import TEMPLATES

_WHEEL = "ascend-catlass-dsl"


@dataclass(frozen=True)
class Headers:
    description: str
    include_dirs: tuple[Path, ...]


def catlass_headers(checkout: Path | str | None = None) -> Headers:
    checkout = checkout or os.environ.get("CATLASS_HOME")
    return _from_checkout(Path(checkout).expanduser().resolve()) if checkout else wheel_headers()


def is_checkout(root: Path) -> bool:
    return (root / "include/catlass/catlass.hpp").is_file()


def _from_checkout(root: Path) -> Headers:
    if not is_checkout(root):
        raise SetupError(f"{root} is not a CATLASS checkout: it has no include/catlass/catlass.hpp")
    return Headers(f"the CATLASS checkout at {root}", (root / "include", root / "examples/common"))


def wheel_headers() -> Headers:
    try:
        wheel = metadata.distribution(_WHEEL)
    except metadata.PackageNotFoundError:
        raise missing_package(_WHEEL) from None
    include = Path(str(wheel.locate_file("catlass/include"))).resolve()
    return Headers(f"{_WHEEL} {wheel.version} with catgen's stand-ins", (include, TEMPLATES / "stand_ins"))
