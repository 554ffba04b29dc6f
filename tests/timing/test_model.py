"""The replay's mechanisms, on records that are written out by hand."""

from dataclasses import replace

import numpy as np
import pytest

from catgen import InputError
from catgen.emulator.recording import PIPES, RECORD, SPACES, Launch
from catgen.hardware.arch import ASCEND950, ATLAS_A2
from catgen.hardware.chips import MIB, Fitted, chip_named, choose_chip
from catgen.timing.costs import Workload
from catgen.timing.replay import replay

CHIP = replace(chip_named("910B1"), megahertz=1000, hbm_bandwidth=1e12)  # so a cycle is a nanosecond
RATES = Fitted(0, 0, 0, 0, 128, 0, 0, 128, 0, 0, 0, 0, 1, 1)


def mmad(cycles, **fields):
    return {"pipe": PIPES.index("M"), "passes": cycles} | fields


def load(address=0, row_bytes=MIB, **fields):
    return {"pipe": PIPES.index("MTE2"), "address": address, "rows": 1, "row_bytes": row_bytes} | fields


def store(**fields):
    return load(pipe=PIPES.index("FIX"), target=SPACES.index("GM"), **fields)


def run(*instructions, chip=CHIP, **rates):
    records = np.zeros(len(instructions), RECORD)
    for record, fields in zip(records, instructions, strict=True):
        for name, value in fields.items():
            record["waits" if name == "after" else name] = len(value) if name == "after" else value
    awaited = np.array([index for fields in instructions for index in fields.get("after", ())], np.uint32)
    launch = Launch(1, 0, int(records["core"].max()) // 3 + 1, records, awaited, ("op",))
    return replay(Workload(launch, chip), replace(RATES, **rates))


def cycles(*instructions, **options):
    return round(run(*instructions, **options).time_us * 1000)


def test_pipes_overlap_unless_a_flag_orders_them():
    assert cycles(load(), mmad(5000)) == 8192
    assert cycles(load(), mmad(5000, after=[0])) == 13192
    assert cycles(load(), mmad(5000, after=[0]), gm_latency_cycles=300) == 13492
    assert cycles(mmad(5000), mmad(5000)) == 10000


def test_the_unit_flag_overlaps_a_store_with_the_mmads_around_it():
    def tile(streams):
        return mmad(1000, streams=streams), store(after=[0], streams=streams), mmad(1000, after=[1], streams=streams)

    assert (cycles(*tile(0)), cycles(*tile(1))) == (10192, 8192)


def test_cores_share_hbm_and_a_hit_spares_it():
    assert cycles(*(load(block * MIB, core=3 * block) for block in range(16))) == round(16 * MIB / 1000)
    together = run(*(load(core=3 * block) for block in range(16)))
    assert (together.hbm_bytes, round(together.time_us * 1000)) == (MIB, 8192)


def test_l2_forgets_what_was_used_longest_ago():
    def fetched(*addresses):
        return run(*(load(at * MIB) for at in addresses), chip=replace(CHIP, l2_bytes=3 * MIB)).hbm_bytes / MIB

    assert fetched(0, 1, 2, 0, 1, 2) == 3
    assert fetched(0, 1, 2, 3, 0) == 5
    assert fetched(0, 1, 2, 0, 3, 0) == 4


def test_reading_one_address_at_once_costs_more_than_taking_turns():
    def both(first, second):
        return cycles(load(0), load(MIB), load(first, core=3), load(second, core=3), contention_cycles=4)

    assert both(MIB, 0) == 2 * 8192 < both(0, MIB)


@pytest.mark.parametrize(("stride", "extra"), [(1024, 0), (1024 + 128, 384 * 10), (1024 + 2, 510 * 10 + 480 * 16)])
def test_unaligned_rows_cost_more(stride, extra):
    rows = load(rows=512, row_bytes=512, stride=stride)
    assert cycles(rows, row_cycles=1, split_load_cycles=10, ragged_load_cycles=1) == 2048 + 512 + extra


def test_blocks_beyond_the_cores_take_turns():
    blocks = [mmad(1000, core=3 * block) for block in range(5)]
    assert [cycles(*blocks, chip=replace(CHIP, cores_used=cores)) for cores in (5, 2, 1)] == [1000, 3000, 5000]


@pytest.mark.parametrize("name", ["Ascend910B3", "910b3", " ascend_910B3 "])
def test_chips_have_their_usual_spellings(name):
    assert choose_chip(ATLAS_A2, name).cores == 20


@pytest.mark.parametrize(
    ("name", "cores", "message"), [("910B9", None, "unknown chip"), ("910B1", None, "atlas_a2"), (None, 33, "has 32")]
)
def test_a_chip_that_cannot_run_the_kernel_is_refused(name, cores, message):
    with pytest.raises(InputError, match=message):
        choose_chip(ASCEND950, name, cores)
