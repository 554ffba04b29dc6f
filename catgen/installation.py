"""Verifies a project against a CATLASS checkout, and installs it there."""

import platform
import sys
import tempfile
from dataclasses import dataclass, replace
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from catgen.base.errors import CompileError, InputError, KernelError
from catgen.base.files import locked
from catgen.project.checkout import PlannedInstall, check_places, plan_install
from catgen.project.transaction import Update, apply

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
            verified = plan_install(source, root, force=force)
        report = _verified(source, root, verified)
    with locked(*folders):
        planned = plan_install(source, root, force=force)
        if verified is not None and planned.files != verified.files:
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

    missing = [] if find_spec("cppyy_backend") else ["cppyy"]
    return ", ".join(missing + [tool for tool in ("g++", "nm") if not find_tool(tool)])


def _verified(source: Path, checkout: Path, planned: PlannedInstall) -> "Report":
    """It is the copy that must work, in its place. Findings name the source's files, which the user edits."""
    from catgen.verification import verify  # the emulator loads only where it can run

    with tempfile.TemporaryDirectory(prefix="catgen-install-") as scratch:
        is_in_place = planned.folder.resolve() == source.resolve()
        copy = source.resolve() if is_in_place else _rehearsed(planned, checkout, Path(scratch).resolve())

        def at_source(text: str) -> str:
            return text.replace(str(copy), str(source.resolve()))

        try:
            report = verify(copy, catlass=checkout)
        except CompileError as error:
            raise CompileError(f"as it would lie in {planned.folder}: {at_source(str(error))}") from None
    if not report.ok:
        raise KernelError(
            tuple(
                replace(found, locations=tuple(replace(at, file=at_source(at.file)) for at in found.locations))
                for found in report.findings
            )
        )
    return report


def _rehearsed(planned: PlannedInstall, checkout: Path, root: Path) -> Path:
    """The project's folder in a likeness of the checkout, where all else is a link to the real thing."""
    copy = root / planned.folder.relative_to(checkout)
    copy.parent.mkdir()
    apply(Update(copy, dict(planned.files)))
    for entry in (*checkout.iterdir(), *planned.folder.parent.iterdir()):
        if not (link := root / entry.relative_to(checkout)).exists():
            link.symlink_to(entry.absolute())
    return copy
