// What every host tiling class of the Matmul API takes. Each gives a valid tiling, which need not be CANN's.
#pragma once

#include "catemu/matmul_tiling.h"
#include "lib/matmul/matmul_tilingdata.h"
#include "tiling/platform/platform_ascendc.h"

namespace matmul_tiling {

constexpr int32_t UINT8_BYTES = 1, INT8_BYTES = 1, FP16_BYTES = 2, FP32_BYTES = 4, C0_SIZE = 16, C0_BYTE_SIZE = 32,
                  BITS_PER_BYTE = 8;

// clang-format off
enum class DataType : int32_t {
    DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT32, DT_UINT8, DT_INT16 = 6, DT_UINT16, DT_UINT32, DT_INT64, DT_UINT64,
    DT_DOUBLE, DT_BOOL, DT_STRING, DT_DUAL_SUB_INT8, DT_DUAL_SUB_UINT8, DT_COMPLEX64, DT_COMPLEX128, DT_QINT8,
    DT_QINT16, DT_QINT32, DT_QUINT8, DT_QUINT16, DT_RESOURCE, DT_STRING_REF, DT_DUAL, DT_VARIANT, DT_BF16,
    DT_UNDEFINED, DT_INT4, DT_UINT1, DT_INT2, DT_UINT2, DT_BFLOAT16, DT_HIFLOAT8, DT_FLOAT8_E4M3FN, DT_FLOAT8_E5M2,
    DT_FLOAT4_E2M1, DT_FLOAT8_E8M0, DT_FLOAT4_E1M2, DT_MAX,
};
enum class TPosition : int32_t {
    GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, SPM, TSCM, MAX, LCM = VECCALC, SHM = SPM,
};
// clang-format on
enum class CubeFormat : int32_t { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, COLUMN_MAJOR, ROW_MAJOR = ND };
enum class MatrixTraverse : int32_t { NOSET, FIRSTM, FIRSTN };
enum class MatrixMadType : int32_t { NORMAL, HF32, MXMODE };
enum class DequantType : int32_t { SCALAR, TENSOR };
enum class ScheduleType : int32_t { INNER_PRODUCT, OUTER_PRODUCT, N_BUFFER_33 };

struct SysTilingTempBufSize {
    int32_t ubSize = 0, l1Size = 0, l0cSize = 0;
};

struct PlatformInfo {
    platform_ascendc::SocVersion socVersion;
    uint64_t l1Size = 0, l0CSize = 0, ubSize = 0, l0ASize = 0, l0BSize = 0;
};

struct MatmulConfigParams {
    MatmulConfigParams(int32_t type = 1, bool cachesUb = false, ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                       MatrixTraverse order = MatrixTraverse::NOSET, bool vectorCopies = false)
        : mmConfigType(type), enableL1CacheUB(cachesUb), scheduleType(schedule), traverse(order),
          enVecND2NZ(vectorCopies) {}

    int32_t mmConfigType;
    bool enableL1CacheUB;
    ScheduleType scheduleType;
    MatrixTraverse traverse;
    bool enVecND2NZ;
};

class MatmulApiTilingBase {
public:
    MatmulApiTilingBase() {}
    explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC&) {}
    explicit MatmulApiTilingBase(const PlatformInfo& platform) {
        SetBufferSpace(platform.l1Size, platform.l0CSize, platform.ubSize);
    }
    virtual ~MatmulApiTilingBase() = default;

    int32_t SetAType(TPosition pos, CubeFormat type, DataType dataType, bool isTrans = false) {
        return describe(wishes.a, pos, type, dataType, isTrans);
    }
    int32_t SetBType(TPosition pos, CubeFormat type, DataType dataType, bool isTrans = false) {
        return describe(wishes.b, pos, type, dataType, isTrans);
    }
    int32_t SetCType(TPosition pos, CubeFormat type, DataType dataType) {
        return describe(wishes.c, pos == TPosition::CO1 ? TPosition::GM : pos, type, dataType, false);
    }
    int32_t SetBiasType(TPosition, CubeFormat, DataType) { return 0; } // there is always room for the widest
    int32_t SetScaleAType(TPosition, CubeFormat, bool = false) { return set(wishes.isScaled, true); }
    int32_t SetScaleBType(TPosition, CubeFormat, bool = true) { return set(wishes.isScaled, true); }
    int32_t SetMadType(MatrixMadType madType) { return set(wishes.isScaled, madType == MatrixMadType::MXMODE); }
    int32_t SetSparse(bool isSparse = false) { return set(wishes.isSparse, isSparse); }
    int32_t SetDequantType(DequantType type) { return set(wishes.scalesColumns, type == DequantType::TENSOR); }
    int32_t EnableBias(bool isBias = false) { return set(chosen.isBias, isBias); }
    int32_t SetBias(bool isBias = false) { return EnableBias(isBias); }

    virtual int32_t SetShape(int32_t m, int32_t n, int32_t k) { return set(wishes.shape, {m, n, k}); }
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) {
        return set(chosen.M, m) | set(chosen.N, n) | set(chosen.Ka, ka) | set(chosen.Kb, kb);
    }

