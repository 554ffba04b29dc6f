"""The Matmul high-level API and its tiling, written by hand and generated."""

import numpy as np
import pytest
from epilogue_helpers import assert_verifies
from kernel_specs import make_spec

from catgen.base.errors import SpecError
from catgen.hardware.arch import ARCHS
from catgen.kernels import make_plan
from emulator.device import Kernels, result

M, N, K = 40, 48, 200
PRELUDE = f"""
#include "lib/matmul_intf.h"
constexpr int M = {M}, N = {N}, K = {K};
using In = MatmulType<TPosition::GM, CubeFormat::ND, half>;
template <TPosition position> using Out = MatmulType<position, CubeFormat::ND, float>;
__aicore__ constexpr MatmulConfig Staggered() {{
    auto config = CFG_MDL;
    config.enableKdimReorderLoad = true;
    return config;
}}
constexpr MatmulConfig STAGGERED = Staggered();
__aicore__ inline TCubeTiling Halves() {{
    TCubeTiling tiling;
    tiling.M = M; tiling.N = tiling.singleCoreN = N; tiling.Ka = tiling.Kb = tiling.singleCoreK = K;
    tiling.singleCoreM = M / 2; tiling.baseM = 16; tiling.baseN = tiling.baseK = 32; tiling.stepKa = tiling.stepKb = 2;
    return tiling;
}}
"""
START = """
    TPipe pipe;
    TCubeTiling tiling = Halves();
    REGIST_MATMUL_OBJ(&pipe, y + 32768, mm, &tiling);
    mm.SetTensorA(Gm<half>(x)[GetBlockIdx() * M / 2 * K]);
    mm.SetTensorB(Gm<half>(y));
    auto c = Gm<float>(out)[GetBlockIdx() * M / 2 * N];
"""
RNG = np.random.default_rng(3)
A, B = (RNG.integers(-4, 5, shape).astype(np.float16) for shape in ((M, K), (K, N)))
PRODUCT = A.astype(np.float32) @ B
B_AND_WORKSPACE = np.concatenate([B.ravel(), np.zeros(9 << 20, np.float16)])

kernels = Kernels(ARCHS["atlas_a2"], PRELUDE)
on_the_cube = kernels.add(
    "Matmul<In, In, Out<TPosition::GM>, Out<TPosition::GM>, STAGGERED> mm;" + START + "mm.IterateAll(c); mm.End();",
    "__cube__",
)
from_vector_cores = kernels.add(
    "Matmul<In, In, Out<TPosition::VECIN>> mm;"
    + START
    + "while (mm.Iterate()) mm.GetTensorC(At<float>(0)); DataCopy(c, At<float>(0), M / 2 * N); mm.End();",
    "__mix__(1, 2)",
)
past_the_end = kernels.add(
    "Matmul<In, In, Out<TPosition::GM>> mm;" + START + 'printf("%d ", __LINE__); mm.IterateAll(c[M * N - 8]);',
    "__mix__(1, 2)",
)


def test_a_finding_on_the_cube_core_points_at_the_call_that_asked_for_the_work():
    outcome = past_the_end(A, B_AND_WORKSPACE, out=((M, N), np.float32))
    (finding,) = outcome.findings
    assert "on cube core 0" in finding.message
    assert str(finding.locations[0].line) in outcome.output.split()


def test_each_core_starts_at_its_own_chunk_of_k():
    outcome = on_the_cube(A, B, out=((M, N), np.float32), blocks=2, trace=True)
    np.testing.assert_array_equal(result(outcome), PRODUCT)
    loads = [(record.core, read[1]) for record in outcome.trace for read in record.reads if read[0] == "y"]
    assert dict(reversed(loads)) == {"cube core 0": 0, "cube core 1": 64 * N * 2}


def test_vector_cores_have_their_cube_core_multiply_into_ub():
    np.testing.assert_array_equal(result(from_vector_cores(A, B_AND_WORKSPACE, out=((M, N), np.float32))), PRODUCT)


@pytest.mark.parametrize(
    ("arch", "dtype", "out", "layout"),
    [("ascend950", "float16", "float16", "row_major"), ("atlas_a2", "float32", "float32", "column_major")],
)
def test_a_generated_kernel_verifies(arch, dtype, out, layout):
    operand = {"dtype": dtype, "layout": layout}
    spec = make_spec(
        "acc + bias",
        out=out,
        arch=arch,
        a=operand,
        b=operand,
        inputs={"bias": {"dtype": "float32", "shape": "n"}},
        mmad={"k_stagger": True},
        kernel={"kind": "matmul_api", "cores": 2},
    )
    assert_verifies(spec, [(1, 1, 1), (300, 530, 777)])


@pytest.mark.parametrize(
    ("expr", "fields", "named"),
    [("relu(acc)", {}, "ReLU"), ("exp(acc)", {}, "a bias at most"), ("acc", {"mmad": {"l1_stages": 3}}, "l1_stages")],
)
def test_what_the_api_cannot_do_is_refused(expr, fields, named):
    with pytest.raises(SpecError, match=named):
        make_plan(make_spec(expr, kernel={"kind": "matmul_api"}, **fields))
