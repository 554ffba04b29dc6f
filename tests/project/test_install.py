import errno
import os
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from kernel_specs import make_spec

import catgen

LISTING = b"set(EXAMPLE_ATLASA2\r\n    00_a\r\n)\r\n\r\nset(EXAMPLE_ASCEND950\r\n    43_k\r\n)\r\n"


@pytest.fixture(autouse=True)
def no_emulator(monkeypatch):
    """As on a host without cppyy. test_verified_install.py has the emulator."""
    monkeypatch.setitem(sys.modules, "cppyy_backend", None)


@pytest.fixture
def checkout(tmp_path):
    root = tmp_path / "cat lass"
    (root / "include/catlass/epilogue/fusion").mkdir(parents=True)
    (root / "examples/43_k").mkdir(parents=True)
    (root / "examples/CMakeLists.txt").write_bytes(LISTING)
    return root


@pytest.fixture
def project(tmp_path):
    return catgen.generate(make_spec(), tmp_path / "project")


def test_install_copies_and_registers_once(cli, project, checkout):
    (project / "k.hpp").write_text("// edited")
    status, output = cli("install", project, "--catlass", checkout)
    assert status == 0
    assert "Not verified: the emulator needs" in output
    assert "bash scripts/build.sh k -DCATLASS_ARCH=3510" in output
    assert "up to date" in cli("install", project, "--catlass", checkout)[1]
    assert (checkout / "examples/CMakeLists.txt").read_bytes() == LISTING.replace(b"43_k\r\n", b"43_k\r\n    k\r\n")
    assert (checkout / "examples/k/k.hpp").read_text() == "// edited"
    assert (checkout / "examples/k/catgen/main_loop.hpp").is_file()


def test_a_dry_run_changes_nothing(cli, project, checkout):
    status, output = cli("install", project, "--catlass", checkout, "--dry-run")
    assert status == 0
    assert f"Would write {checkout}/examples/CMakeLists.txt" in output
    assert (checkout / "examples/CMakeLists.txt").read_bytes() == LISTING
    assert not (checkout / "examples/k").exists()


def test_a_new_architecture_moves_the_entry(project, checkout):
    catgen.install(project, checkout)
    catgen.install(catgen.generate(make_spec(arch="a2"), project), checkout)
    assert (checkout / "examples/CMakeLists.txt").read_bytes() == LISTING.replace(b"00_a\r\n", b"00_a\r\n    k\r\n")


def test_a_project_generated_in_place_is_only_registered(checkout):
    folder = catgen.generate(make_spec(), checkout / "examples/k")
    assert catgen.install(folder, checkout).written == (checkout / "examples/CMakeLists.txt",)


def test_an_edit_in_the_checkout_is_safe(project, checkout):
    installed = catgen.install(project, checkout).folder / "k.hpp"
    installed.write_text("// tuned on the device")
    with pytest.raises(catgen.InputError, match=r"k\.hpp"):
        catgen.install(project, checkout)
    catgen.install(project, checkout, force=True)
    assert installed.read_text() == (project / "k.hpp").read_text()


def test_wrong_places_are_refused(tmp_path, project, checkout):
    with pytest.raises(catgen.InputError, match="not a catgen project"):
        catgen.install(catgen.generate(make_spec(name="43_k"), tmp_path / "clash"), checkout, force=True)
    with pytest.raises(catgen.InputError, match="not a CATLASS checkout"):
        catgen.install(project, tmp_path)
    with pytest.raises(catgen.InputError, match="not a project"):
        catgen.install(tmp_path, checkout)


def test_a_build_folder_stays_behind(project, checkout):
    (project / "build/CMakeFiles").mkdir(parents=True)
    (project / "build/CMakeCache.txt").touch()
    (project / "build/CMakeFiles/k.o").touch()
    assert not (catgen.install(project, checkout).folder / "build").exists()


def test_generate_keeps_the_edits_and_files_that_install_copied(project, checkout):
    (project / "k.hpp").write_text("// edited")
    (project / "run.sh").touch(0o755)
    installed = catgen.install(project, checkout).folder
    assert (installed / "run.sh").stat().st_mode & 0o100
    with pytest.raises(catgen.InputError, match=r"k\.hpp"):
        catgen.generate(make_spec(), installed)
    (project / "k.hpp").write_text("// edited again")
    catgen.install(project, checkout)
    assert (installed / "k.hpp").read_text() == "// edited again"
    catgen.generate(make_spec(), installed, force=True)
    assert (installed / "run.sh").exists()


