"""On the default headers, a verdict covers only what the stand-ins can vouch for, and says that they ran."""

import json

import pytest
from kernel_specs import make_spec

import catgen
from catgen.base.errors import CompileError
from catgen.emulator.headers import wheel_headers

SHAPE = (33, 40, 50)
INT8 = {"dtype": "int8", "b": {"dtype": "int8", "layout": "column_major"}}
UB = {"epilogue": {"workspace": "ub"}}


@pytest.fixture(autouse=True)
def default_headers(monkeypatch):
    monkeypatch.delenv("CATLASS_HOME", raising=False)


def edited(folder, spec, edits, file="k.hpp"):
    path = catgen.generate(spec, folder) / file
    for old, new in edits.items():
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
    return folder


@pytest.mark.parametrize(
    ("fields", "edits", "rule"),
    [
        ({}, {"/*L1 stages*/ 2, 2": "1, 1"}, "2 or 3 L1 stages"),
        ({}, {"/*L0 stages*/ 2, 2": "2, 7"}, "1 to 3 L0 stages"),
        ({}, {"/*L1 resident*/ false": "true"}, "no resident L1"),
        ({}, {"/*hf32*/ false": "true"}, "HF32 with float"),
        ({}, {"Catgen::WithUnitFlagFix<": "std::remove_cv_t<"}, "a unit flag inside"),
        ({}, {"L0TileShape = tla::Shape<tla::Int<256>": "L0TileShape = tla::Shape<tla::Int<128>"}, "the M and N of"),
        ({}, {"ElementC, layout::RowMajor>": "ElementC, layout::zN>"}, "a plain row-major store"),
        ({}, {"EVG, ElementC>": "EVG, half>"}, "agree on the workspace"),
        ({}, {"Swizzle<3, 0>": "Swizzle<3, 2>"}, "direction 0 or 1"),
        ({}, {"gemm/block/block_swizzle.hpp": "gemm/kernel/basic_matmul.hpp"}, "file not found"),
        (UB, {"SPLIT_M": "NO_SPLIT"}, "to UB with SPLIT_M"),
        (INT8, {"LayoutTagA = layout::RowMajor": "LayoutTagA = layout::ColumnMajor"}, "int8 with a row-major A"),
    ],
)
def test_what_the_plan_would_not_give_is_refused(tmp_path, fields, edits, rule):
    with pytest.raises(CompileError, match=rule) as refusal:
        catgen.verify(edited(tmp_path, make_spec("acc * 2", **fields), edits), [SHAPE])
    assert "--catlass" in str(refusal.value).splitlines()[-1]


def test_a_unit_flag_fix_that_sets_no_id_fails(tmp_path):
    edited(tmp_path, make_spec("acc * 2"), {"this->l0CEventList[0] = 0;": ""}, "catgen/unit_flag_fix.hpp")
    report = catgen.verify(tmp_path, [SHAPE])
    assert not report.ok
    assert "--catlass" in report.findings[0].message


def test_an_edit_that_the_plan_could_make_verifies_and_the_verdict_names_the_stand_ins(cli, tmp_path):
    edited(tmp_path, make_spec("acc * 2"), {"/*L1 stages*/ 2, 2": "3, 3", "Swizzle<3, 0>": "Swizzle<5, 1>"})
    names = ["BlockMmadTla", "BlockEpilogue", "BasicMatmulTlaVisitor", "GemmIdentityBlockSwizzle", "DeviceGemm"]
    status, output = cli("verify", tmp_path, "--shape", "33x40x50")
    assert status == 0
    assert all(word in output.strip().splitlines()[-1] for word in ["verified", *names, "--catlass"])
    assert json.loads(cli("verify", tmp_path, "--shape", "33x40x50", "--json")[1])["kernels"][0]["stand_ins"] == names


@pytest.mark.parametrize("arch", ["ascend950", "atlas_a2"])
def test_catgens_own_kernel_needs_only_the_wheels_headers(arch):
    spec = make_spec("acc * 2", arch=arch, kernel={"kind": "stream_k"})
    assert catgen.verify(spec, [SHAPE], catlass=wheel_headers().include_dirs[0].parent).ok
    report = catgen.verify(spec, [SHAPE])
    assert report.stand_ins == ()
    assert "stand-in" not in report.headers


def test_a_stored_project_may_launch_catgens_kernel_through_catlass(tmp_path):
    edits = {
        "catgen/launcher.hpp": "catlass/gemm/device/device_gemm.hpp",
        "catgen/swizzle.hpp": "catlass/gemm/block/block_swizzle.hpp",
        "Catgen::Launcher": "Gemm::Device::DeviceGemm",
        "Catgen::BandSwizzle": "Gemm::Block::GemmIdentityBlockSwizzle",
    }
    report = catgen.verify(edited(tmp_path, make_spec(), edits), [SHAPE])
    assert report.ok
    assert report.stand_ins == ("GemmIdentityBlockSwizzle", "DeviceGemm")
