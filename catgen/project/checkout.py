"""Puts a project into the build.sh flow of a CATLASS checkout."""

import os
import re
import shutil
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from catgen.arch import ARCHS, Arch
from catgen.emit.project import build_command
from catgen.errors import InputError, SetupError
from catgen.project.folder import open_project
from catgen.project.update import MANIFEST, Update, plan_update

_LIST_FILE = "CMakeLists.txt"


@dataclass(frozen=True)
class Installation:
    folder: Path
    written: tuple[Path, ...]
    removed: tuple[Path, ...]
    build_command: str


def install(
    directory: str | PathLike[str], checkout: str | PathLike[str], *, force: bool = False, dry_run: bool = False
) -> Installation:
    """Copy the project, edits included, to the checkout's examples/, and list it there. It is safe to repeat."""
    source, examples = Path(directory), Path(checkout, "examples")
    spec = open_project(source)
    arch, target = ARCHS[spec.arch], examples / spec.name
    if not (examples / _LIST_FILE).is_file():
        raise InputError(f"{checkout} is not a CATLASS checkout: it has no examples/{_LIST_FILE}")
    require_evg(Path(checkout, "include"))
    if target.exists() and not (target / MANIFEST).exists():
        raise InputError(f"{target} exists and is not a catgen project; give the spec another name")

    listing = (examples / _LIST_FILE).read_bytes()
    if spec.name.encode() in _taken_names(listing):
        raise InputError(
            f'the checkout\'s build uses "{spec.name}" for a library or a target; give the spec another name'
        )
    registered = _register(listing, spec.name, arch)
    updates = [Update(examples, {_LIST_FILE: registered} if registered != listing else {}, ())]
    if target.resolve() != source.resolve():
        updates.insert(0, plan_update(target, _files(source, examples), force=force, copy_of=source))
    if not dry_run:
        for update in updates:
            update.apply()
        for name in updates[0].write.keys() - {MANIFEST} if updates[1:] else ():
            if os.access(source / name, os.X_OK):
                shutil.copymode(source / name, target / name)
    return Installation(
        target,
        tuple(update.folder / name for update in updates for name in update.write),
        tuple(update.folder / name for update in updates for name in update.remove),
        build_command(spec.name, arch),
    )


def require_evg(include: Path) -> None:
    """Refuses CATLASS headers from before the epilogue visitor graph."""
    if not (include / "catlass/epilogue/fusion").is_dir():
        raise SetupError(f"the CATLASS in {include} is too old: generated projects need v1.6.0 or later")


def _files(source: Path, examples: Path) -> dict[str, bytes]:
    if source.resolve() in examples.resolve().parents:
        raise InputError(
            f"the checkout lies inside the project {source}; generate the project into a folder of its own"
        )
    names = (path.relative_to(source) for path in sorted(source.rglob("*")) if path.is_file() or path.is_symlink())
    build_folders = {path.parent.relative_to(source) for path in source.rglob("CMakeCache.txt")} - {Path()}
    wanted = [
        name
        for name in names
        if str(name) != MANIFEST
        and not any(part.startswith(".") for part in name.parts)
        and build_folders.isdisjoint(name.parents)
    ]
    if links := [name for name in wanted if not (source / name).is_file()]:
        raise InputError(f"{source / links[0]} is a link to a folder or to nothing; put the files themselves there")
    return {name.as_posix(): (source / name).read_bytes() for name in wanted}


def _taken_names(listing: bytes) -> list[bytes]:
    """A target of such a name would break the build of every other example."""
    commands = re.findall(rb"\b(?:link_libraries|add_custom_target)\(([^)]*)", re.sub(rb"#.*", b"", listing))
    return b" ".join(commands).split()


def _register(listing: bytes, name: str, arch: Arch) -> bytes:
    """The examples' CMakeLists.txt, with the name in its architecture's list and in no other."""
    entry = re.compile(rb"^[ \t]*%b[ \t]*\r?\n" % name.encode(), re.MULTILINE)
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
