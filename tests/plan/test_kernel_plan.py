import ast
import random
import re

import pytest
from kernel_specs import make_spec

from catgen.base.errors import SpecError
from catgen.kernels import make_plan
from catgen.kernels.gemm.epilogue import CubeEpilogue


def plan_of(*expr, **fields):
    return make_plan(make_spec(*expr, **fields))


def bias(dtype):
    return {"bias": {"dtype": dtype, "shape": "n"}}


@pytest.mark.parametrize(
    ("arch", "dtype", "l1", "l0_k"),
    [
        ("ascend950", "float16", (256, 256, 128), 64),
        ("ascend950", "float32", (256, 256, 64), 32),
        ("ascend950", "int8", (256, 256, 256), 128),
        ("atlas_a2", "bfloat16", (128, 256, 256), 64),
        ("atlas_a2", "int8", (128, 256, 512), 128),
    ],
)
def test_default_tiles_fill_l0(arch, dtype, l1, l0_k):
    plan = plan_of(arch=arch, dtype=dtype)
    assert (plan.l1_tile, plan.tiling.l0) == (l1, (*l1[:2], l0_k))


def test_a_typical_shape_guides_the_tiles():
    assert plan_of(shape="5x8192x512").l1_tile.m == 16
    assert plan_of(shape="512x1024x512", kernel={"tail_cut": False}).l1_tile[:2] in ((128, 128), (64, 256))
    assert plan_of(shape="4096x4096x512").l1_tile[:2] == (256, 256)


def test_any_tile_is_planned_or_refused_with_one_that_fits():
    rng = random.Random(0)
    refused = 0
    for _ in range(300):
        m, n, k = (32 * rng.choice([1, 2, 3, 4, 8, 9, 16, 300]) for _ in range(3))
        tiles = {"l1_tile": (m, n, 2 * k), "l0_tile": (m, n, k)}
        tiles.pop(rng.choice([*tiles, ""]), None)
        stages = {f"{level}_stages": rng.randint(1, 4) for level in ("l1", "l0", "l0c")}
        fields = {"arch": rng.choice(["950", "a2"]), "dtype": rng.choice(["int8", "float16", "float32"])}
        try:
            plan = plan_of(mmad=stages | tiles, **fields)
        except SpecError as error:
            refused += 1
            pattern = r"mmad\.(\w+): .* = (\d+) bytes, and has (\d+) .* l1_tile = (.*) with l0_tile = (.*) fits"
            field, used, capacity, l1, l0 = re.fullmatch(pattern, str(error)).groups()
            assert field in tiles
            assert int(used) > int(capacity)
            tiles = {"l1_tile": tuple(ast.literal_eval(l1)), "l0_tile": tuple(ast.literal_eval(l0))}
            plan = plan_of(mmad=stages | tiles, **fields)
        assert all(getattr(plan.tiling, name[:2]) == tile for name, tile in tiles.items())
        assert all(buffer.fits for buffer in plan.loop.buffers(plan.tiling))
    assert 30 < refused < 290


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"mmad": {"l1_tile": (100, 256, 128)}}, r"mmad.l1_tile: .*nearest is \[96, 256, 128\]"),
        ({"mmad": {"l1_tile": (128, 128, 64), "l0_tile": (64, 128, 128)}}, r"mmad.l0_tile: .*\[128, 128, 64\] does"),
        ({"mmad": {"hf32": True}}, "mmad.hf32: .*float16"),
        ({"mmad": {"unit_flag": True}, "dtype": "int8"}, "mmad.unit_flag: .*int8"),
        ({"mmad": {"unit_flag": True, "l0c_stages": 2}}, "mmad.unit_flag: .*l0c_stages"),
        ({"kernel": {"cores": 25}, "arch": "a2"}, "kernel.cores: atlas_a2 has 24"),
        ({"epilogue": {"workspace": "ub"}, "arch": "a2"}, "epilogue.workspace: atlas_a2"),
        ({"epilogue": {"workspace": "ub"}, "kernel": {"kind": "stream_k"}}, "epilogue.workspace: .*split K"),
        ({"epilogue": {"workspace": "ub"}, "kernel": {"workspace_stages": 2}}, "kernel.workspace_stages"),
    ],
)
def test_what_cannot_work_is_refused_by_name(fields, message):
    with pytest.raises(SpecError, match=message):
        plan_of(**fields)


@pytest.mark.parametrize(
    ("fields", "on"),
    [
        ({"shape": "768x2048x6144"}, True),
        ({"shape": "768x2048x6144", "mmad": {"k_stagger": False}}, False),
        ({"shape": "768x2048x6144", "kernel": {"cores": 1}}, False),
        ({"shape": "768x2048x1024", "mmad": {"l1_tile": (256, 256, 128)}}, False),
        ({"shape": "768x2048x6144", "batch_invariant": True}, False),
        ({"shape": "16x32x6144"}, False),
        ({"mmad": {"k_stagger": True}}, True),
        ({}, False),
    ],
)
def test_staggering_is_on_where_it_pays(fields, on):
    assert plan_of(**fields).k_stagger is on


@pytest.mark.parametrize(
    ("expr", "fields", "on_cube"),
    [
        ("acc", {"out": "bfloat16"}, True),
        ("relu(acc + bias)", {"inputs": bias("float16")}, True),
        ("acc + bias", {"inputs": bias("int32"), "dtype": "int8", "out": "int32"}, True),
        ("acc + bias", {"inputs": bias("bfloat16")}, True),
        ("acc + bias", {"inputs": bias("bfloat16"), "arch": "a2"}, False),
        ("acc + bias", {"inputs": bias("float32"), "arch": "a2", "mmad": {"l1_tile": (32, 512, 64)}}, False),
        ("acc", {"dtype": "int8", "out": "float16"}, False),
        ("acc", {"epilogue": {"workspace": "gm"}}, False),
        ("acc", {"kernel": {"kind": "split_k"}}, False),
        ("acc * 2", {}, False),
    ],
)
def test_simple_epilogues_stay_on_the_cube_core(expr, fields, on_cube):
    assert isinstance(plan_of(expr, **fields).loop.on_cube, CubeEpilogue) is on_cube


def test_upstream_classes_are_used_where_they_can_do_the_job():
    assert plan_of("acc * 2").upstream
    assert not plan_of("acc * 2", mmad={"l1_stages": 1}).upstream
    assert plan_of("acc * 2", epilogue={"workspace": "ub"}).upstream
    assert plan_of("acc * 2", dtype="int8", b={"dtype": "int8", "layout": "column_major"}).upstream
    for fields in (
        {"arch": "a2"},
        {"dtype": "int8"},
        {"mmad": {"k_stagger": True}},
        {"kernel": {"workspace_stages": 2}},
    ):
        assert not plan_of("acc * 2", **fields).upstream
