"""The host and its streams. Each case of streams.asc runs with its fault, and without."""

from pathlib import Path

import pytest

from catgen.emulator import Executable, program_sources

SOURCE = Path(__file__).with_name("streams.asc")
# The case, the finding for its fault, words of the message, and what the right program prints.
CASES = [
    ("no_wait", "error race", "aclrtMemcpy reads bytes [0, 32) of GM allocation 2", "2"),
    ("wrong_stream", "error race", "twice on stream 1 writes", "2"),
    ("default_stream", "error race", "nothing has waited", "2"),
    ("other_device", "error race", "nothing has waited", "2"),
    ("read_of_input", "error race", "aclrtMemcpy reads", "1"),
    ("overwrite", "error race", "twice on stream 1 reads", ""),
    ("fill", "error race", "aclrtMemset writes bytes [124, 128)", ""),
    ("free", "error lifetime", "aclrtFree frees GM allocation 1", ""),
    ("free_pinned", "error lifetime", "aclrtFreeHost frees host allocation 1", ""),
    ("no_event", "error race", "twice on stream 2 reads", "4"),
    ("early_record", "error race", "nothing orders them", ""),
    ("never_recorded", "error race", "nothing orders them", ""),
    ("through_a_third", "error race", "nothing orders them", ""),
    ("write_after_read", "error race", "aclrtMemsetAsync on stream 2 writes", ""),
    ("interleaved", "error race", "bytes [64, 96)", ""),
    ("atomic", "error race", "accumulates into", ""),
    ("event_wait", "error race", "GM allocation 3", "2"),
    ("poll", "error race", "nothing has waited", "2"),
    ("elapsed", "error race", "aclrtEventElapsedTime", ""),
    ("reset_event", "error deadlock", "an event that nothing has recorded", ""),
    ("timing_event", "error parameter", "without ACL_EVENT_SYNC", ""),
    ("pageable", "error race", "aclrtMemcpyAsync reads", "2"),
    ("pinned_read", "error race", "host code reads byte 16380", "1"),
    ("pinned_write", "error race", "host code writes byte 28", "5"),
    ("pinned_half", "error race", "aclrtMemcpyAsync on stream 2", "11111111"),
    ("pinned_copy", "error race", "of host allocation 1", ""),
    ("pinned_rows", "error race", "host code reads byte 64", "5"),
    ("pinned_to_write", "error race", "host code reads", "16384"),
    ("pinned_to_fwrite", "error race", "host code reads", "16384"),
    ("pinned_to_ofstream", "error race", "host code reads", "1"),
    ("file_to_pinned", "error race", "host code writes byte 28", "64"),
    ("pinned_overrun", "error out_of_bounds", "bytes [4, 16388) of host allocation 1", ""),
    ("pinned_freed", "error lifetime", "which was freed", ""),
    ("never_awaited", "error race", "the program ends", ""),
    ("touch", "error out_of_bounds", "host code touches bytes [12, 13)", "2"),
    ("touch_fresh", "error out_of_bounds", "which is device memory", ""),
    ("file_to_device", "error out_of_bounds", "which is device memory", "64"),
    ("destroyed_stream", "error lifetime", "stream 2, which was destroyed", ""),
    ("destroyed_event", "error lifetime", "an event that was destroyed", ""),
    ("unmade_stream", "error parameter", "no aclrtCreateStream returned", ""),
    ("long_name", "error parameter", "the launch of instance<...> is", ""),
    ("forced", "error race", "nothing has waited", "2"),
    ("other_context", "error parameter", "not in its thread's context", ""),
    ("thread", "error parameter", "no device set", ""),
    ("no_device", "error parameter", "no device set", "0"),
    ("after_reset", "error lifetime", "has been released", "1"),
    ("free_after_reset", "warning lifetime", "released with its device", ""),
    ("second_init", "warning parameter", "a second time", "0"),
    ("sync_address", "warning parameter", "Ascend 950", ""),
    ("direction", "warning parameter", "its addresses say DEVICE_TO_HOST", ""),
    ("batch_mode", "warning deadlock", "80 vector cores at once", ""),
    ("ordered_barriers", "warning deadlock", "80 vector cores at once", ""),
    ("three_barriers", "warning deadlock", "78 vector cores at once", ""),
]


@pytest.fixture(scope="module")
def program():
    with Executable(program_sources([SOURCE], "ascend950")) as compiled:
        yield compiled


@pytest.mark.parametrize(("case", "verdict", "words", "printed"), CASES, ids=[case[0] for case in CASES])
def test_a_fault_is_found_and_its_mend_is_clean(program, monkeypatch, tmp_path, case, verdict, words, printed):
    monkeypatch.chdir(tmp_path)
    Path("acl.json").write_text('{\n  "defaultDevice":{"default_device": "1"}\n}')
    right = program.run_main(["streams", case])
    assert (right.status, right.findings, right.output) == (0, (), printed)
    [finding] = program.run_main(["streams", case, "fault"], strict=False).findings
    assert f"{finding.severity} {finding.kind}" == verdict
    assert words in finding.message
    assert Path(finding.locations[0].file) == SOURCE


@pytest.mark.parametrize(("case", "code"), [("no_device", 107002), ("second_init", 100002), ("sync_address", 207000)])
def test_a_refused_call_returns_the_runtimes_code(program, case, code):
    assert program.run_main(["streams", case, "fault"]).output == str(code)


def test_a_race_names_the_line_of_each_side(program):
    [finding] = program.run_main(["streams", "pinned_read", "fault"]).findings
    lines = [SOURCE.read_text().splitlines()[place.line - 1] for place in finding.locations]
    assert ("pinned[N - 1]" in lines[0], "aclrtMemcpyAsync" in lines[1]) == (True, True)
