"""Writes a spec's project into a folder, and opens it again."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path

from catgen.base.errors import CatgenError, InputError
from catgen.base.files import locked
from catgen.project.transaction import apply
from catgen.project.update import MANIFEST, digest_of, plan_update, read_manifest
from catgen.spec import Spec, as_spec, dump, load
from catgen.targets.project import SPEC_FILE, render_kernel, render_project


def generate(spec: Spec | str | PathLike[str], directory: str | PathLike[str], *, force: bool = False) -> Path:
    """Write a spec's project. A file that the user has edited is overwritten only with `force`."""
    spec, folder = as_spec(spec), Path(directory)
    files = {name: text.encode() for name, text in render_project(spec).items()}
    with locked(folder):
        keep = (SPEC_FILE,) if _holds_spec(folder / SPEC_FILE, spec) else ()
        apply(plan_update(folder, files, force=force, keep=keep))
    return folder


def open_project(directory: str | PathLike[str]) -> Spec:
    """The spec of the project in a folder."""
    folder = Path(directory)
    if not (folder / SPEC_FILE).is_file():
        if kernel := min(folder.glob(f"*/kernels/*/{SPEC_FILE}"), default=None):
            raise InputError(f"{folder} is a package. Give one of its kernels, as in: catgen verify {kernel.parent}")
        raise InputError(f"{folder} is not a project: it has no {SPEC_FILE}. `catgen generate` writes one")
    recorded = read_manifest(folder).files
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


def unlike_the_plan(folder: Path, spec: Spec) -> list[str]:
    """The files of the kernel that `generate` would now write otherwise: edited ones, and those of another release."""

    def stored(name: str) -> str | None:
        return (folder / name).read_text("utf-8-sig", "replace") if (folder / name).is_file() else None

    return [name for name, text in render_kernel(spec).items() if stored(name) != text]


def project_files(source: Path, *, skips_links: bool = False) -> dict[str, bytes]:
    """With the user's own, but for hidden ones and builds."""
    names = (path.relative_to(source) for path in sorted(source.rglob("*")) if path.is_file() or path.is_symlink())
    build_folders = {path.parent.relative_to(source) for path in source.rglob("CMakeCache.txt")} - {Path()}
    wanted = [
        name
        for name in names
        if str(name) != MANIFEST
        and not any(part.startswith(".") for part in name.parts)
        and build_folders.isdisjoint(name.parents)
    ]
    links = [name for name in wanted if not (source / name).is_file()]
    if links and not skips_links:
        raise InputError(f"{source / links[0]} is a link to a folder or to nothing; put the files themselves there")
    return {name.as_posix(): (source / name).read_bytes() for name in wanted if name not in links}


def _is_stale(folder: Path, spec: Spec, recorded: Mapping[str, str]) -> bool:
    """Whether the spec says something new, and nobody has changed the kernel to match."""
    headers = [name for name in recorded if name.endswith(".hpp") and "/" not in name and (folder / name).is_file()]
    spellings = ((folder / SPEC_FILE).read_bytes(), dump(spec).encode())
    is_as_generated = bool(headers) and all(
        recorded[name] == digest_of((folder / name).read_bytes()) for name in headers
    )
    return is_as_generated and recorded.get(SPEC_FILE) not in {digest_of(text) for text in spellings}


def _holds_spec(path: Path, spec: Spec) -> bool:
    """Whether the file already says the same, perhaps with the user's comments."""
    try:
        return load(path).model_dump_json() == spec.model_dump_json()
    except CatgenError:
        return False
