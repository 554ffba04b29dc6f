"""Settings of the cube unit, of the Matmul API and of its tiling, and what the host can ask about the chip."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from catgen.hardware.arch import ASCEND950, ATLAS_A2
from emulator.cube_helpers import CUBE_PRELUDE, exact, fractals, half_of_l1, integers
from emulator.device import Kernels, result

M, N, K = 32, 48, 200
PLATFORM = r"""
#include <cstdio>
#include "tiling/platform/platform_ascendc.h"
template <class... Values> void Print(const char* name, Values... values) {
    std::printf("%s", name);
    (std::printf(" %lld", static_cast<long long>(values)), ...);
    std::printf("\n");
}
void PrintPlatform() {
    using namespace platform_ascendc;
    using Memory = CoreMemType;
    const PlatformAscendC& chip = *PlatformAscendCManager::GetInstance();
    const auto bytes = [&](Memory memory) { uint64_t size = 0; chip.GetCoreMemSize(memory, size); return size; };
    Print("cores", chip.GetCoreNumAic(), chip.GetCoreNumAiv(), chip.GetCoreNum());
    Print("soc", chip.GetSocVersion() == SocVersion::ASCEND910B, chip.GetSocVersion() == SocVersion::ASCEND950);
    Print("workspace", chip.GetLibApiWorkSpaceSize());
    Print("memories", bytes(Memory::L0_A), bytes(Memory::L0_B), bytes(Memory::L0_C), bytes(Memory::L1),
          bytes(Memory::UB), bytes(Memory::FB), bytes(Memory::BT));
}
"""
HOST = """
#include "tiling/tiling_api.h"
namespace host = matmul_tiling;
void Describe(host::MatmulApiTilingBase& tiler, host::DataType type) {
    tiler.SetAType(host::TPosition::GM, host::CubeFormat::ND, type);
    tiler.SetBType(host::TPosition::GM, host::CubeFormat::ND, type);
    tiler.SetCType(host::TPosition::GM, host::CubeFormat::ND,
                   type == host::DataType::DT_INT8 ? host::DataType::DT_INT32 : host::DataType::DT_FLOAT);
    tiler.SetShape(512, 768, 256);
    tiler.SetOrgShape(512, 768, 256);
}
void PrintSplit(const char* name, host::DataType type, int m, int n, int k) {
    host::MatmulApiTiling tiler(*platform_ascendc::PlatformAscendCManager::GetInstance());
    Describe(tiler, type);
    optiling::TCubeTiling tiling;
    if (tiler.SetFixSplit(m, n, k) == -1) return Print(name, -1);
    if (tiler.GetTiling(tiling) == -1) return Print(name, 0, -1);
    Print(name, tiler.GetBaseM(), tiler.GetBaseN(), tiler.GetBaseK());
}
void PrintShares(const char* name, host::MatrixTraverse order) {
    host::MultiCoreMatmulTiling tiler(*platform_ascendc::PlatformAscendCManager::GetInstance());
    Describe(tiler, host::DataType::DT_FLOAT16);
    tiler.SetDim(8);
    tiler.SetSingleShape(256, 256, 256);
    tiler.SetTraverse(order);
    optiling::TCubeTiling tiling;
    const int64_t status = tiler.GetTiling(tiling);
    AscendC::tiling::TCubeTiling saved;
    tiling.SaveToBuffer(&saved, tiling.GetDataSize());
    Print(name, status, saved.iterateOrder, saved.usedCoreNum, saved.M, saved.N, saved.Ka, saved.singleCoreM,
          saved.singleCoreN, saved.singleCoreK, tiling.GetDataSize());
}
void PrintCuts() {
    host::MultiCoreMatmulTiling tiler;
    Describe(tiler, host::DataType::DT_FLOAT16);
    tiler.SetDim(8);
    tiler.SetAlignSplit(-1, 384, -1);
    tiler.SetSingleRange(-1, -1, -1, 256);
    tiler.EnableMultiCoreSplitK(true);
    tiler.SetSplitRange(64, 32);
    tiler.SetBatchInfoForNormal(2, 6, 512, 768, 256);
    optiling::TCubeTiling tiling;
    tiler.GetTiling(tiling);
    int32_t m, n, k, cores, down, across;
    tiler.GetSingleShape(m, n, k);
    tiler.GetCoreNum(cores, down, across);
    host::SysTilingTempBufSize room;
    MultiCoreMatmulGetTmpBufSize(tiling, room);
    Print("cuts", m, n, k, cores, down, across, tiler.GetBaseM(), tiler.GetBaseN(), room.l0cSize,
          tiling.get_BatchNum());
}
int main() {
    PrintCuts();
    PrintPlatform();
    PrintShares("m_first", host::MatrixTraverse::FIRSTM);
    PrintShares("n_first", host::MatrixTraverse::FIRSTN);
    SPLITS
    return 0;
}
"""
# The base block, or [-1] if SetFixSplit refuses it, or [0, -1] if GetTiling does.
SPLITS = {
    ("FLOAT16", 32, 64, 48): [32, 64, 48],
    ("FLOAT16", 24, 64, -1): [-1],
    ("FLOAT16", 32, 0, -1): [-1],
    ("FLOAT16", 256, 256, -1): [0, -1],  # twice the size of L0C
    ("FLOAT16", 32, 64, 24): [-1],
    ("FLOAT", 32, 64, 24): [32, 64, 24],  # K goes in steps of 32 bytes
    ("INT8", 32, 64, 48): [-1],
}
SPLIT_CALLS = "".join(
    f'PrintSplit("{name}/{m}/{n}/{k}", host::DataType::DT_{name}, {m}, {n}, {k});' for name, m, n, k in SPLITS
)
DEVICE = f"""
#include "lib/matmul_intf.h"
constexpr int M = {M}, N = {N}, K = {K};
using In = MatmulType<TPosition::GM, CubeFormat::ND, half>;
using Out = MatmulType<TPosition::GM, CubeFormat::ND, float>;
constexpr MatmulConfig PLAIN = GetMDLConfig();
constexpr MatmulConfig STAGGERED = GetMDLConfig(false, false, 0, false, false, false, false, true, true, false, false,
                                                true);
