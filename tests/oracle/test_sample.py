"""The host sample and the operator library of programs along rows, and the sample's codec."""

import subprocess

import ml_dtypes
import numpy as np
import pytest
from epilogue_helpers import assert_verifies
from row_formulas import X, row_spec

import catgen
from catgen.resources import TEMPLATES
from catgen.runner import CompiledKernel


@pytest.mark.parametrize(
    ("dtype", "right", "wrong"),
    [
        ("int32", "row_argmax(round(x))", "round(row_max(where(round(x) == row_max(round(x)), col_index(), 0)))"),
        ("float16", "rotate_half(x, 4) - row_min(x)", "-rotate_half(x, 4) - row_min(x)"),
        ("float32", "col_max(odd(x) / row_mean(abs(x)))", "col_max(even(x) / row_mean(abs(x)))"),
    ],
)
def test_the_sample_tells_a_wrong_kernel_from_the_right_one(tmp_path, dtype, right, wrong):
    project, other = (
        catgen.generate(row_spec({"d": f"{dtype}: {text}"}, X), tmp_path / name)
        for name, text in (("case", right), ("other", wrong))
    )
    for folder, status in ((project, 0), (other, 1)):
        (folder / "case.cpp").write_text((project / "case.cpp").read_text())
        with CompiledKernel(folder, sample=True) as kernel:
            assert kernel.run_sample((9, 72)).status == status
            assert "m n [device]" in kernel.run_sample((9,)).output


def test_the_library_takes_halves_periods_and_scalars_on_the_device():
    inputs = {"c": {"dtype": "bfloat16", "period": 4}, "h": "float32 mn/2", "g": "int8 n/2"} | X
    inputs["s"] = {"dtype": "float16", "shape": "scalar", "on_device": True}
    spec = row_spec({"d": "float16: left(x * c) * h + g * s", "r": "float32: row_sum(h)"}, inputs, library=True)
    assert assert_verifies(spec, [(3, 16)]).cases[-1].label == "operator library"


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float4_e2m1fn])
def test_a_types_record_is_enough_to_read_and_write_it(tmp_path, dtype):
    info = ml_dtypes.finfo(dtype)
    record = f"{info.bits}, {info.nmant + 1}, {float(info.smallest_subnormal)!r}, {float(info.max)!r}"
    (tmp_path / "codec.cpp").write_text(
        '#include <cstdio>\n#include "catgen/sample_data.hpp"\nusing Catgen::Sample::Type;\n'
        f"int main() {{ Type type{{{record}}}; for (uint64_t code = 0; code >> type.bits == 0; ++code) {{"
        "double x = type.Decode(code); if (std::isfinite(x) && type.Encode(x) != code) return 1;"
        "std::fwrite(&x, sizeof x, 1, stdout); } }"
    )
    subprocess.run(["g++", "-std=c++17", f"-I{TEMPLATES}/device", "codec.cpp", "-o", "codec"], cwd=tmp_path, check=True)
    decoded = np.frombuffer(subprocess.run([tmp_path / "codec"], capture_output=True, check=True).stdout)
    with np.errstate(invalid="ignore"):
        wanted = np.arange(2**info.bits, dtype=f"u{np.dtype(dtype).itemsize}").view(dtype).astype(float)
    np.testing.assert_array_equal(decoded, wanted)
