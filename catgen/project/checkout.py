"""What it takes to put a project into the build.sh flow of a CATLASS checkout."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from catgen.base.errors import InputError, SetupError
from catgen.hardware.arch import ARCHS, Arch
from catgen.project.folder import open_project, project_files
from catgen.project.transaction import Update
from catgen.project.update import MANIFEST, plan_update
from catgen.spec import Spec
from catgen.targets.project import build_command

_LIST_FILE = "CMakeLists.txt"


@dataclass(frozen=True)
class PlannedInstall:
    folder: Path
    files: dict[str, bytes]  # the project's
    updates: tuple[Update, ...]
    build_command: str


def check_places(source: Path, checkout: Path) -> Spec:
    """Refuses what is not a project, or not a checkout. Returns the project's spec."""
    spec = open_project(source)
    if not (checkout / "examples" / _LIST_FILE).is_file():
        raise InputError(f"{checkout} is not a CATLASS checkout: it has no examples/{_LIST_FILE}")
    require_evg(checkout / "include")
    return spec


def plan_install(source: Path, checkout: Path, *, force: bool) -> PlannedInstall:
    """The copy comes before the listing, so that a killed process never leaves a name with no folder."""
    spec, examples = check_places(source, checkout), checkout / "examples"
    arch, target, list_file = ARCHS[spec.arch], examples / spec.name, examples / _LIST_FILE
    if target.exists() and not (target / MANIFEST).exists():
        raise InputError(f"{target} exists and is not a catgen project; give the spec another name")
    listing = list_file.read_bytes()
    if spec.name.encode() in _taken_names(listing):
        raise InputError(
            f'the checkout\'s build uses "{spec.name}" for a library or a target; give the spec another name'
        )
    is_in_place = target.resolve() == source.resolve()
    files, updates = _files(source, examples, is_in_place), []
    if not is_in_place:
        executable = [name for name in files if os.access(source / name, os.X_OK)]
        updates.append(plan_update(target, files, force=force, executable=executable, copy_of=source))
    if (registered := _register(listing, spec.name, arch)) != listing:
        real = list_file.resolve() if list_file.is_symlink() else list_file
        updates.append(Update(real.parent, {real.name: registered}))
    return PlannedInstall(target, files, tuple(updates), build_command(spec.name, arch))


def require_evg(include: Path) -> None:
    """Refuses CATLASS headers from before the epilogue visitor graph."""
    if not (include / "catlass/epilogue/fusion").is_dir():
        raise SetupError(f"the CATLASS in {include} is too old: generated projects need v1.6.0 or later")


def _files(source: Path, examples: Path, is_in_place: bool) -> dict[str, bytes]:
    if source.resolve() in examples.resolve().parents:
        raise InputError(
            f"the checkout lies inside the project {source}; generate the project into a folder of its own"
        )
    return project_files(source, skips_links=is_in_place)


def _taken_names(listing: bytes) -> list[bytes]:
    """A target of such a name would break the build of every other example."""
    commands = re.findall(rb"\b(?:link_libraries|add_custom_target)\(([^)]*)", re.sub(rb"#.*", b"", listing))
    return b" ".join(commands).split()


def _register(listing: bytes, name: str, arch: Arch) -> bytes:
    """The examples' CMakeLists.txt, with the name in its architecture's list and in no other."""
    entry = re.compile(rb"^[ \t]*%b[ \t]*(#.*)?\r?\n" % name.encode(), re.MULTILINE)
    for other in ARCHS.values():
        found = re.search(rb"^set\(%b(\r?\n)(.*?)^\)" % other.example_list.encode(), listing, re.MULTILINE | re.DOTALL)
        if found is None:
            raise InputError(f"the checkout's examples/{_LIST_FILE} has no list {other.example_list}")
        line_end, names = found.groups()
        if other is not arch:
            names = entry.sub(b"", names)
        elif not entry.search(names):
            names += b"    " + name.encode() + line_end
        listing = listing[: found.start(2)] + names + listing[found.end(2) :]
    return listing
