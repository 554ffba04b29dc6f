"""Suppressions, and the reports that CI reads."""

import json
import os
import subprocess
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import pytest

from catgen.base.findings import Finding, Location, Verdict
from catgen.emulator import Executable, program_sources
from catgen.reports import write_report
from catgen.suppressions import Suppressions

PROGRAM = """#include "acl/acl.h"
using namespace AscendC;
__global__ __vector__ void idle() {}
__global__ __vector__ void run(GM_ADDR data, char mode) {
    GlobalTensor<float> global;
    global.SetGlobalBuffer((__gm__ float*)data);
    LocalTensor<float> a(TPosition::VECCALC, 0, 8);
    DataCopy(a, global, 8);
    if (mode == 'm') PipeBarrier<PIPE_ALL>();
    Muls(a, a, 2.0f, 8);
    if (mode == 'w') a.GetValue(0);
    PipeBarrier<PIPE_ALL>();
    if (mode == 's') DataCopy(a, global[1024], 8);
}
int main(int, char** argv) {
    void* data;
    aclrtSetDevice(0);
    aclrtMalloc(&data, 32, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemset(data, 32, 0, 32);
    run<<<1, nullptr, nullptr>>>((uint8_t*)data, argv[1][0]);
    aclrtSynchronizeDevice();
}
"""
KNOWN = '[[suppress]]\nkind = "race"\nreason = "Ticket 7"\nat = [{ file = "k*.asc", code = "Muls(a,a,2.0f,8);" }, {file = "*", code = "DataCopy(a, global, 8);"}]\n'  # noqa: E501


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("adoption") / "my földer/k.asc"
    path.parent.mkdir()
    path.write_text(PROGRAM)
    return path


@pytest.fixture
def run(cli, source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("known.toml").write_bytes(b"\xef\xbb\xbf" + KNOWN.replace("\n", "\r\n").encode())
    return lambda mode, *options: cli("run", source, *options, "--", mode)


def test_a_known_finding_passes_and_a_new_one_is_shown(run):
    assert run("racy")[0] == 1
    assert run("racy", "--suppress", "known.toml") == (0, "catgen: 1 known finding is suppressed\n")
    status, output = run("warns", "--suppress", "known.toml", "--strict", "--report", "r.json")
    report = json.loads(Path("r.json").read_text())
    assert (status, "GetValue" in output, report["ok"]) == (1, True, False)
    assert [each["reason"] for each in report["suppressed"]] == ["Ticket 7"]
    assert report["unchecked"] == ["the kernel idle, which never ran"]


def test_an_entry_that_no_longer_matches_is_named_and_fails_a_strict_run(run):
    status, output = run("mended", "--suppress", "known.toml")
    assert (status, "entry 1 no longer matches" in output, "Ticket 7" in output) == (0, True, True)
    assert run("mended", "--suppress", "known.toml", "--strict")[0] == 1


def test_written_entries_are_added_once_and_survive_a_move(run, cli):
    for _ in range(2):
        assert run("warns", "--write-suppressions", "known.toml", "--strict")[0] == 0
    assert [entry["reason"] for entry in tomllib.loads(Path("known.toml").read_text())["suppress"]] == [
        "Ticket 7",
        "Not reviewed yet",
    ]
    Path("k.asc").write_text("\n\n" + PROGRAM.replace("    ", "\t").replace("GetValue(0);", "GetValue(0); // why"))
    assert cli("run", "k.asc", "--suppress", "known.toml", "--strict", "--", "warns")[0] == 0


def test_an_error_that_stops_a_kernel_fails_even_if_it_is_known(run):
    status, output = run("stops", "--write-suppressions", "new.toml")
    assert (status, "error[" in output, "not checked: the rest of run" in output) == (1, False, True)


def test_auto_sync_is_an_option_and_the_report_says_what_rests_on_it(run):
    assert run("warns", "--suppress", "known.toml", "--auto-sync", "off")[0] == 1
    assert run("warns", "--suppress", "known.toml", "--auto-sync", "on", "--strict", "--report", "r.json")[0] == 0
    assert "auto-sync" in json.loads(Path("r.json").read_text())["unchecked"][0]


def test_a_program_that_runs_by_itself_takes_the_file_from_the_environment(run, source):
    with Executable(program_sources([source])) as program:
        for variables, status in (({}, 1), ({"CATGEN_SUPPRESS": "known.toml"}, 0), ({"CATGEN_SUPPRESS": "none"}, 1)):
            done = subprocess.run([program.path, "racy"], env=os.environ | variables, capture_output=True, check=False)
            assert (done.returncode, b"error[race]" in done.stderr) == (status, bool(status))


def test_one_more_finding_on_lines_that_read_alike_is_not_hidden(tmp_path):
    (tmp_path / "k.h").write_text("Copy(a, b);\n" * 3)
    one, two = (Finding("flag", "error", f"id {n} is set", (Location(str(tmp_path / "k.h"), n),)) for n in (1, 3))
    other = Finding("flag", "error", "another fault", one.locations)
    Suppressions(tmp_path / "known.toml", may_be_new=True).extend([one])
    known = Suppressions(tmp_path / "known.toml")
    assert known.apply(Verdict((two, other))).findings == (other,)
    both = known.apply(Verdict((one, two)))
    assert (both.findings, "allows 1 but matches 2" in both.unused[0]) == ((one, two), True)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ('[[suppress]]\nkind = "race"', "entry 1 reason: Field required"),
        ('[[suppress]]\nkind = "race"\nreason = " "', "entry 1 reason"),
        ('[[suppress]]\nkind = "rase"\nreason = "x"', "entry 1 kind"),
        ('name = "a_spec"', "name: Extra inputs"),
        ("int main() {}", "not valid TOML"),
    ],
)
@pytest.mark.parametrize("option", ["--suppress", "--write-suppressions"])
def test_a_bad_file_is_refused_and_kept(run, option, text, says):
    Path("bad.toml").write_text(text)
    status, output = run("racy", option, "bad.toml")
    assert (status, says in output, Path("bad.toml").read_text()) == (2, True, text), output


