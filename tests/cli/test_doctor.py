import json
import platform
import sys

import pytest


@pytest.fixture
def failed(cli, monkeypatch, tmp_path):
    """What the doctor finds wrong, by the check's name. It looks at an empty cache."""
    monkeypatch.setenv("CATGEN_CACHE", str(tmp_path / "cache"))

    def examine(*arguments):
        status, text = cli("doctor", "--json", *arguments)
        report = json.loads(text)
        assert (status, report["ok"], report["checks"][-1]["status"]) == (2, False, "skipped")
        checks = [check for check in report["checks"] if check["status"] == "failed"]
        assert all(check["help"] for check in checks)
        return {check["name"]: check["detail"] for check in checks}

    return examine


def test_a_sound_install_runs_a_kernel(cli):
    status, text = cli("doctor")
    assert status == 0, text
    assert "matched its reference" in text


def test_another_processor(failed, monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    assert "this is aarch64 Linux" in failed()["platform"]


def test_a_broken_package(failed, monkeypatch):
    monkeypatch.setitem(sys.modules, "jinja2", None)
    assert "jinja2 cannot be imported" in failed()["packages"]


def test_another_version_of_a_pinned_package(failed, monkeypatch):
    monkeypatch.setattr("catgen.doctor.pinned_versions", lambda: {"cppyy": "1.0"})
    assert "catgen needs 1.0" in failed()["packages"]


def test_no_compiler(failed, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert failed() == {"compiler": "not on PATH: g++, nm, addr2line"}


def test_no_clang_leaves_the_rest_in_order(cli, monkeypatch):
    monkeypatch.setenv("CATGEN_CLANG", "/nowhere/clang")
    status, text = cli("doctor")
    assert (status, "has trouble with: clang." in text, "matched its reference" in text) == (2, True, True), text


def test_every_fault_is_listed_at_once(failed, tmp_path):
    (tmp_path / "cache").write_text("a file")
    found = failed("--catlass", tmp_path)
    assert "nothing can be built into" in found["cache"]
    assert "is not a CATLASS checkout" in found["catlass"]
