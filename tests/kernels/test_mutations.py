"""A sample of benchmarks/mutations.py: one removal from each of our device headers that has flags."""

import pytest

from benchmarks.mutations import PROBES, findings_after, mutations

SAMPLE = {mutation.header: mutation for mutation in mutations() if not mutation.what.startswith("PipeBarrier")}


@pytest.mark.parametrize("header", SAMPLE)
def test_removing_synchronisation_is_a_race(header):
    assert "race" in findings_after(SAMPLE[header])


def test_every_header_that_synchronises_has_probes():
    assert {mutation.header for mutation in mutations()} == set(PROBES)
