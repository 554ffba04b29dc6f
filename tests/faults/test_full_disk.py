"""Every command that writes, on a disk with no room: status 2, the cause, and the disk as it was."""

import resource
import shutil

import pytest

import catgen
from catgen.resources import EXAMPLES

SPEC = EXAMPLES / "matmul_add.toml"
FULL = "No space left on device"


@pytest.fixture
def refused(process, disk):
    def run(*arguments, room=0, **options):
        before = disk.contents()
        disk.leave(room)
        done = process(*arguments, wrapper=disk.wrapper, **options)
        assert done.returncode == 2, done.stderr
        assert FULL in done.stderr
        assert disk.contents() == before
        return done.stderr

    return run


def test_new(refused, disk):
    (disk.view / "k.toml").write_text("an earlier spec")
    assert "k.toml" in refused("new", disk.path / "k.toml", "--force")


def test_generate(refused, disk):
    assert "project" in refused("generate", SPEC, "-o", disk.path / "project", room=16)


def test_generate_over_a_project(refused, disk, tmp_path):
    shutil.copytree(catgen.generate(EXAMPLES / "moe_w8a8.toml", tmp_path / "earlier"), disk.view / "project")
    assert "project" in refused("generate", SPEC, "-o", disk.path / "project", room=8)


def test_install(refused, process, disk, tmp_path):
    command = "install", catgen.generate(SPEC, tmp_path / "project"), "--catlass", disk.path, "--no-verify"
    (disk.view / "include/catlass/epilogue/fusion").mkdir(parents=True)
    (disk.view / "examples").mkdir()
    path = disk.view / "examples/CMakeLists.txt"
    listing = "set(EXAMPLE_ATLASA2\n)\nset(EXAMPLE_ASCEND950\n)\n" + "# more\n" * 200_000
    path.write_text(listing)
    assert "examples" in refused(*command, room=8)
    assert "examples" in refused(*command, room=1000)  # for the project, and not for the list
    disk.leave(2000)
    assert (process(*command, wrapper=disk.wrapper).returncode, "matmul_add" in path.read_text()) == (0, True)


def test_sdk(refused, disk):
    assert "sdk" in refused("sdk", disk.path / "sdk", room=16)


def test_a_profile_page(refused, disk):
    (disk.view / "page.html").write_text("an earlier page")
    assert "page.html" in refused("profile", SPEC, "--shape", "64x64x64", "--html", disk.path / "page.html", room=4)


def test_a_report(refused, disk, tmp_path):
    (tmp_path / "empty.cpp").write_text("int main() { return 0; }")
    assert "report.json" in refused("run", tmp_path / "empty.cpp", "--report", disk.path / "report.json")


def test_tune_goes_on_from_its_journal_once_there_is_room(process, disk):
    command = "tune", SPEC, "--shape", "16x16x16", "--candidates", "1", "-o", disk.path / "tuned.toml"
    for room, name in ((0, "tuned.toml.progress"), (4, "tuned.toml")):
        disk.leave(room)
        done = process(*command, wrapper=disk.wrapper)
        assert done.returncode == 2
        assert f"{name}: {FULL}" in done.stderr
        assert set(disk.contents()) == {"mine.txt", "tuned.toml.progress"}
    disk.leave(4)
    done = process(*command, wrapper=disk.wrapper)
    assert (done.returncode, set(disk.contents())) == (0, {"mine.txt", "tuned.toml"})
    assert "simulating 0/" not in done.stderr


def test_the_temporary_folder(refused, disk):
    text = refused("verify", SPEC, "--shape", "16x16x16", room=400, environment={"TMPDIR": disk.path})
    assert "TMPDIR" in text or str(disk.path) in text


def test_a_limit_on_file_size(process, tmp_path):
    (tmp_path / "k.toml").write_text("an earlier spec")
    done = process(
        "new",
        tmp_path / "k.toml",
        "--force",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)),
        environment={"PYTHONDONTWRITEBYTECODE": 1},
    )
    assert (done.returncode, done.stderr) == (2, f"error: cannot write {tmp_path / 'k.toml'}: File too large\n")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["an earlier spec"]