constexpr MatmulConfig N_FIRST = GetNormalConfig(false, false, false, BatchMode::BATCH_LESS_THAN_L1, true,
                                                 IterateOrder::ORDER_N);
__aicore__ inline TCubeTiling Whole() {{
    TCubeTiling tiling;
    tiling.M = tiling.singleCoreM = M; tiling.N = tiling.singleCoreN = N;
    tiling.Ka = tiling.Kb = tiling.singleCoreK = K;
    tiling.baseM = tiling.baseN = 16; tiling.baseK = 32; tiling.stepKa = tiling.stepKb = 2; tiling.isBias = 1;
    return tiling;
}}
"""
A, B = integers(0, (M, K), np.float16), integers(1, (K, N), np.float16)
BIAS = np.arange(1, N + 1, dtype=np.float32)
PRODUCT = exact(A, B)

kernels = Kernels(ATLAS_A2, CUBE_PRELUDE + DEVICE + PLATFORM + HOST.replace("SPLITS", SPLIT_CALLS))


def printed_by(program):
    outcome = program.run_main([])
    assert outcome.ok
    return {name: list(map(int, values)) for name, *values in map(str.split, outcome.output.splitlines())}


@pytest.fixture(scope="module")
def printed():
    return printed_by(kernels.program)


def test_the_platform_describes_an_atlas_a2(printed):
    assert printed["cores"] == [24, 48, 48]
    assert printed["soc"] == [1, 0]
    assert printed["workspace"] == [16 << 20]
    assert printed["memories"] == [kib * 1024 for kib in (64, 64, 128, 512, 192, 2, 1)]


def test_the_platform_describes_an_ascend_950():
    with Kernels(ASCEND950, PLATFORM + "int main() { PrintPlatform(); return 0; }").program as program:
        printed = printed_by(program)
    assert printed["cores"] == [32, 64, 64]
    assert printed["soc"] == [0, 1]
    assert printed["memories"] == [kib * 1024 for kib in (64, 64, 256, 512, 248, 4, 4)]


@pytest.mark.parametrize("split", SPLITS, ids=str)
def test_a_fixed_split_is_kept_or_refused(printed, split):
    assert printed["/".join(map(str, split))] == SPLITS[split]


@pytest.mark.parametrize(("name", "order"), [("m_first", 0), ("n_first", 1)])
def test_a_saved_tiling_holds_the_order_and_the_share_of_each_core(printed, name, order):
    assert printed[name] == [0, order, 6, 512, 768, 256, 256, 256, 256, 200]


def test_a_tiling_keeps_to_the_ranges_and_units_that_it_is_given(printed):
    assert printed["cuts"] == [256, 384, 128, 8, 2, 2, 64, 32, 64 * 32 * 4, 6]


def with_matmul(config, body, attribute="__cube__", workspace="y + 32768"):
    """y holds B, then the bias, then the workspace."""
    kernel = kernels.add(
        f"""
    Matmul<In, In, Out, Out, {config}> mm;
    TPipe pipe;
    TCubeTiling tiling = Whole();
    REGIST_MATMUL_OBJ(&pipe, {workspace}, mm, &tiling);
    mm.SetTensorA(Gm<half>(x));
    mm.SetTensorB(Gm<half>(y));
    auto c = Gm<float>(out);
    {body}
    mm.End();
