"""The replay's mechanisms, on records that are written out by hand."""

from dataclasses import fields, replace

import numpy as np
import pytest

from catgen import InputError
from catgen.emulator.recording import PIPES, RECORD, SPACES, Launch, Trait
from catgen.hardware.arch import ASCEND950, ATLAS_A2
from catgen.hardware.chips import MIB, Fitted, chip_named, choose_chip
from catgen.timing.costs import Workload
from catgen.timing.replay import replay

CHIP = replace(chip_named("910B1"), megahertz=1000, hbm_bandwidth=1e12)  # so a cycle is a nanosecond
CHIP_950 = replace(chip_named("950"), megahertz=1000)
MMAD = CHIP.published.mmad_latency
FREE = Fitted(*[0] * len(fields(Fitted)))
RATES = replace(FREE, l2_read_rate=128, write_rate=128, hbm_efficiency=1, l2_efficiency=1)


def mmad(cycles, **given):
    return {"pipe": PIPES.index("M"), "passes": cycles} | given


def load(address=0, row_bytes=MIB, **given):
    return {"pipe": PIPES.index("MTE2"), "address": address, "rows": 1, "row_bytes": row_bytes} | given


def store(**given):
    return load(pipe=PIPES.index("FIX"), target=SPACES.index("GM"), **given)


