"""CATGEN_ROWS=500 runs that many."""

import os

import pytest
from row_programs import RandomProgram

import catgen


@pytest.mark.parametrize("seed", range(int(os.environ.get("CATGEN_ROWS", 16))))
def test_a_random_program_agrees_with_numpy(seed):
    program = RandomProgram(seed)
    keys = {"arch": ("ascend950", "atlas_a2")[seed % 2], "kernel": {"cores": (None, 1, 3)[seed % 3]}}
    spec = catgen.Spec(name="random", shape=program.shapes()[0], **keys, **program.fields())
    with catgen.compile(spec) as kernel:
        for m, n in program.shapes():
            arrays = program.arrays(m, n)
            outcome = kernel.run(arrays, padded=m % 2 == 1)
            assert not outcome.findings, "\n".join(map(str, outcome.findings))
            program.assert_agrees(outcome.outputs, arrays, m, n)