""",
        attribute,
    )
    y = np.concatenate([B.ravel(), BIAS.view(np.float16), np.zeros(9 << 20, np.float16)])
    return lambda shape, **options: kernel(A, y, out=(shape, np.float32), **options)


drops_bias = with_matmul("PLAIN", """
    mm.SetBias(Gm<float>(y + K * N * 2));
    mm.IterateAll(c);
    option ? mm.ClearBias() : mm.DisableBias();
    mm.IterateAll(c[M * N]);
""")  # fmt: skip


@pytest.mark.parametrize("option", [0, 1], ids=["DisableBias", "ClearBias"])
def test_a_bias_is_added_until_it_is_dropped(option):
    assert_array_equal(result(drops_bias((2, M, N), option=option)), [PRODUCT + BIAS, PRODUCT])


corner = with_matmul("PLAIN", "mm.SetSingleShape(19, N, 70); mm.IterateAll(c);")


def test_a_single_shape_takes_a_corner_of_the_operands():
    assert_array_equal(result(corner((19, N))), exact(A[:19, :70], B[:70]))


odd_base_k = kernels.add("""
    Matmul<Out, Out, Out> mm;
    TPipe pipe;
    TCubeTiling tiling = Whole();
    tiling.baseK = 24;
    mm.Init(&tiling, &pipe);
    mm.SetTensorA(Gm<float>(x));
    mm.SetTensorB(Gm<float>(y));
    mm.IterateAll(Gm<float>(out));
    mm.End();
""", "__cube__")  # fmt: skip


def test_floats_multiply_with_a_base_k_of_three_blocks():
    assert_array_equal(result(odd_base_k(np.float32(A), np.float32(B), out=((M, N), np.float32))), PRODUCT)


BLOCK_BY_BLOCK = "for (int i = 0; mm.Iterate(); ++i) mm.GetTensorC(c[i * 256], 0, true);"
by_blocks = {config: with_matmul(config, BLOCK_BY_BLOCK) for config in ("PLAIN", "N_FIRST")}


@pytest.mark.parametrize(("config", "axes"), [("PLAIN", (2, 0, 1, 3)), ("N_FIRST", (0, 2, 1, 3))])
def test_the_normal_config_can_change_the_order_of_blocks(config, axes):
    blocks = PRODUCT.reshape(M // 16, 16, N // 16, 16).transpose(axes)
    assert_array_equal(result(by_blocks[config](blocks.shape)), blocks)


on_each_core = {
    config: with_matmul(config, "mm.IterateAll(c[GetBlockIdx() * M * N]);") for config in ("PLAIN", "STAGGERED")
}


@pytest.mark.parametrize(("config", "first_k"), [("PLAIN", 0), ("STAGGERED", 64)])
def test_the_mdl_config_can_start_the_second_core_further_along_k(config, first_k):
    outcome = on_each_core[config]((2, M, N), blocks=2, trace=True)
    assert_array_equal(result(outcome), [PRODUCT, PRODUCT])
    reads = [read for record in outcome.trace if record.core == "cube core 1" for read in record.reads]
    assert next(read[1] for read in reads if read[0] == "y") == first_k * N * 2


ASKS, WAITS, READS = 1, 2, 4
asynchronous = with_matmul("PLAIN", f"""
    auto mine = c[GetBlockIdx() * 2 * M * N];
    mm.IterateAll<false>(mine, 0, false, option & {ASKS});
    if (option & {WAITS}) mm.WaitIterateAll();
    if (option & {READS}) DataCopy(At<float>(0), mine, M * N);
    else Duplicate(At<float>(0), 0.0f, M * N);
    Drain();
    DataCopy(mine[M * N], At<float>(0), M * N);
    Drain();
