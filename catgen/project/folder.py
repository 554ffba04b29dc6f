"""A project's folder. A manifest records what catgen wrote, so that the user's edits are never lost."""

import hashlib
import json
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from catgen.emit.project import SPEC_FILE, render_project
from catgen.errors import CatgenError, InputError
from catgen.plan import make_plan
from catgen.spec import Spec, as_spec, dump, load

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


def generate(spec: Spec | str | PathLike[str], directory: str | PathLike[str], *, force: bool = False) -> Path:
    """Write a spec's project. A file that the user has edited is overwritten only with `force`."""
    spec, folder = as_spec(spec), Path(directory)
    files = {name: text.encode() for name, text in render_project(make_plan(spec)).items()}
    keep = (SPEC_FILE,) if _holds_spec(folder / SPEC_FILE, spec) else ()
    plan_update(folder, files, force=force, keep=keep).apply()
    return folder


def open_project(directory: str | PathLike[str]) -> Spec:
    """The spec of the project in a folder."""
    folder = Path(directory)
    if not (folder / SPEC_FILE).is_file():
        raise InputError(f"{folder} is not a project: it has no {SPEC_FILE}. `catgen generate` writes one")
    recorded = read_manifest(folder)
    spec = load(folder / SPEC_FILE)
    for name in (f"{spec.name}.hpp", f"{spec.name}.cpp"):
        if not (folder / name).is_file():
            raise InputError(
                f"{folder / name} is missing. `catgen generate {folder / SPEC_FILE} -o {folder}` writes it"
            )
    if _is_stale(folder, spec, recorded):
        raise InputError(
            f"{folder / SPEC_FILE} has changed since the C++ beside it was generated. "
            f"`catgen generate {folder / SPEC_FILE} -o {folder}` brings that up to date"
        )
    return spec


def _is_stale(folder: Path, spec: Spec, recorded: Mapping[str, str]) -> bool:
    """Whether the spec says something new, and nobody has changed the kernel to match."""
    header = f"{spec.name}.hpp"
    spellings = ((folder / SPEC_FILE).read_bytes(), dump(spec).encode())
    is_as_generated = recorded.get(header) == _digest((folder / header).read_bytes())
    return is_as_generated and recorded.get(SPEC_FILE) not in {_digest(text) for text in spellings}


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
    digests = {name: _digest(content) for name, content in files.items()}
    lists = {"files": read_manifest(copy_of), "copied": digests} if copy_of else {"files": digests}
    manifest = (json.dumps({"format": FORMAT, **lists}, indent=2, sort_keys=True) + "\n").encode()
    wanted = {**files, MANIFEST: manifest}
    try:
        on_disk = {
            name: _digest((folder / name).read_bytes()) for name in wanted | recorded if (folder / name).exists()
        }
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
    write = {name: data for name, data in wanted.items() if name not in keep and on_disk.get(name) != _digest(data)}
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


def _digest(content: bytes) -> str:
    # Git may change line ends on checkout, which is not an edit.
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def _holds_spec(path: Path, spec: Spec) -> bool:
    """Whether the file already says the same, perhaps with the user's comments."""
    try:
        return load(path).model_dump_json() == spec.model_dump_json()
    except CatgenError:
        return False
