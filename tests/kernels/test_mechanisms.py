"""What preloading, a resident operand, repacking and the tail cut do, read from the emulator's records."""

from collections import Counter

import numpy as np
import pytest
from kernel_specs import assert_exact, make_spec, whole_numbers

import catgen
from catgen.base.errors import SpecError
from catgen.kernels import make_plan

TILE = {"l1_tile": (64, 64, 64)}
INT4 = {"dtype": "int4", "scale": {"dtype": "float16", "block": [128, 1]}}
MX = {name: {"dtype": "float8_e4m3fn", "scale": "mx"} for name in "ab"}
BLOCKS = {name: {"dtype": "float8_e4m3fn", "scale": {"dtype": "float32", "block": [128, 128]}} for name in "ab"}


def trace_of(spec, shape, count=1):
    with catgen.compile(spec) as kernel:
        return assert_exact(kernel, whole_numbers(spec, *shape, count), lambda acc: acc, trace=True).trace


def copies_of(trace, name):
    return [record for record in trace if any(read[0] == name for read in record.reads)]


@pytest.mark.parametrize(("name", "shape"), [("a", (128, 256, 200)), ("b", (256, 128, 200))])
def test_a_resident_operand_is_read_once_for_each_of_its_strips(name, shape):
    kernel = {"cores": 1, "swizzle_offset": 1, "swizzle_direction": "ab".index(name)}
    spec = make_spec(mmad=TILE | {"resident": name}, kernel=kernel)
    trace = trace_of(spec, shape)
    assert sorted(len(copies_of(trace, operand)) for operand in "ab") == [2 * 4, 8 * 4]
    assert len(copies_of(trace, name)) == 2 * 4


@pytest.mark.parametrize(("depth", "rooms", "kept"), [(256, 3, 0), (128, 7, 5)])
def test_of_an_operand_that_is_too_long_a_part_stays(depth, rooms, kept):
    kernel = {"cores": 1, "swizzle_offset": 1}
    spec = make_spec(mmad={"l1_tile": (256, 16, depth), "resident": "a", "k_stagger": True}, kernel=kernel)
    for chunks, loads in ((rooms, rooms), (rooms + 1, 3 * (rooms + 1) - 2 * kept)):
        assert len(copies_of(trace_of(spec, (263, 48, depth * chunks)), "a")) == 2 * loads


def test_parts_of_any_length_take_turns_in_the_rooms():
    spec = make_spec(mmad={"l1_tile": (256, 16, 128), "resident": "a"}, kernel={"cores": 3, "tail_split": "stream"})
    with catgen.compile(spec) as kernel:
        for chunks in (2, 8, 11, 23):
            assert_exact(kernel, whole_numbers(spec, 3, 16 * 11, 128 * chunks - 5), lambda acc: acc)


def test_a_tail_cut_gives_every_core_work_and_keeps_the_bits():
    rng, results = np.random.default_rng(0), []
    arrays = {"a": rng.normal(size=(448, 300)).astype(np.float16), "b": rng.normal(size=(300, 64)).astype(np.float16)}
    for tail_cut, busiest in ((False, 2), (True, 1.25)):
        with catgen.compile(make_spec(mmad=TILE, kernel={"cores": 6, "tail_cut": tail_cut})) as kernel:
            outcome = kernel.run(arrays, trace=True)
        flops = Counter()
        for record in outcome.trace:
            flops[record.core] += record.work * (record.name == "Mmad")
        assert not outcome.findings and max(flops.values()) == busiest * 2 * 64 * 64 * 300
        results.append(outcome.outputs["d"])
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize("arch", ["atlas_a2", "ascend950"])
def test_the_cube_cores_read_only_the_repacked_copy(arch):
    trace = trace_of(make_spec(arch=arch, mmad=TILE | {"repack": "b"}, kernel={"kind": "grouped"}), (70, 131, 77), 3)
    cube_cores = {record.core for record in trace if record.name == "Mmad"}
    assert {record.core for record in copies_of(trace, "a")} == cube_cores
    assert {record.core for record in copies_of(trace, "b")}.isdisjoint(cube_cores) and copies_of(trace, "b")


def test_without_batch_mode_the_copy_gets_a_launch_of_its_own(tmp_path):
    spec = make_spec(mmad=TILE | {"repack": "both"}, kernel={"tail_split": True, "cores": 4})
    header = catgen.generate(spec, tmp_path / "k") / "catgen/batch_mode.hpp"
    header.write_text("#define CATGEN_HAS_BATCH_MODE 0\n" + header.read_text())
    with catgen.compile(tmp_path / "k") as kernel:
        assert_exact(kernel, whole_numbers(spec, 300, 61, 333), lambda acc: acc)
    assert len(catgen.profile(tmp_path / "k", (300, 61, 333)).launches) == 3


