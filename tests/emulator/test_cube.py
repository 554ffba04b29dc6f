"""The cube's primitives, against fractal layouts and products worked out in NumPy."""

import ml_dtypes
import numpy as np
import pytest

from catgen.hardware.arch import ASCEND950, ATLAS_A2
from emulator.cube_helpers import fractals
from emulator.device import Kernels, result

TYPES = {"half": np.float16, "bfloat16_t": ml_dtypes.bfloat16, "float": np.float32, "int8_t": np.int8}
M, N, K = 21, 43, 301  # ragged in every direction, and K spans two of the emulator's panels
KERNELS = {arch: Kernels(arch) for arch in (ASCEND950, ATLAS_A2)}


def product_kernel(arch, name):
    """Takes A and B already in their fractal layouts. `option` is 1 for HF32, and 2 to add the product twice."""
    return KERNELS[arch].add(
        f"""
    using T = {name};
    using Sum = {"int32_t" if name == "int8_t" else "float"};
    constexpr int blocks = ({K} * sizeof(T) + 31) / 32, a = 2 * blocks, b = 3 * blocks, each = 512 / sizeof(T);
    auto l1 = At<T, TPosition::A1>(0);
    DataCopy(l1, Gm<T>(x), a * each);
    DataCopy(l1[a * each], Gm<T>(y), b * each);
    Drain();
    LoadData(At<T, TPosition::A2>(0), l1, LoadData2DParams(0, a, 1, 0, 0, false, 0));
    LoadData(At<T, TPosition::B2>(0), l1, LoadData2DParams(a, b, 1, 0, 0, false, 0));
    SetHF32Mode(option == 1);
    for (int pass = 0; pass < (option == 2 ? 2 : 1); ++pass) {{
        Drain();
        Mmad(At<Sum, TPosition::CO1>(0), At<T, TPosition::A2>(0), At<T, TPosition::B2>(0),
             MmadParams({M}, {N}, {K}, 0, false, pass == 0));
        Drain();
        Fixpipe(Gm<Sum>(out), At<Sum, TPosition::CO1>(0), FixpipeParamsV220({N}, {M}, 32, {N}, false));
    }}
    Drain();
    SetHF32Mode(false);
""",
        "__cube__",
    )


PRODUCTS = {(arch, name): product_kernel(arch, name) for arch in KERNELS for name in TYPES}


def multiply(arch, name, a, b, option=0):
    out = ((M, N), np.int32 if name == "int8_t" else np.float32)
    return result(PRODUCTS[arch, name](fractals(a, arch is ATLAS_A2), fractals(b.T, False), out=out, option=option))


@pytest.mark.parametrize(("arch", "name"), PRODUCTS, ids=lambda value: getattr(value, "name", value))
def test_mmad_reads_true_fractals_and_accumulates(arch, name):
    random = np.random.default_rng(0)
    a, b = (random.integers(-128, 128, shape).astype(TYPES[name]) for shape in ((M, K + 3), (K + 3, N)))
    exact = a[:, :K].astype(np.float64) @ b[:K].astype(np.float64)  # what lies past K in a fractal is left out
    np.testing.assert_array_equal(multiply(arch, name, a, b), exact)
    np.testing.assert_array_equal(multiply(arch, name, a, b, option=2), 2 * exact)


@pytest.mark.parametrize(("arch", "bits"), [(ASCEND950, 10), (ATLAS_A2, 11)], ids=["950", "A2"])
def test_hf32_rounds_inputs_to_even(arch, bits):
    step = 2.0**-bits
    a, b = np.zeros((M, K), np.float32), np.eye(K, N, dtype=np.float32)
    a[0, :4] = 1 + step * np.array([0.25, 0.5, 0.75, 1.5])
    assert multiply(arch, "float", a, b, option=1)[0, :4].tolist() == [1, 1, 1 + step, 1 + 2 * step]
    np.testing.assert_array_equal(multiply(arch, "float", a, b)[0, :4], a[0, :4])


nd_to_nz = KERNELS[ATLAS_A2].add("""
    DataCopy(At<half, TPosition::A1>(0), Gm<half>(x), Nd2NzParams(1, 16, 21, 0, 30, 16, 1, 0));
    Drain();
    DataCopy(Gm<half>(out), At<half, TPosition::A1>(0), 512);
    Drain();
""", "__cube__")  # fmt: skip


def test_nd_to_nz_skips_the_pitch_and_zeroes_the_row_tails():
    matrix = np.arange(1, 481, dtype=np.float16).reshape(16, 30)
    np.testing.assert_array_equal(result(nd_to_nz(matrix, out=(512, np.float16))), fractals(matrix[:, :21], False))


# The accumulator holds the bias alone, so that Fixpipe's conversions can be seen.
converted = KERNELS[ASCEND950].add("""
    DataCopy(At<half, TPosition::A1>(0), Gm<half>(y), 256);
    DataCopy(At<float, TPosition::A1>(512), Gm<float>(x), 16);
    Drain();
    LoadData(At<half, TPosition::A2>(0), At<half, TPosition::A1>(0), LoadData2DParamsV2(0, 0, 1, 1, 1, 1, false, 0));
    LoadData(At<half, TPosition::B2>(0), At<half, TPosition::A1>(0), LoadData2DParamsV2(0, 0, 1, 1, 1, 1, true, 0));
    DataCopy(At<float, TPosition::C2>(0), At<float, TPosition::A1>(512), DataCopyParams(1, 2, 0, 0));
    Drain();
    auto sums = At<float, TPosition::CO1>(0);
    Mmad(sums, At<half, TPosition::A2>(0), At<half, TPosition::B2>(0), At<float, TPosition::C2>(0),
         MmadParams(2, 16, 16, 0, false, false));
    Drain();
    FixpipeParamsC310<> params(16, 2, 16, 16);
    params.reluEn = option;
    params.quantPre = option ? F322BF16 : F322F16;
    if (option) Fixpipe(Gm<bfloat16_t>(out), sums, params); else Fixpipe(Gm<half>(out), sums, params);
    Drain();
""", "__cube__")  # fmt: skip


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_bias_relu_and_rounding_on_the_way_out(dtype):
    bias = np.array(
        [1 + 2.0**-11, 1 + 3 * 2.0**-11, 1 + 2.0**-8, 1 + 3 * 2.0**-8, -2.5, 1e-7, 65519, 0] * 2, np.float32
    )
    relu = dtype is ml_dtypes.bfloat16
    got = result(converted(bias, np.zeros(256, np.float16), out=((2, 16), dtype), option=relu))
    np.testing.assert_array_equal(got, [(np.maximum(bias, 0) if relu else bias).astype(dtype)] * 2)
