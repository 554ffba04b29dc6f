"""`install` with the emulator. The checkout is made of the default headers."""

import shutil

import pytest
from kernel_specs import make_spec

import catgen
import catgen.verification
from catgen.emulator.headers import wheel_headers
from catgen.resources import TEMPLATES

LISTING = "set(EXAMPLE_ATLASA2\n)\nset(EXAMPLE_ASCEND950\n)\n"


@pytest.fixture
def checkout(tmp_path):
    root = tmp_path / "catlass"
    for include in reversed(wheel_headers().include_dirs):
        shutil.copytree(include, root / "include", dirs_exist_ok=True)
    (root / "device").symlink_to(TEMPLATES / "device")  # where the stand-ins look for it
    (root / "examples").mkdir()
    (root / "examples/CMakeLists.txt").write_text(LISTING)
    return root


@pytest.fixture
def project(tmp_path):
    return catgen.generate(make_spec("acc * 2.5", kernel={"kind": "stream_k"}), tmp_path / "project")


def is_untouched(checkout):
    return [path.read_text() for path in (checkout / "examples").iterdir()] == [LISTING]


def test_a_sound_project_is_verified_against_that_checkout(cli, project, checkout):
    status, text = cli("install", project, "--catlass", checkout)
    assert status == 0, text
    assert "verified in the emulator" in text
    assert f"checkout at {checkout}" in text
    assert (checkout / "examples/k/k.hpp").is_file()


def test_a_wrong_kernel_is_installed_only_unverified(cli, project, checkout):
    header = project / "k.hpp"
    header.write_text(header.read_text().replace("2.5f", "3.5f"))
    status, text = cli("install", project, "--catlass", checkout, "--force")
    assert (status, is_untouched(checkout)) == (1, True)
    assert "mismatch" in text
    assert "--no-verify" in text
    assert cli("install", project, "--catlass", checkout, "--no-verify")[0] == 0
    assert "3.5f" in (checkout / "examples/k/k.hpp").read_text()


def test_a_checkout_that_cannot_compile_it_gets_nothing(project, checkout):
    (checkout / "include/catlass/catlass.hpp").write_text("#error this checkout differs\n")
    with pytest.raises(catgen.CatgenError, match="this checkout differs"):
        catgen.install(project, checkout)
    assert is_untouched(checkout)
    assert catgen.install(project, checkout, verify=False).report is None


def test_an_edit_during_the_check_is_not_installed(project, checkout, monkeypatch):
    class Passed:
        ok = True

    def verify(*_, **__):
        (project / "k.hpp").write_text("// saved meanwhile")
        return Passed

    monkeypatch.setattr(catgen.verification, "verify", verify)
    with pytest.raises(catgen.InputError, match="changed while"):
        catgen.install(project, checkout)
    assert is_untouched(checkout)


@pytest.mark.parametrize("include", ["../shared/x.hpp", ".hidden/x.hpp"])
def test_it_is_the_copy_that_is_verified(project, checkout, include):
    (project / include).parent.mkdir()
    (project / include).write_text("// not a file that is copied\n")
    header = project / "k.hpp"
    header.write_text(f'#include "{include}"\n{header.read_text()}')
    with pytest.raises(catgen.CompileError, match=r"(?s)examples/k.*project/k\.hpp:1.*x\.hpp"):
        catgen.install(project, checkout)
    assert is_untouched(checkout)


def test_the_copy_may_include_files_of_the_checkout(project, checkout):
    (checkout / "examples/shared").mkdir()
    (checkout / "examples/shared/x.hpp").write_text("// the checkout's own\n")
    header = project / "k.hpp"
    header.write_text(f'#include "../shared/x.hpp"\n{header.read_text()}')
    assert catgen.install(project, checkout).report.ok
