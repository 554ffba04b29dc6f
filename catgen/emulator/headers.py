"""Finds CATLASS: the user's checkout, or the makers' wheel with our stand-ins for the layers that it lacks."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path

from catgen.base.errors import SetupError
from catgen.emulator.tools import missing_package
from catgen.resources import CATLASS_WHEEL, TEMPLATES

_STAND_INS = (TEMPLATES / "stand_ins").resolve()
_STOOD_IN_FOR = {
    "gemm/block/block_mmad.hpp": "BlockMmadTla",
    "epilogue/block/block_epilogue.hpp": "BlockEpilogue",
    "gemm/kernel/basic_matmul_tla_visitor.hpp": "BasicMatmulTlaVisitor",
    "gemm/kernel/basic_matmul_tla_ub_visitor.hpp": "BasicMatmulTlaUbVisitor",
    "gemm/block/block_swizzle.hpp": "GemmIdentityBlockSwizzle",
    "gemm/device/device_gemm.hpp": "DeviceGemm",
}


@dataclass(frozen=True)
class Headers:
    description: str
    include_dirs: tuple[Path, ...]
    stand_ins: tuple[str, ...] = ()  # the classes of CATLASS whose place catgen's code has taken; see `used_by`

    def used_by(self, files: Iterable[str]) -> "Headers":
        """These headers as a program that includes those files meets them."""
        included = set(files)
        names = tuple(name for path, name in _STOOD_IN_FOR.items() if str(_STAND_INS / "catlass" / path) in included)
        description = f"{self.description} with catgen's stand-ins" if names else self.description
        return replace(self, description=description, stand_ins=names)

    def advice(self, files: Iterable[str], errors: str) -> str:
        """A line to add to a compiler's errors, where they may come from what the wheel lacks."""
        names = self.used_by(files).stand_ins
        if names or (_STAND_INS in self.include_dirs and re.search(r"'catlass/.*' file not found", errors)):
            stood_in = f", and catgen's stand-ins for {', '.join(names)} take only what it generates" if names else ""
            return f"\n{self.description} has a part of CATLASS{stood_in}. For all of it, give --catlass a checkout."
        return ""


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
        wheel = metadata.distribution(CATLASS_WHEEL)
    except metadata.PackageNotFoundError:
        raise missing_package(CATLASS_WHEEL) from None
    include = Path(str(wheel.locate_file("catlass/include"))).resolve()
    return Headers(f"{CATLASS_WHEEL} {wheel.version}", (include, _STAND_INS))