def run(*instructions, chip=CHIP, names=("op",), **rates):
    records = np.zeros(len(instructions), RECORD)
    records["calls"] = 1
    for record, given in zip(records, instructions, strict=True):
        for name, value in given.items():
            record["waits" if name == "after" else name] = len(value) if name == "after" else value
    awaited = np.array([index for given in instructions for index in given.get("after", ())], np.uint32)
    launch = Launch(1, 0, int(records["core"].max()) // 3 + 1, records, awaited, names)
    return replay(Workload(launch, chip), replace(RATES, **rates))


def cycles(*instructions, **options):
    return round(run(*instructions, **options).time_us * 1000)


def test_pipes_overlap_unless_a_flag_orders_them():
    assert cycles(load(), mmad(5000)) == 8192
    assert cycles(load(), mmad(5000, after=[0])) == 13192 + MMAD
    assert cycles(load(), mmad(5000, after=[0]), gm_latency_cycles=300) == 13492 + MMAD
    assert cycles(mmad(5000), mmad(5000)) == 10000 + MMAD


def test_the_unit_flag_overlaps_a_store_with_the_mmads_around_it():
    def tile(streams):
        return mmad(1000, traits=streams), store(after=[0], traits=streams), mmad(1000, after=[1], traits=streams)

    assert (cycles(*tile(0)), cycles(*tile(Trait.STREAMS))) == (10192 + 2 * MMAD, 8192 + MMAD)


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


@pytest.mark.parametrize(
    ("stride", "extra"), [(1024, 0), (1024 + 128, 384 * 10 + 512 * 3 * 2), (1024 + 2, 510 * 10 + 512 * 15)]
)
def test_unaligned_rows_cost_more(stride, extra):
    rows = load(rows=512, row_bytes=512, stride=stride)
    assert cycles(rows, row_cycles=1, split_load_cycles=10, piece_cycles=2, ragged_load_cycles=1) == 2048 + 512 + extra


def test_the_scalar_unit_pays_for_flags_and_arithmetic():
    rates = {"call_cycles": 5, "index_cycles": 40, "first_call_cycles": 300, "head_cycles": 1000}
    assert cycles(load(row_bytes=128), **rates) == 1000 + 5 + 1
    after_nine_flags = load(row_bytes=128, step=10, traits=Trait.REINDEXES | Trait.IS_FIRST)
    assert cycles(load(row_bytes=128), after_nine_flags, **rates) == 1000 + 55 + 340 + 1


def test_the_scalar_unit_issues_nothing_while_it_waits():
    wait = {"pipe": PIPES.index("S"), "calls": 0, "step": 1, "after": [0]}
    assert cycles(load(), store(row_bytes=128, step=100), call_cycles=10) == 10 + 8192
    assert cycles(load(), wait, store(row_bytes=128, step=100), call_cycles=10) == 10 + 8192 + 1000 + 1


@pytest.mark.parametrize(("queued", "held_for"), [(32, 0), (33, 0), (34, 10), (40, 70)])
def test_a_full_queue_holds_back_other_pipes(queued, held_for):
    mmads = [mmad(10, step=step, entry=step) for step in range(queued)]
    assert cycles(*mmads, load(step=queued)) == 8192 + held_for


def test_a_read_that_bypasses_l2_leaves_what_is_there():
    def fetched(traits):
        reads = load(0), *(load(at * MIB, traits=traits) for at in (1, 2, 3, 3)), load(0, traits=traits)
        return run(*reads, chip=replace(CHIP, l2_bytes=3 * MIB)).hbm_bytes / MIB

    assert (fetched(0), fetched(Trait.BYPASSES_L2)) == (5, 5)
    assert run(*[load(traits=Trait.BYPASSES_L2)] * 3).hbm_bytes == 3 * MIB
    assert [run(store(traits=traits)).hbm_bytes for traits in (0, Trait.BYPASSES_L2)] == [0, MIB]


def test_hbm_is_slower_for_scattered_lines():
    def all_cores(stride):
        loads = (load(block * MIB, 512, rows=1000, stride=stride, core=3 * block) for block in range(16))
        return cycles(*loads, hbm_seek_bytes=128)

    assert (all_cores(512), all_cores(1024)) == (8194, 10240)


def test_a_launch_costs_more_for_each_core_that_it_starts():
    def launch_us(blocks):
        return run(*(mmad(1, core=3 * block) for block in range(blocks)), launch_us=1, cube_start_us=0.25).launch_us

    assert [launch_us(blocks) for blocks in (1, 8, 100)] == [1.25, 3, 7]


def test_vector_ops_take_their_published_cycles():
    def on_a2(name, **given):
        return cycles({"pipe": PIPES.index("V"), "passes": 10, "work": 640} | given, names=(name,))

    assert [on_a2(name) for name in ("Add", "Exp", "WholeReduceSum")] == [10, 20, 70]
    assert (on_a2("Exp", work=1280), on_a2("Add", traits=Trait.SHARES_BANKS)) == (40, 20)


def test_a_vector_function_is_bound_by_its_ops_or_by_ub():
    def function(**given):
        rates = {"register_cycles": 1, "slow_op_cycles": 1, "ub_cycles": 0.5}
        return cycles({"pipe": PIPES.index("V")} | given, chip=CHIP_950, names=("vector function",), **rates)

    assert [function(passes=100, slow_passes=slow) for slow in (10, 50)] == [50, 100]
    assert function(passes=100, traffic=300 * 256) == 150


def test_a_short_request_waits_as_long_for_hbm_as_a_line():
    def waited(**rows):
        return cycles(load(**rows), miss_cycles=20) - cycles(load(**rows))

    assert waited(rows=100, row_bytes=512, stride=1024) == waited(rows=100, row_bytes=128, stride=1024) == 1000
    assert waited(rows=100, row_bytes=512, stride=1024 + 128) == 4000


def test_blocks_beyond_the_cores_take_turns():
    blocks = [mmad(1000, core=3 * block) for block in range(5)]
    assert [cycles(*blocks, chip=replace(CHIP, cores_used=cores)) for cores in (5, 2, 1)] == [
        turns * (1000 + MMAD) for turns in (1, 3, 5)
    ]


@pytest.mark.parametrize("name", ["Ascend910B3", "910b3", " ascend_910B3 "])
def test_chips_have_their_usual_spellings(name):
    assert choose_chip(ATLAS_A2, name).cores == 20


@pytest.mark.parametrize(
    ("name", "cores", "message"), [("910B9", None, "unknown chip"), ("910B1", None, "atlas_a2"), (None, 33, "has 32")]
)
def test_a_chip_that_cannot_run_the_kernel_is_refused(name, cores, message):
    with pytest.raises(InputError, match=message):
        choose_chip(ASCEND950, name, cores)