ALL = {"mmad": TILE | {"resident": "a"}, "kernel": {"tail_cut": True, "cores": 5}}
REPACKED = ALL | {"mmad": TILE | {"resident": "b", "repack": "both"}}
HALVES = {"l1_tile": (64, 160, 64), "half_stores": True}
BIAS = {"inputs": {"bias": {"dtype": "int32", "shape": "n"}}, "kernel": {"cores": 3}}
FAMILIES = {
    "halves": REPACKED | {"expr": "silu(left(acc)) * right(acc)", "dtype": "bfloat16"},
    "narrow halves": {"expr": "left(acc) * right(acc)", "mmad": {"l1_tile": (32, 32, 32), "repack": "b"}},
    "back": REPACKED | {"expr": "acc - row_max(acc)", "arch": "atlas_a2"},
    "weights": ALL | {"b": INT4, "expr": "acc * 2", "mmad": TILE | {"repack": "a", "resident": "a"}},
    "weights through GM": ALL | {"b": INT4, "arch": "atlas_a2"},
    "int8 in UB": ALL | {"dtype": "int8", "expr": "acc * 0.5", "mmad": HALVES, "epilogue": {"workspace": "ub"}},
    "int8 with a bias": {"dtype": "int8", "out": "int32", "expr": "acc + bias", "mmad": HALVES, "arch": "a2", **BIAS},
    "int4 by int8": {"dtype": "int8", "b": {"dtype": "int4", "layout": "column_major"}, "mmad": HALVES},
    "mx": MX | {"kernel": ALL["kernel"], "mmad": {"l1_tile": (128, 128, 128), "l1_stages": 3}},
    "blocks": BLOCKS | {"kernel": ALL["kernel"], "mmad": {"l1_stages": 4, "stagger_step": 2}},
}


@pytest.mark.parametrize("fields", FAMILIES.values(), ids=FAMILIES)
def test_they_verify_with_every_main_loop_and_output(fields):
    report = catgen.verify(make_spec(**fields))
    assert report.ok and not report.findings, report


@pytest.mark.parametrize(
    ("file", "right", "wrong", "case"),
    [
        ("rooms.hpp", "filled == 0 && restart == 0", "restart == 0", "b stays in L1"),
        ("rooms.hpp", "isLong ? KEPT_OF_LONG : COUNT", "COUNT", "a part of b stays in L1"),
        ("repack.hpp", "+ line * pitch + start", "+ line * pitch", "a repacked in pieces"),
        ("main_loop.hpp", "size > leftSize ? 2 : 1", "1", "small and large tiles in turn"),
        ("repack.hpp", "line * pitch", "line * length", "padded rows"),
        ("matmul/work.hpp", "piece.m > 0 ? core + 1", "piece.m > 0 && end == 0 ? core + 1", "whole and cut tiles"),
    ],
)
def test_verify_reaches_them(tmp_path, file, right, wrong, case):
    spec = make_spec(**REPACKED) if file != "main_loop.hpp" else make_spec(dtype="int8", out="int32", mmad=HALVES)
    path = catgen.generate(spec, tmp_path / "k") / "catgen" / file
    assert right in path.read_text()
    path.write_text(path.read_text().replace(right, wrong))
    assert case in [result.label for result in catgen.verify(tmp_path / "k").cases if not result.ok]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"mmad": {"repack": "b"}, "b": {"dtype": "float16", "layout": "zN"}}, "mmad.repack: b is in"),
        ({"mmad": {"repack": "both"}, "b": INT4}, "mmad.repack: .*convert"),
        ({"mmad": {"half_stores": True}}, "mmad.half_stores"),
        ({"mmad": {"resident": "a"}, **MX}, "mmad.resident: a"),
        ({"mmad": {"preload": True}, "b": INT4, "expr": "acc * 2", "arch": "a2"}, "mmad.preload"),
        ({"mmad": {"stagger_step": 2, "k_stagger": False}}, "mmad.stagger_step"),
        ({"kernel": {"tail_cut": True, "tail_split": True}}, "kernel.tail_cut"),
    ],
)
def test_what_cannot_work_is_refused_by_name(fields, message):
    with pytest.raises(SpecError, match=message):
        make_plan(make_spec(shape="512x512x512", **fields))


def test_the_plan_picks_them_from_shape_and_count_and_keeps_what_the_spec_says():
    def plan(shape, **fields):
        return make_plan(make_spec(shape=shape, **fields))

    assert plan("2047x4095x2047", arch="a2").loop.repacked
    assert not plan("2047x4095x2047", arch="a2", mmad={"repack": "none"}).loop.repacked
    assert plan("64x64x65536").schedule.k_split.splits
    assert not plan("64x64x65536", kernel={"tail_split": False}).schedule.k_split.splits
    assert not plan("64x64x65536", mmad=TILE).schedule.k_split.splits
    assert plan("4096x4096x4096", mmad={"l1_stages": 2}).schedule.l1_stages == 2
    grouped = [plan("4096x4096x1024", kernel={"kind": "grouped"}, count=count) for count in (2, 256)]
    assert grouped[0].l1_tile.m > 64 >= grouped[1].l1_tile.m


def test_any_typical_shape_gets_a_plan_that_pinning_keeps():
    rng = np.random.default_rng(0)
    plain = [{}, {"dtype": "int8", "expr": "acc * 0.5"}, {"dtype": "float32"}, {"expr": "left(acc) * right(acc)"}]
    for fields in [*plain, {"b": INT4}, MX, BLOCKS] * 3:
        shape = [2 * int(2 ** rng.uniform(0, 14)) for _ in "mnk"]
        arch = "950" if "a" in fields else str(rng.choice(["950", "a2"]))
        stack = [{}, {"kernel": {"kind": "grouped"}, "count": 7}, {"kernel": {"kind": "batched"}, "count": 40}]
        spec = make_spec(shape=shape, arch=arch, **fields, **stack[rng.integers(3)])
        plan = make_plan(spec)
        assert "estimate" in " ".join(plan.choices.values()), spec
        assert make_plan(spec.with_schedule(plan.pinned)).summary == plan.summary
