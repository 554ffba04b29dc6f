"""aclnnFusedMatmul from C++."""

from pathlib import Path

import numpy as np
import pytest

from catgen.emulator import Executable, program_sources

SOURCE = Path(__file__).with_name("aclnn_program.cpp")


@pytest.fixture(scope="module")
def run():
    with Executable(program_sources([SOURCE])) as program:
        yield lambda mode: program.run_main(["program", mode])


def test_views_with_strides_and_offsets_are_read_and_written(cli, run):
    storage = np.arange(256) % 7 - 3.0

    def places(rows, columns, down, across, offset):
        return offset + down * np.arange(rows)[:, None] + across * np.arange(columns)

    x1, x2 = storage[places(3, 5, 1, 4, 2)], storage[places(5, 4, -9, 2, 100)]
    storage[places(3, 4, 2, 10, 7)] = x1 @ x2 + storage[places(1, 4, 0, 3, 1)] + storage[places(3, 4, 0, 1, 5)]
    status, output = cli("run", SOURCE, "--strict", "--", "once")
    assert status == 0
    np.testing.assert_array_equal(np.array(output.split(), float), storage)
    assert run("repeatable").output == output


def test_each_refusal_has_its_code_and_its_cause(run):
    outcome = run("refusals")
    assert outcome.ok
    for code, cause in [
        (161001, "x1 is null"),
        (161001, "y is null"),
        (161002, "fusedOpType is null"),
        (161002, "fusedOpType is 'a\"\\n'"),
        (161002, "x1 has format FRACTAL_NZ"),
        (161002, "x1 is int32"),
        (561103, "K differs"),
        (161001, "the workspace must have"),
    ]:
        assert f"{code} aclnnFusedMatmul: {cause}" in outcome.output


@pytest.mark.parametrize(
    ("mode", "kind"), [("overrun", "out_of_bounds"), ("unfilled", "uninitialized"), ("twice", "lifetime")]
)
def test_misuse_is_a_finding_at_the_callers_line(run, mode, kind):
    outcome = run(mode)
    (finding,) = outcome.findings
    assert (outcome.status, finding.kind) == (3, kind)
    assert "aclnnFusedMatmul(" in SOURCE.read_text().splitlines()[finding.locations[0].line - 1]


def test_the_operator_is_a_task_of_its_stream(run):
    (finding,) = run("unawaited").findings
    assert (finding.kind, "aclnnFusedMatmul on the default stream writes" in finding.message) == ("race", True)