#define CATEMU_LAYOUT(X, S, D)                                                                                         \
    int32_t Set##X##Layout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {                                    \
        return set(chosen.X##LayoutInfoB, b) | set(chosen.X##LayoutInfo##S, s) | set(chosen.X##LayoutInfoN, n) |       \
               set(chosen.X##LayoutInfoG, g) | set(chosen.X##LayoutInfo##D, d);                                        \
    }
    CATEMU_LAYOUT(A, S, D)
    CATEMU_LAYOUT(B, S, D)
    CATEMU_LAYOUT(C, S1, S2)
#undef CATEMU_LAYOUT
    int32_t SetBatchNum(int32_t batch) { return set(chosen.BatchNum, batch); }
    int32_t SetBatchInfoForNormal(int32_t batchA, int32_t batchB, int32_t m, int32_t n, int32_t k) {
        const int32_t batch = batchA > batchB ? batchA : batchB;
        return SetALayout(batchA, m, 1, 1, k) | SetBLayout(batchB, n, 1, 1, k) | SetCLayout(batch, m, 1, 1, n) |
               SetBatchNum(batch);
    }

    int32_t SetFixSplit(int32_t m = -1, int32_t n = -1, int32_t k = -1) {
        const auto isValid = [](int32_t extent, int32_t unit) {
            return extent == -1 || (extent > 0 && extent % unit == 0);
        };
        return isValid(m, 16) && isValid(n, 16) && isValid(k, 256 / wishes.a.bits) ? set(wishes.base, {m, n, k}) : -1;
    }
    int32_t SetSplitRange(int32_t maxM = -1, int32_t maxN = -1, int32_t maxK = -1, int32_t minM = -1, int32_t minN = -1,
                          int32_t minK = -1) {
        return set(wishes.mostBase, {maxM, maxN, maxK}) | set(wishes.leastBase, {minM, minN, minK});
    }
    int32_t SetBufferSpace(int32_t l1Size = -1, int32_t l0CSize = -1, int32_t ubSize = -1, int32_t btSize = -1) {
        const auto limit = [](int64_t& room, int32_t bytes) {
            return bytes < -1 ? -1 : bytes < 0 ? 0 : set(room, bytes);
        };
        return limit(wishes.l1, l1Size) | limit(wishes.l0c, l0CSize) | limit(wishes.ub, ubSize) |
               limit(wishes.biasTable, btSize);
    }
    int32_t SetTraverse(MatrixTraverse order) { return set(chosen.iterateOrder, order == MatrixTraverse::FIRSTN); }
    // Its page says that it has no effect yet.
    int32_t SetDoubleBuffer(bool, bool, bool, bool, bool = true, bool = true) { return 0; }
    void SetMatmulConfigParams(int32_t /*mmConfigType*/ = 1, bool /*enableL1CacheUB*/ = false,
                               ScheduleType scheduleType = ScheduleType::INNER_PRODUCT,
                               MatrixTraverse traverse = MatrixTraverse::NOSET, bool /*enVecND2NZ*/ = false) {
        wishes.threeByThree = scheduleType == ScheduleType::N_BUFFER_33;
        if (traverse != MatrixTraverse::NOSET) {
            SetTraverse(traverse);
        }
    }
    void SetMatmulConfigParams(const MatmulConfigParams& params) {
        SetMatmulConfigParams(params.mmConfigType, params.enableL1CacheUB, params.scheduleType, params.traverse);
    }

    virtual int64_t GetTiling(optiling::TCubeTiling& tiling) { return GetTiling(tiling.fields); }
    virtual int64_t GetTiling(AscendC::tiling::TCubeTiling& tiling) {
        return catemu::matmul::chooseTiling(wishes, chosen) ? set(tiling, chosen) : -1;
    }
    int32_t GetBaseM() const { return chosen.baseM; }
    int32_t GetBaseN() const { return chosen.baseN; }
    int32_t GetBaseK() const { return chosen.baseK; }

protected:
    template <class T>
    struct Exactly {
        using Type = T;
    };
    template <class T>
    static int32_t set(T& field, const typename Exactly<T>::Type& value) {
        field = value;
        return 0;
    }

    // The parts into which the tiling cuts M and N.
    int32_t countCores(int32_t& dim, int32_t& mDim, int32_t& nDim) const {
        if (chosen.usedCoreNum <= 0) {
            return -1;
        }
        mDim = ((wishes.shape.m > 0 ? wishes.shape.m : chosen.M) - 1) / chosen.singleCoreM + 1;
        nDim = ((wishes.shape.n > 0 ? wishes.shape.n : chosen.N) - 1) / chosen.singleCoreN + 1;
        return set(dim, chosen.usedCoreNum);
    }

    catemu::matmul::Wishes wishes;
    AscendC::tiling::TCubeTiling chosen;

private:
    static int32_t describe(catemu::matmul::Side& side, TPosition pos, CubeFormat format, DataType type, bool isTrans) {
        using D = DataType;
        const bool isNibble = type == D::DT_INT4 || type == D::DT_FLOAT4_E2M1 || type == D::DT_FLOAT4_E1M2;
        const int bits = type == D::DT_FLOAT || type == D::DT_INT32                              ? 32
                         : type == D::DT_FLOAT16 || type == D::DT_BF16 || type == D::DT_BFLOAT16 ? 16
                         : isNibble                                                              ? 4
                                                                                                 : 8;
        return set(side, {bits, pos == TPosition::GM, format == CubeFormat::NZ, isTrans});
    }
};

} // namespace matmul_tiling

// What the API takes of each buffer for a tiling.
#define CATEMU_TMP_BUF_SIZE(Name)                                                                                      \
    inline int32_t Name##V2(AscendC::tiling::TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& bufSize) {      \
        bufSize = {tiling.shareUbSize, tiling.shareL1Size, tiling.shareL0CSize};                                       \
        return 0;                                                                                                      \
    }                                                                                                                  \
    inline int32_t Name(optiling::TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& bufSize) {                 \
        return Name##V2(tiling.fields, bufSize);                                                                       \
    }
