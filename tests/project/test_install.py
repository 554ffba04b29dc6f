import pytest
from kernel_specs import make_spec

import catgen

LISTING = b"set(EXAMPLE_ATLASA2\r\n    00_a\r\n)\r\n\r\nset(EXAMPLE_ASCEND950\r\n    43_k\r\n)\r\n"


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
