"""Verifies a project against a CATLASS checkout, and installs it there."""

import platform
import sys
from dataclasses import dataclass
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from catgen.errors import InputError, KernelError
from catgen.files import locked
from catgen.project.checkout import check_places, plan_install
from catgen.project.transaction import apply

if TYPE_CHECKING:
    from catgen.verification import Report


@dataclass(frozen=True)
class Installation:
    folder: Path
    written: tuple[Path, ...]
    removed: tuple[Path, ...]
    build_command: str
    report: "Report | None"  # None if the project was not verified


def install(
    directory: str | PathLike[str],
    checkout: str | PathLike[str],
    *,
    force: bool = False,
    dry_run: bool = False,
    verify: bool = True,
) -> Installation:
    """Copy the project, edits included, to the checkout's examples/, and list it there. It is safe to repeat.

    Where the emulator is there, the project is first verified against that checkout, unless `verify` is false.
    A failure raises KernelError or CompileError, and installs nothing.
    """
    source, root = Path(directory), Path(checkout).expanduser()
    folders = source, root / "examples", root / "examples" / check_places(source, root).name
    report = verified = None
    if verify and not missing_for_emulator():
        with locked(*folders):  # what will be refused is refused before the wait
            verified = plan_install(source, root, force=force).files
        report = _verified(source, root)
    with locked(*folders):
        planned = plan_install(source, root, force=force)
        if verified is not None and planned.files != verified:
            raise InputError(f"{source} changed while it was being verified. Nothing was written; install it again")
        if not dry_run:
            apply(*planned.updates)
    return Installation(
        planned.folder,
        tuple(update.folder / name for update in planned.updates for name in update.write),
        tuple(update.folder / name for update in planned.updates for name in update.remove),
        planned.build_command,
        report,
    )


def missing_for_emulator() -> str:
    """What this machine lacks to verify anything, or nothing."""
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        return "x86-64 Linux"
    from catgen.emulator.tools import find_tool

    packages = {"cppyy_backend": "cppyy", "scipy_openblas32": "scipy-openblas32"}
    missing = [package for module, package in packages.items() if find_spec(module) is None]
    return ", ".join(missing + [tool for tool in ("g++", "nm") if not find_tool(tool)])


def _verified(source: Path, checkout: Path) -> "Report":
    from catgen.verification import verify  # the emulator loads only where it can run

    report = verify(source, catlass=checkout)
    if not report.ok:
        raise KernelError(report.findings)
    return report
