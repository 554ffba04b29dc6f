import os
import subprocess
import sys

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
    assert not list(folder.rglob("rms_norm*.*"))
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


def test_an_isolated_build_finds_the_torch_npu_on_the_installers_pythonpath(tmp_path):
    folder = catgen.package([make_spec()], "ops", tmp_path / "ops")
    for name, text in {"torch": "compiled_with_cxx11_abi = lambda: True", "torch_npu": ""}.items():
        (tmp_path / "site" / name).mkdir(parents=True)
        (tmp_path / "site" / name / "__init__.py").write_text(text)
    build = [sys.executable, "-c", "import hatch_build; print(hatch_build._torch_settings()['TORCH_NPU_DIR'])"]
    as_pip = (
        f"import os, subprocess; os.environ['PYTHONPATH'] = 'its own'; subprocess.run({build}, cwd={str(folder)!r})"
    )
    environment = os.environ | {"ASCEND_HOME_PATH": "cann", "PYTHONPATH": "site"}
    found = subprocess.check_output([sys.executable, "-c", as_pip], env=environment, cwd=tmp_path, text=True)
    assert found == f"{tmp_path / 'site/torch_npu'}\n"
