"""Changing a folder safely. A manifest records what catgen wrote, so that the user's edits are never lost."""

import hashlib
import json
import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from catgen.base.errors import InputError
from catgen.project.transaction import Content, Update

MANIFEST = "catgen.json"
FORMAT = 1


@dataclass(frozen=True)
class Manifest:
    files: dict[str, str] = field(default_factory=dict)  # the digest of each file as catgen generated it
    copied: dict[str, str] = field(default_factory=dict)  # and as `install` last copied it, edits included
    origin: tuple[str, ...] = ()  # the stamps of the project that those edits came from

    def encode(self) -> bytes:
        lists = {name: value for name, value in vars(self).items() if value or name == "files"}
        return (json.dumps({"format": FORMAT, **lists}, indent=2, sort_keys=True) + "\n").encode()


def plan_update(
    folder: Path,
    files: Mapping[str, Content],
    *,
    force: bool,
    keep: Collection[str] = (),
    executable: Collection[str] = (),
    copy_of: Path | None = None,
) -> Update:
    """Raises InputError if the update would lose an edit. The files in `keep` stay as they are on disk.

    A copy of a project may hold the user's edits and own files. Only a later copy of that very project replaces those.
    Hold the folder `locked` from here until the update is applied.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and a project is a folder")
    try:
        before = read_manifest(folder)
    except InputError:
        if not force:
            raise
        before = Manifest()
    digests = {name: digest_of(content) for name, content in files.items()}
    after, ours, foreign = Manifest(digests), before.files, set()
    if copy_of:
        generated, stamps = read_manifest(copy_of).files, _stamps(copy_of, files)
        after = Manifest(generated, digests, () if digests.items() <= generated.items() else stamps)
        ours = before.copied or before.files
        if set(stamps).isdisjoint(before.origin):
            foreign = {name for name, digest in ours.items() if digest != before.files.get(name)}
    wanted = {**files, MANIFEST: after.encode()}
    try:
        on_disk = {name: _digest_at(folder / name) for name in wanted | ours if os.path.lexists(folder / name)}
        write = {
            name: content
            for name, content in wanted.items()
            if name not in keep and not _holds(folder / name, content, name in executable)
        }
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
    remove = tuple(name for name in ours if name not in files and on_disk.get(name) == ours[name])
    lost = [
        name for name in (*write, *remove) if name != MANIFEST and on_disk.get(name) not in (None, digests.get(name))
    ]
    if not force and (edited := [name for name in lost if on_disk[name] != ours.get(name)]):
        raise InputError(
            f"{folder} holds changes that catgen did not make, in {', '.join(edited)}. Nothing was written; "
            "--force overwrites them"
        )
    if not force and (theirs := [name for name in lost if name in foreign]):
        raise InputError(
            f"{folder} came from another project of that name, with its edits and own files: {', '.join(theirs)}. "
            "Nothing was written; give the spec another name, or --force replaces them"
        )
    return Update(folder, write, remove, frozenset(executable))


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.exists():
        return Manifest()

    def inside(digests: Mapping[str, str]) -> dict[str, str]:
        """A manifest must not lead anyone to read or remove a file outside its folder."""
        root = folder.resolve()
        return {name: digests[name] for name in digests if (folder / name).parent.resolve().is_relative_to(root)}

    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise InputError(f"{folder} has format {stored['format']}, and this catgen knows {FORMAT}: upgrade it")
        origin = tuple(map(str, stored.get("origin", ())))
        return Manifest(inside(stored["files"]), inside(stored.get("copied", {})), origin)
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(f"{path} is damaged. `catgen generate --force` writes the project afresh") from None


def digest_of(content: Content) -> str:
    # Git may change line ends on checkout, which is not an edit.
    data = b"link\0" + bytes(content) if isinstance(content, Path) else content.replace(b"\r\n", b"\n")
    return hashlib.sha256(data).hexdigest()


def _digest_at(path: Path) -> str:
    return digest_of(path.readlink() if path.is_symlink() else path.read_bytes())


def _holds(path: Path, content: Content, executable: bool) -> bool:
    if isinstance(content, Path):
        return path.is_symlink() and path.readlink() == content
    is_same = path.is_file() and digest_of(path.read_bytes()) == digest_of(content)
    return is_same and (not executable or os.access(path, os.X_OK))


def _stamps(project: Path, names: Collection[str]) -> tuple[str, ...]:
    """Tell one project from another: it is the same while any one of its files is untouched, even if it has moved.

    Its path would not do, since a project that is deleted and generated again has lost its edits.
    """
    statuses = ((name, (project / name).lstat()) for name in names)
    return tuple(digest_of(repr((name, status.st_ino, status.st_mtime_ns)).encode())[:16] for name, status in statuses)
