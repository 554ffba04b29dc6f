"""Writes the folder of a PyTorch package."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from catgen.base.errors import InputError
from catgen.base.files import locked
from catgen.project.folder import open_project, project_files
from catgen.project.transaction import apply
from catgen.project.update import MANIFEST, Manifest, digest_of, plan_update
from catgen.spec import Spec, as_spec
from catgen.targets.package import render_package
from catgen.targets.project import SPEC_FILE, render_project

Target = Spec | str | PathLike[str]


def package(targets: Sequence[Target], name: str, directory: str | PathLike[str], *, force: bool = False) -> Path:
    """Write a project that pip installs, with an op for each spec, spec's file or project's folder.

    A project is taken with its edits. A file that the user has edited is overwritten only with `force`.
    """
    folder, projects = Path(directory), [_project(target) for target in targets]
    if (folder / SPEC_FILE).exists() and (folder / MANIFEST).exists():
        raise InputError(f"{folder} is a kernel's project; give the package a folder of its own")
    files = {path: text.encode() for path, text in render_package(name, [spec for spec, _ in projects]).items()}
    for spec, own in projects:
        files |= {f"{name}/kernels/{spec.name}/{path}": content for path, content in own.items()}
    with locked(folder):
        apply(plan_update(folder, files, force=force))
    return folder


def _project(target: Target) -> tuple[Spec, dict[str, bytes]]:
    if not isinstance(target, Spec) and (folder := Path(target)).is_dir():
        spec, files = open_project(folder), project_files(folder)
    else:
        spec = as_spec(target)
        files = {path: text.encode() for path, text in render_project(spec).items()}
    return spec, files | {MANIFEST: Manifest({path: digest_of(content) for path, content in files.items()}).encode()}
