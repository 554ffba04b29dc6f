"""What a command finds around it: its output streams, its tools and its checkout."""

import os
from pathlib import Path

import pytest

import catgen
from catgen.base.files import write_file
from catgen.resources import EXAMPLES

SPEC = EXAMPLES / "matmul_add.toml"


# Written as it is printed, only at the end, and through Rich.
@pytest.mark.parametrize("command", ["schema", "--version", "--help"])
def test_a_closed_pipe_is_not_taken_for_a_wrong_result(process, command):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        done = process(command, stdout=pipe, environment={"PYTHONUNBUFFERED": ""})
    assert (done.returncode, done.stderr) == (2, "error: standard output was closed before everything was written\n")


def test_output_to_a_full_disk(process):
    with Path("/dev/full").open("w") as full:
        done = process("--version", stdout=full)
        assert process("--version", stdout=full, stderr=full).returncode == 2
    assert done.returncode == 2
    assert "standard output" in done.stderr


def test_a_missing_compiler(process, tmp_path):
    done = process("verify", SPEC, environment={"PATH": tmp_path, "CATGEN_CACHE": tmp_path / "cache"})
    assert done.returncode == 2
    assert "needs g++, which is not on PATH" in done.stderr
    assert not [path for path in (tmp_path / "cache").iterdir() if path.name.startswith(("building", "runtime-"))]


@pytest.mark.parametrize("command", ["verify", "profile", "tune", "install", "doctor"])
def test_a_checkout_that_is_too_old(cli, tmp_path, command):
    old = tmp_path / "catlass"
    for name in ("include/catlass/catlass.hpp", "examples/CMakeLists.txt"):
        (old / name).parent.mkdir(parents=True)
        (old / name).touch()
    arguments = {
        "install": [catgen.generate(SPEC, tmp_path / "project")],
        "tune": [SPEC, "--shape", "16x16x16", "-o", tmp_path / "tuned.toml"],
        "doctor": [],
    }
    before = set(tmp_path.rglob("*"))
    status, text = cli(command, *arguments.get(command, [SPEC, "--shape", "16x16x16"]), "--catlass", old)
    assert (status, set(tmp_path.rglob("*"))) == (2, before)
    assert "is too old: generated projects need v1.6.0 or later" in text


def test_a_file_keeps_its_link_and_its_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    write_file(link, "new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, "new", 0o600)


def test_a_pipe_is_written_to_and_not_replaced():
    reader, writer = os.pipe()
    with os.fdopen(reader) as source, os.fdopen(writer, "w"):
        write_file(Path(f"/dev/fd/{writer}"), "text\n")
        assert source.readline() == "text\n"
