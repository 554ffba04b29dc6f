import pytest
from kernel_specs import ROOT, make_spec

import catgen

HALF = {"dtype": "float16"}


def test_a_project_brings_its_edits_and_a_packages_own_are_kept(cli, tmp_path):
    project, folder = catgen.generate(make_spec(), tmp_path / "k"), tmp_path / "ops"
    with (project / "k.hpp").open("a") as header:
        header.write("// mine\n")
    arguments = "--name", "ops", "-o", folder
    assert cli("package", project, ROOT / "examples/rms_norm.toml", *arguments)[0] == 0
    assert (folder / "ops/kernels/k/k.hpp").read_text().endswith("// mine\n")
    (edited := folder / "ops/kernels/k/k.hpp").write_text("// newer\n")
    status, text = cli("package", project, *arguments)
    assert (status, edited.read_text()) == (2, "// newer\n") and "ops/kernels/k/k.hpp" in text
    assert cli("package", project, *arguments, "--force")[0] == 0
    assert not list(folder.rglob("rms_norm*"))
    assert "catgen verify " + str(folder / "ops/kernels/k") in cli("verify", folder)[1].replace("\n", "")
    assert "is a kernel's project" in cli("package", project, "--name", "ops", "-o", project)[1]


@pytest.mark.parametrize(
    ("name", "specs", "message"),
    [
        ("my-ops", [{}], "Python cannot import"),
        ("json", [{}], "is taken"),
        ("ops", [], "at least one"),
        ("ops", [{}, {"name": "K"}], "two specs"),
        ("ops", [{"name": "01_basic"}], "cannot name an op"),
        ("ops", [{"expr": "acc + self + input", "inputs": dict.fromkeys(("self", "input"), HALF)}], "rename either"),
        ("ops", [{}, {"name": "other", "arch": "a2"}], "a package for each chip"),
    ],
)
def test_what_cannot_be_a_package_is_refused(tmp_path, name, specs, message):
    with pytest.raises(catgen.InputError, match=message):
        catgen.package([make_spec(**fields) for fields in specs], name, tmp_path / "ops")
    assert not (tmp_path / "ops").exists()