""", "__mix__(1, 2)")  # fmt: skip


def test_a_vector_core_can_read_the_product_that_it_has_waited_for():
    assert_array_equal(result(asynchronous((4, M, N), option=ASKS | WAITS | READS)), [PRODUCT] * 4)


def test_a_product_that_the_kernel_does_not_read_needs_no_wait():
    assert_array_equal(result(asynchronous((4, M, N)))[::2], [PRODUCT] * 2)


@pytest.mark.parametrize(("option", "kind"), [(READS, "race"), (ASKS, "flag"), (WAITS, "deadlock")])
def test_an_asynchronous_product_and_its_wait_go_together(option, kind):
    kinds = {finding.kind for finding in asynchronous((4, M, N), option=option).findings}
    assert kinds - {"uninitialized"} == {kind}


no_workspace = with_matmul("PLAIN", "", "__mix__(1, 2)", "GetSysWorkSpacePtr()")


def test_a_mixed_kernel_must_set_the_system_workspace():
    (finding,) = no_workspace(0).findings
    assert finding.kind == "parameter" and "SetSysWorkspace" in finding.message


# The low bit of `option` is the direction of Mmad. The rest is 0 for float, or 1 + the rounding mode of HF32.
with_modes = kernels.add("""
    Fetch(x, y);
    Move(L0A<float>(), 0, 4);
    Move(L0B<float>(), Y, 4);
    option & 1 ? SetMMColumnMajor() : SetMMRowMajor();
    SetHF32Mode(option > 1 ? HF32Mode::ENABLE : HF32Mode::DISABLE);
    SetHF32TransMode(option > 3 ? HF32TransMode::NEAREST_ZERO : HF32TransMode::NEAREST_EVEN);
    Multiply<float>(32, 32, 16);
    Store<float>(out, 32, 32);
    SetHF32Mode(HF32Mode::DISABLE);
""", "__cube__")  # fmt: skip


def multiply(a, b, option):
    x, y = half_of_l1(fractals(a, rows_first=True)), half_of_l1(fractals(b.T))
    return result(with_modes(x, y, out=((32, 32), np.float32), option=option))


@pytest.mark.parametrize("option", [0, 1], ids=["SetMMRowMajor", "SetMMColumnMajor"])
def test_the_direction_of_mmad_leaves_the_product_as_it_is(option):
    a, b = integers(2, (32, 16), np.float32), integers(3, (16, 32), np.float32)
    assert_array_equal(multiply(a, b, option), exact(a, b))


@pytest.mark.parametrize(("option", "rounded"), [(2, [0, 0, 1, 2]), (4, [0, 1, 1, 2])], ids=["even", "away"])
def test_the_rounding_mode_of_hf32_decides_ties(option, rounded):
    step, signs = 2.0**-11, np.array([[1], [-1]])
    a = np.zeros((32, 16), np.float32)
    a[:2, :4] = signs * (1 + step * np.array([0.25, 0.5, 0.75, 1.5]))
    got = multiply(a, np.eye(16, 32, dtype=np.float32), option)
    assert_array_equal(got[:2, :4], signs * (1 + step * np.array(rounded)))


padded_map = kernels.add("""
    Fetch(x, y);
    const uint8_t pads[4] = {1, 2, 0, 1};
    Load3DSetFMatrixCal(3, 5, pads);
    SetLoadDataPaddingValue(half(-3));
    LoadData3DParamsV2Pro params;
    params.channelSize = 16;
    params.extConfig = 32 << 16 | 16;
    LoadData(L0A<half>(), L1<half>(), params);
    Move(L0B<half>(), Y, 1);
    Multiply<half>(32, 16, 16);
    Store<float>(out, 32, 16);
""", "__cube__")  # fmt: skip


def test_a_feature_map_is_padded_left_right_top_and_bottom():
    image, b = integers(4, (3, 5, 16), np.float16), integers(5, (16, 16), np.float16)
    pixels = np.pad(image, [(0, 1), (1, 2), (0, 0)], constant_values=-3).reshape(32, 16)
    got = padded_map(half_of_l1(image), half_of_l1(fractals(b.T)), out=((32, 16), np.float32))
    assert_array_equal(result(got), exact(pixels, b))