def test_a_linked_folder_is_not_silently_left_out(project, checkout):
    (project / "mine").symlink_to(checkout / "include")
    with pytest.raises(catgen.InputError, match="mine is a link"):
        catgen.install(project, checkout)


def test_a_project_whose_spec_has_moved_on_is_refused(project, checkout):
    spec = project / "spec.toml"
    spec.write_text("# only a comment\n" + spec.read_text())
    catgen.install(project, checkout)
    spec.write_text(catgen.dump(make_spec("acc * 2")))
    with pytest.raises(catgen.InputError, match="has changed since"):
        catgen.install(project, checkout)
    catgen.install(catgen.generate(spec, project), checkout)


def test_a_name_that_the_checkout_links_is_refused(checkout, tmp_path):
    listing = b"link_libraries(\n    # k\n    runtime dl\n)\n" + LISTING
    (checkout / "examples/CMakeLists.txt").write_bytes(listing)
    with pytest.raises(catgen.InputError, match='uses "runtime" for a library'):
        catgen.install(catgen.generate(make_spec(name="runtime"), tmp_path / "p"), checkout)
    assert (checkout / "examples/CMakeLists.txt").read_bytes() == listing
    catgen.install(catgen.generate(make_spec(), tmp_path / "p"), checkout)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_installs_at_once_are_all_listed(checkout, tmp_path, monkeypatch):
    projects = [catgen.generate(make_spec(name=f"k{i}"), tmp_path / f"p{i}") for i in range(8)]
    replace = Path.replace
    monkeypatch.setattr(Path, "replace", lambda *paths: (time.sleep(0.02), replace(*paths))[1])
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda project: catgen.install(project, checkout), projects))
    assert {f"k{i}" for i in range(8)} <= set((checkout / "examples/CMakeLists.txt").read_text().split())


@pytest.mark.parametrize("mine", ["k.hpp", "notes.txt"])
@pytest.mark.parametrize("place", ["second", "project"])
def test_another_project_of_the_name_leaves_the_first_ones_work(project, checkout, mine, place):
    (project / mine).write_text("// mine")
    installed = catgen.install(project, checkout).folder
    shutil.rmtree(project)
    second, before = catgen.generate(make_spec("acc * 2"), project.with_name(place)), contents(checkout)
    with pytest.raises(catgen.InputError, match=f"another project.*{mine}"):
        catgen.install(second, checkout)
    assert contents(checkout) == before
    catgen.install(second, checkout, force=True)
    assert b"// mine" not in contents(installed).values()


def test_a_project_that_has_moved_still_replaces_its_own_work(project, checkout):
    (project / "notes.txt").write_text("mine")
    installed = catgen.install(project, checkout).folder
    moved = project.rename(project.with_name("moved"))
    (moved / "notes.txt").unlink()
    assert catgen.install(moved, checkout).removed == (installed / "notes.txt",)


def test_a_project_with_no_edits_gives_way_to_another(project, checkout, tmp_path):
    installed = catgen.install(project, checkout).folder
    catgen.install(catgen.generate(make_spec("acc * 2"), tmp_path / "second"), checkout)
    assert "acc * 2" in (installed / "spec.toml").read_text()


@pytest.mark.parametrize("again", [False, True])
@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)), KeyboardInterrupt()])
def test_a_listing_that_fails_takes_the_copy_back(project, checkout, monkeypatch, again, fault):
    if again:
        catgen.install(project, checkout)
        catgen.generate(make_spec(arch="a2"), project)
    before, replace, faults = contents(checkout), Path.replace, [fault]

    def fail_once(source, target):
        if target == checkout / "examples/CMakeLists.txt" and faults:
            raise faults.pop()
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", fail_once)
    with pytest.raises((catgen.InputError, KeyboardInterrupt)):
        catgen.install(project, checkout)
    assert contents(checkout) == before


def test_the_listing_keeps_its_link_and_its_permissions(project, checkout):
    link = checkout / "examples/CMakeLists.txt"
    real = link.rename(checkout / "list.cmake")
    real.chmod(0o660)
    link.symlink_to(real)
    catgen.install(project, checkout)
    assert (link.is_symlink(), real.stat().st_mode & 0o777, "k" in real.read_text().split()) == (True, 0o660, True)


def test_an_entry_with_a_comment_is_not_listed_twice(project, checkout):
    listing = LISTING.replace(b"43_k\r\n", b"43_k\r\n    k  # mine\r\n")
    (checkout / "examples/CMakeLists.txt").write_bytes(listing)
    catgen.install(project, checkout)
    assert (checkout / "examples/CMakeLists.txt").read_bytes() == listing