def test_sarif_and_junit_hold_the_whole_verdict(run, source, tmp_path, monkeypatch):
    monkeypatch.chdir(source.parents[1])
    reports = ("--report", tmp_path / "r.sarif", "--report", tmp_path / "r.xml")
    assert run("warns", "--strict", "--suppress", tmp_path / "known.toml", *reports)[0] == 1
    [sarif] = json.loads((tmp_path / "r.sarif").read_text())["runs"]
    new, known = sarif["results"]
    place = new["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("my%20f%C3%B6lder/k.asc", 11)
    assert (new["level"], new["ruleId"], len(new["relatedLocations"]), new["suppressions"]) == ("error", "race", 1, [])
    assert known["suppressions"] == [{"kind": "external", "justification": "Ticket 7"}]
    assert "idle" in sarif["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]
    suite = ElementTree.parse(tmp_path / "r.xml").find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "skipped")] == ["4", "1", "2"]
    assert suite.find("testcase[failure]").get("name") == "race at k.asc:11"
    assert suite.find("testcase[failure]").get("file") == f"{source.parent.name}/k.asc"


def test_a_source_that_does_not_compile_leaves_a_failing_report(cli, tmp_path):
    (tmp_path / "bad.cpp").write_text("int main() { return missing; }")
    assert cli("run", tmp_path / "bad.cpp", "--report", tmp_path / "r.xml")[0] == 2
    assert "missing" in ElementTree.parse(tmp_path / "r.xml").find(".//failure").text


def test_any_text_stays_text_in_xml(tmp_path):
    write_report(tmp_path / "r.xml", Verdict((Finding("crash", "error", '<a & "b">\x1b\udcff'),)), Path("k.asc"), {})
    assert ElementTree.parse(tmp_path / "r.xml").find(".//failure").get("message") == '<a & "b">\ufffd\ufffd'
