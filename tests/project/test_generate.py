import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from kernel_specs import ROOT, make_spec

import catgen
from catgen.project import open_project

SPEC = make_spec("acc * 2")
EXAMPLES = sorted(path for path in (ROOT / "examples").iterdir() if path.suffix in (".toml", ".py"))


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("folder", sorted((ROOT / "generated").iterdir()), ids=lambda path: path.name)
def test_generated_holds_a_fresh_run_of_its_example(folder, tmp_path):
    """To renew it: for project in generated/*; do catgen generate examples/${project##*/}.toml -o $project; done"""
    fresh = contents(catgen.generate(ROOT / "examples" / f"{folder.name}.toml", tmp_path / "fresh"))
    assert fresh == contents(folder)
    assert not any(b"catemu" in text or b"emulator" in text for text in fresh.values())


def test_generate_loads_neither_cppyy_nor_numpy(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "catgen", "generate", EXAMPLES[0], "-o", tmp_path / "p"]
    imports = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stderr
    assert "jinja2" in imports
    assert "cppyy" not in imports
    assert "numpy" not in imports


def test_a_new_spec_replaces_what_catgen_wrote_and_keeps_the_rest(tmp_path):
    folder = catgen.generate(SPEC, tmp_path / "a b" / "é")
    (folder / "notes.txt").write_text("mine")
    (folder / "README.md").write_bytes((folder / "README.md").read_bytes().replace(b"\n", b"\r\n"))
    other = make_spec(name="other")
    catgen.generate(other, folder)
    assert contents(folder) == contents(catgen.generate(other, tmp_path / "fresh")) | {"notes.txt": b"mine"}


def test_an_edit_is_overwritten_only_by_force(cli, tmp_path):
    spec, folder = ROOT / "examples/matmul_add.toml", tmp_path / "p"
    assert cli("generate", spec, "-o", folder)[0] == 0
    fresh = contents(folder)
    (folder / "matmul_add.hpp").write_text("// mine")
    (folder / "README.md").unlink()
    edited = contents(folder)
    status, output = cli("generate", spec, "-o", folder)
    assert (status, contents(folder)) == (2, edited)
    assert "matmul_add.hpp" in output
    assert "--force" in output
    assert cli("generate", spec, "-o", folder, "--force")[0] == 0
    assert contents(folder) == fresh


def test_a_folder_of_someone_elses_files_is_safe(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(catgen.InputError, match=r"README\.md"):
        catgen.generate(SPEC, tmp_path)
    assert contents(tmp_path) == {"README.md": b"mine"}


def test_a_project_regenerates_from_its_own_edited_spec(tmp_path):
    folder = catgen.generate(SPEC, tmp_path / "p")
    edited = "# 我的注释\n" + (folder / "spec.toml").read_text().replace("acc * 2", "acc * 3")
    (folder / "spec.toml").write_text(edited)
    catgen.generate(folder / "spec.toml", folder)
    assert (folder / "spec.toml").read_text() == edited
    assert "acc * 3" in (folder / "README.md").read_text()
    with pytest.raises(catgen.InputError, match=r"spec\.toml"):
        catgen.generate(SPEC, folder)


@pytest.mark.parametrize("exists", [False, True])
def test_a_full_disk_leaves_nothing_half_written(tmp_path, monkeypatch, exists):
    if exists:
        catgen.generate(make_spec(), tmp_path / "p")
    before, write_bytes = contents(tmp_path), Path.write_bytes

    def fill_up(path, data):
        if path.name == "README.md":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write_bytes(path, data)

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    with pytest.raises(catgen.InputError, match="No space left"):
        catgen.generate(SPEC, tmp_path / "p")
    assert contents(tmp_path) == before
    assert (tmp_path / "p").exists() == exists


def test_a_manifest_cannot_remove_a_file_outside_the_project(tmp_path):
    folder = catgen.generate(SPEC, tmp_path / "p")
    (tmp_path / "README.md").write_bytes((folder / "README.md").read_bytes())
    manifest = json.loads((folder / "catgen.json").read_text())
    manifest["files"]["../README.md"] = manifest["files"]["README.md"]
    (folder / "catgen.json").write_text(json.dumps(manifest))
    catgen.generate(SPEC, folder)
    assert (tmp_path / "README.md").exists()


@pytest.mark.parametrize(("manifest", "message"), [('{"format": 2, "files": {}}', "upgrade"), ("{", "damaged")])
def test_a_manifest_that_cannot_be_read_is_named(tmp_path, manifest, message):
    folder = catgen.generate(SPEC, tmp_path / "p")
    (folder / "catgen.json").write_text(manifest)
    with pytest.raises(catgen.InputError, match=message):
        open_project(folder)
    assert open_project(catgen.generate(SPEC, folder, force=True)) == SPEC


def test_explain_lists_the_choices_the_steps_and_the_buffers(cli):
    status, output = cli("explain", ROOT / "examples/staggered.toml")
    assert status == 0
    for line in ("K staggering on: several cores", "mma L0C += L0A x L0B", f"{2 * 768 * 2048 * 6144:,} useful", "L0B"):
        assert line in output
    assert "digraph" in cli("explain", ROOT / "generated/matmul_add", "--dot")[1]
    assert cli("explain", ROOT / "examples/staggered.toml", "--shape", "1x2")[0] == 2
