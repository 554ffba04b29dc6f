import itertools
import os
import shutil
import signal
import subprocess
import sys

import pytest

from catgen.emulator import cache, jit, toolchain
from catgen.hardware.arch import ASCEND950
from catgen.resources import EXAMPLES

SMALL, LARGE = 100, 5_000_000


@pytest.fixture
def root(monkeypatch, tmp_path):
    monkeypatch.setenv("CATGEN_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def fetch(key="key", size=SMALL):
    return cache.cached("thing", key, lambda folder: (folder / "library").write_bytes(b"x" * size)) / "library"


def overwrite_a_byte(path):
    with path.open("r+b") as file:
        file.seek(50)
        file.write(b"?")


DAMAGES = {
    "same size": overwrite_a_byte,
    "cut short": lambda path: os.truncate(path, 10),
    "removed": lambda path: path.unlink(),
    "record garbled": lambda path: path.with_name("catgen-build.json").write_bytes(b"\xff[1"),
    "record removed": lambda path: path.with_name("catgen-build.json").unlink(),
}


@pytest.mark.parametrize("size", [SMALL, LARGE])
@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_build_is_built_again(root, damage, size):
    DAMAGES[damage](fetch(size=size))
    assert fetch(size=size).read_bytes() == b"x" * size


def test_the_doctor_finds_damage_that_the_times_hide(root):
    whole, damaged = fetch("whole"), fetch("damaged", LARGE)
    overwrite_a_byte(damaged)
    os.utime(damaged.with_name("catgen-build.json"), (2**32, 2**32))
    assert cache.remove_damaged() == [damaged.parent]
    assert list(cache.sizes()) == [whole.parent]


def test_a_copied_cache_is_not_built_again(root, monkeypatch, tmp_path):
    fetch(size=LARGE)
    monkeypatch.setenv("CATGEN_CACHE", str(shutil.copytree(root, tmp_path / "copy")))
    assert fetch(size=1).stat().st_size == LARGE


def test_a_build_goes_stale_with_its_sources_its_flags_and_the_machine(monkeypatch, tmp_path):
    (tmp_path / "a.h").write_text("1")
    keys = [cache.digest_of([tmp_path], "-O2"), cache.digest_of([tmp_path], "-O3")]
    (tmp_path / "a.h").write_text("2")
    keys.append(cache.digest_of([tmp_path], "-O2"))
    monkeypatch.setattr(cache, "_machine", lambda: "another")
    keys.append(cache.digest_of([tmp_path], "-O2"))
    assert len(set(keys)) == 4


def test_the_least_recently_used_builds_leave_and_nothing_else(root, monkeypatch):
    monkeypatch.setattr(cache, "LIMIT_BYTES", 35_000)
    for age, key in enumerate("cba"):
        os.utime(fetch(key, 10_000).with_name("catgen-build.json"), (1000 - age, 1000 - age))
    for name in ("thing-of-mine", "building-plans"):
        (root / name).mkdir()
    fetch("a")
    fetch("d", 10_000)
    left = {path.name for path in root.iterdir() if path.is_dir()}
    assert left == {"thing-a", "thing-c", "thing-d", "thing-of-mine", "building-plans"}


def test_what_a_killed_build_leaves_is_cleared_away(root):
    code = (
        "import os; from catgen.emulator.cache import cached; cached('thing', 'key', lambda _: os.kill(os.getpid(), 9))"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=EXAMPLES.parent).returncode == -signal.SIGKILL
    assert list(root.glob("building-*"))
    assert fetch().is_file()
    assert not list(root.glob("building-*"))


RACER = """
import sys, time
from catgen.emulator.cache import cached

def build(folder):
    print("built")
    (folder / "library").write_text("half")
    time.sleep(0.2)
    (folder / "library").write_text("whole")

print("ready", flush=True)
sys.stdin.read()
print((cached("thing", "key", build) / "library").read_text())
"""


def test_eight_processes_on_an_empty_cache_build_once(root):
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": EXAMPLES.parent}
    racers = [subprocess.Popen([sys.executable, "-c", RACER], **options) for _ in range(8)]
    assert [racer.stdout.readline() for racer in racers] == ["ready\n"] * 8
    for racer in racers:
        racer.stdin.close()
    assert sorted(racer.stdout.read() for racer in racers) == ["built\nwhole\n"] + ["whole\n"] * 7
    assert [racer.wait() for racer in racers] == [0] * 8


@pytest.mark.parametrize(("options", "says"), [("ro", "Read-only file system"), ("size=64k", "has only 0 MB free")])
def test_a_cache_that_cannot_be_filled(process, disk, options, says):
    disk.remount(options)
    done = process(
        "verify", EXAMPLES / "matmul_add.toml", wrapper=disk.wrapper, environment={"CATGEN_CACHE": disk.path}
    )
    assert done.returncode == 2
    assert f"cannot build into the cache at {disk.path}" in done.stderr
    assert says in done.stderr
    assert not [name for name in disk.contents() if name.startswith(("building", "runtime-", "header-3510-"))]


def test_a_read_only_cache_serves_what_it_has(process, disk, monkeypatch):
    used = []
    for module in (toolchain, jit):
        monkeypatch.setattr(module, "cached", lambda *build: used.append(cache.cached(*build)) or used[-1])
    jit.prepare(ASCEND950.number)
    for build in used:
        shutil.copytree(build, disk.view / build.name)
    disk.remount("ro")
    done = process("doctor", wrapper=disk.wrapper, environment={"CATGEN_CACHE": disk.path})
    assert done.returncode == 0, done.stdout
    assert "nothing can be added: Read-only file system" in done.stdout


def test_compiled_templates_that_are_damaged_change_nothing(process, root, tmp_path):
    def generated(name):
        done = process("generate", EXAMPLES / "matmul_add.toml", "-o", tmp_path / name)
        assert done.returncode == 0, done.stderr
        return (tmp_path / name / "matmul_add.hpp").read_text()

    first, compiled = generated("first"), list(root.glob("template-*"))
    assert compiled
    for path, length in zip(compiled, itertools.cycle((0, 20, 200))):
        os.truncate(path, length)
    assert generated("second") == first
