"""Changing a folder safely. A manifest records what catgen wrote, so that the user's edits are never lost."""

import hashlib
import json
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from catgen.errors import InputError

MANIFEST = "catgen.json"
FORMAT = 1


@dataclass(frozen=True)
class Update:
    """What it takes to bring a folder to a set of files."""

    folder: Path
    write: dict[str, bytes]
    remove: tuple[str, ...]

    def apply(self) -> None:
        """Everything is written aside first, so a full disk leaves the folder as it was."""
        if not self.write and not self.remove:
            return
        try:
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            is_new = not self.folder.exists()
            with tempfile.TemporaryDirectory(prefix=".catgen-", dir=self.folder.parent if is_new else self.folder) as d:
                staged = Path(d, "project")
                for name, content in self.write.items():
                    (staged / name).parent.mkdir(parents=True, exist_ok=True)
                    (staged / name).write_bytes(content)
                if is_new:
                    staged.rename(self.folder)
                else:
                    self._move_in(staged)
        except OSError as error:
            raise InputError(f"cannot write {self.folder}: {error.strerror}") from None

    def _move_in(self, staged: Path) -> None:
        for name in self.write:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        for name in self.remove:
            (self.folder / name).unlink()
        for name in self.write:
            (staged / name).replace(self.folder / name)


def plan_update(
    folder: Path, files: Mapping[str, bytes], *, force: bool, keep: tuple[str, ...] = (), copy_of: Path | None = None
) -> Update:
    """Raises InputError if the update would lose an edit. The files in `keep` stay as they are on disk.

    A copy of a project may hold the user's edits and own files. A later copy may replace those; `generate` may not.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and a project is a folder")
    try:
        recorded = read_manifest(folder, copied=copy_of is not None)
    except InputError:
        if not force:
            raise
        recorded = {}
    digests = {name: digest_of(content) for name, content in files.items()}
    lists = {"files": read_manifest(copy_of), "copied": digests} if copy_of else {"files": digests}
    manifest = (json.dumps({"format": FORMAT, **lists}, indent=2, sort_keys=True) + "\n").encode()
    wanted = {**files, MANIFEST: manifest}
    try:
        on_disk = {
            name: digest_of((folder / name).read_bytes()) for name in wanted | recorded if (folder / name).exists()
        }
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
    write = {name: data for name, data in wanted.items() if name not in keep and on_disk.get(name) != digest_of(data)}
    edited = [name for name in write if name in files and name in on_disk and on_disk[name] != recorded.get(name)]
    if edited and not force:
        raise InputError(
            f"{folder} holds changes that catgen did not make, in {', '.join(edited)}. Nothing was written; "
            "--force overwrites them"
        )
    return Update(
        folder, write, tuple(name for name in recorded if name not in files and on_disk.get(name) == recorded[name])
    )


def read_manifest(folder: Path, *, copied: bool = False) -> dict[str, str]:
    """The digest of each file as catgen generated it, or as `install` last copied it."""
    path = folder / MANIFEST
    if not path.exists():
        return {}
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["format"] > FORMAT:
            raise InputError(f"{folder} has format {manifest['format']}, and this catgen knows {FORMAT}: upgrade it")
        digests: dict[str, str] = dict(manifest["copied" if copied and "copied" in manifest else "files"])
        # A manifest must not lead anyone to read or remove a file outside its folder.
        return {
            name: digest for name, digest in digests.items() if folder.resolve() in (folder / name).resolve().parents
        }
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(f"{path} is damaged. `catgen generate --force` writes the project afresh") from None


def digest_of(content: bytes) -> str:
    # Git may change line ends on checkout, which is not an edit.
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
