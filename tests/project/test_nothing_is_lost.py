"""`generate`, `new`, `sdk` and `tune -o`, beside each other and beside the user."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from kernel_specs import ROOT, make_spec

import catgen
import catgen.cli.tune
import catgen.tuning
from catgen.project.update import digest_of
from catgen.sdk.folder import write_sdk
from catgen.starter import start_spec

SPEC = ROOT / "examples/matmul_add.toml"


@pytest.fixture
def slow_disk(monkeypatch):
    write_bytes = Path.write_bytes
    monkeypatch.setattr(Path, "write_bytes", lambda *given: (time.sleep(0.01), write_bytes(*given))[1])


def test_generates_at_once_leave_one_whole_project(tmp_path, slow_disk):
    folder = tmp_path / "p"
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda i: catgen.generate(make_spec(name=f"k{i}"), folder), range(4)))
    found = {str(path.relative_to(folder)): digest_of(path.read_bytes()) for path in folder.rglob("*.*")}
    del found["catgen.json"]
    assert found == json.loads((folder / "catgen.json").read_text())["files"]


def test_generate_keeps_permissions_and_a_link_to_nothing(tmp_path):
    folder = catgen.generate(make_spec(), tmp_path / "p")
    (folder / "k.hpp").chmod(0o600)
    catgen.generate(make_spec("acc * 2"), folder)
    assert (folder / "k.hpp").stat().st_mode & 0o777 == 0o600
    (folder / "README.md").unlink()
    (folder / "README.md").symlink_to("../not mounted/README.md")
    with pytest.raises(catgen.InputError, match="README"):
        catgen.generate(make_spec(), folder)


def test_of_several_new_at_once_one_wins(tmp_path, slow_disk):
    with ThreadPoolExecutor(4) as pool:
        jobs = [pool.submit(start_spec, tmp_path / "k.toml", name=f"k{i}") for i in range(4)]
    winners = [f"k{i}" for i, job in enumerate(jobs) if not job.exception()]
    assert winners == [catgen.load(tmp_path / "k.toml").name]


@pytest.mark.parametrize("put", [Path.touch, lambda path: path.symlink_to(ROOT)], ids=["file", "link"])
def test_sdk_keeps_what_the_user_put_in_the_place_of_a_link(tmp_path, put):
    link = write_sdk(tmp_path / "sdk").parent / "catlass/include"
    target = link.readlink()
    write_sdk(tmp_path / "sdk")
    link.unlink()
    put(link)
    with pytest.raises(catgen.InputError, match="catlass/include"):
        write_sdk(tmp_path / "sdk")
    write_sdk(tmp_path / "sdk", force=True)
    assert link.readlink() == target


def test_tune_keeps_an_output_that_came_while_it_searched(cli, tmp_path, monkeypatch):
    output = tmp_path / "tuned.toml"

    def search(*_, **__):
        output.write_text("mine")
        return SimpleNamespace(spec=make_spec(), trials=())

    monkeypatch.setattr(catgen.tuning, "tune", search)
    monkeypatch.setattr(catgen.cli.tune, "_outcome", lambda result: [])
    status, text = cli("tune", SPEC, "-o", output)
    assert (status, output.read_text()) == (2, "mine")
    assert "--force" in text


def test_tune_keeps_a_file_that_has_its_journals_name(cli, tmp_path):
    notes = tmp_path / "tuned.toml.progress"
    notes.write_text("my notes")
    status, text = cli("tune", SPEC, "--shape", "16x16x16", "--candidates", 1, "-o", tmp_path / "tuned.toml")
    assert (status, notes.read_text()) == (2, "my notes")
    assert notes.name in text
