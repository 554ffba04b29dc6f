// The host's tiling for the Matmul API. It gives a valid tiling, which need not be the one that CANN would choose.
#pragma once

#include <algorithm>
#include <cstring>
#include <tuple>

#include "highlevel/host/tiling_api.h"
#include "kernel_tiling/kernel_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

class TCubeTiling {
public:
#define CATEMU_FIELD(name)                                                                                             \
    int32_t get_##name() const { return fields.name; }                                                                 \
    void set_##name(int32_t value) { fields.name = value; }
    CATEMU_CUBE_TILING(CATEMU_FIELD)
#undef CATEMU_FIELD

    size_t GetDataSize() const { return sizeof(fields); }
    void SaveToBuffer(void* buffer, size_t capacity) const {
        __builtin_memcpy(buffer, &fields, std::min(capacity, sizeof(fields)));
    }

    AscendC::tiling::TCubeTiling fields;
};

} // namespace optiling

namespace matmul_tiling {

enum class TPosition : int32_t { GM, VECIN, VECOUT, VECCALC, LCM = VECCALC };
enum class CubeFormat : int32_t { ND };
enum class DataType : int32_t { DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT32, DT_BF16 = 27, DT_BFLOAT16 = DT_BF16 };
enum class MatrixTraverse : int32_t { NOSET, FIRSTM, FIRSTN };

class MatmulApiTiling {
public:
    MatmulApiTiling() {}
    explicit MatmulApiTiling(const platform_ascendc::PlatformAscendC&) {}

    int32_t SetAType(TPosition, CubeFormat, DataType type, bool = false) {
        width = type == DataType::DT_FLOAT ? 4 : type == DataType::DT_INT8 ? 1 : 2;
        return 0;
    }
    int32_t SetBType(TPosition, CubeFormat, DataType, bool = false) { return 0; }
    int32_t SetCType(TPosition position, CubeFormat, DataType) { return set(resultInUb, position != TPosition::GM); }
    int32_t SetBiasType(TPosition, CubeFormat, DataType) { return 0; }
    int32_t SetShape(int32_t m, int32_t n, int32_t k) { return set(shape, {m, n, k}); }
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) {
        std::tie(tiling.M, tiling.N, tiling.Ka, tiling.Kb) = std::tie(m, n, ka, kb);
        return 0;
    }
    int32_t EnableBias(bool isBias = false) { return set(tiling.isBias, isBias); }
    int32_t SetBias(bool isBias = false) { return EnableBias(isBias); }
    int32_t SetTraverse(MatrixTraverse order) { return set(tiling.iterateOrder, order == MatrixTraverse::FIRSTN); }

    int32_t SetFixSplit(int32_t m = -1, int32_t n = -1, int32_t k = -1) {
        const auto isValid = [](int32_t extent, int64_t unit) {
            return extent == -1 || (extent > 0 && extent % unit == 0);
        };
        return isValid(m, 16) && isValid(n, 16) && isValid(k, 32 / width) ? set(fixed, {m, n, k}) : -1;
    }

    int32_t SetBufferSpace(int32_t l1Bytes = -1, int32_t l0cBytes = -1, int32_t ubBytes = -1, int32_t = -1) {
        l1 = l1Bytes < 0 ? capacity(catemu::Space::L1) : l1Bytes;
        l0c = l0cBytes < 0 ? capacity(catemu::Space::L0C) : l0cBytes;
        ub = ubBytes < 0 ? capacity(catemu::Space::UB) : ubBytes;
        return 0;
    }

    int64_t GetTiling(optiling::TCubeTiling& result) { return GetTiling(result.fields); }

    int64_t GetTiling(AscendC::tiling::TCubeTiling& result) {
        const Extents whole{shape.m > 0 ? shape.m : tiling.M, shape.n > 0 ? shape.n : tiling.N,
                            shape.k > 0 ? shape.k : tiling.Ka};
        if (std::min({whole.m, whole.n, whole.k, int64_t{cores}, int64_t{tiling.M}}) <= 0) {
            return -1;
        }
        shareOut(whole);
        if (!chooseBlocks()) {
            return -1;
        }
        result = tiling;
        return 0;
    }

    int32_t GetBaseM() const { return tiling.baseM; }
    int32_t GetBaseN() const { return tiling.baseN; }
    int32_t GetBaseK() const { return tiling.baseK; }

protected:
    struct Extents {
        int64_t m = -1, n = -1, k = -1;
    };

    template <class T>
    static int32_t set(T& field, const std::common_type_t<T>& value) {
        field = value;
        return 0;
    }

    int32_t cores = 1;
    Extents single;

private:
    static int64_t capacity(catemu::Space space) { return catemu::chipInfo().capacity[static_cast<int>(space)]; }
    static int64_t parts(int64_t extent, int64_t unit) { return (extent + unit - 1) / unit; }
    static int64_t rounded(int64_t extent, int64_t unit) { return parts(extent, unit) * unit; }

    // The least work for each core, and then the fewest rows to load. Where the base block is given, A is loaded again
    // for each column of blocks.
    void shareOut(const Extents& whole) {
        std::pair<int64_t, int64_t> best{INT64_MAX, 0};
        for (int64_t rows = cores; rows > 0; --rows) {
            const int64_t m = std::min(
                whole.m, single.m > 0 ? single.m : rounded(parts(whole.m, rows), std::max<int64_t>(fixed.m, 16)));
            const int64_t n =
                std::min(whole.n, single.n > 0 ? single.n
                                               : rounded(parts(whole.n, cores / rows), std::max<int64_t>(fixed.n, 16)));
            if (const std::pair cost{m * n, m * (fixed.n > 0 ? parts(n, fixed.n) : 1) + n}; cost < best) {
                best = cost;
                tiling.singleCoreM = m;
                tiling.singleCoreN = n;
            }
        }
        tiling.singleCoreK = single.k > 0 ? single.k : whole.k;
        tiling.usedCoreNum =
            std::min<int64_t>(cores, parts(whole.m, tiling.singleCoreM) * parts(whole.n, tiling.singleCoreN));
    }

    bool chooseBlocks() {
        const int64_t room = (resultInUb ? std::min(l0c, ub) : l0c) / 4, l0 = capacity(catemu::Space::L0A) / width,
                      grain = width == 1 ? 32 : 16;
        const int64_t m = fixed.m > 0 ? fixed.m : std::min<int64_t>(rounded(tiling.singleCoreM, 16), 128);
        const int64_t n =
            fixed.n > 0 ? fixed.n : std::min<int64_t>({rounded(tiling.singleCoreN, 16), 256, room / m / 16 * 16});
        const int64_t k = fixed.k > 0
                              ? fixed.k
                              : std::min(rounded(tiling.singleCoreK, grain), l0 / 2 / std::max(m, n) / grain * grain);
        const int64_t biasBytes = tiling.isBias ? rounded(4 * n, 128) : 0;
        if (n <= 0 || k <= 0 || k * width % 32 || m * n > room || std::max(m, n) * k > l0 ||
            biasBytes > capacity(catemu::Space::Bias)) {
            return false;
        }
        const int64_t steps = std::min((l1 - biasBytes) / (2 * (m + n) * k * width), parts(tiling.singleCoreK, k));
        std::tie(tiling.baseM, tiling.baseN, tiling.baseK) = std::tie(m, n, k);
        tiling.stepKa = tiling.stepKb = steps;
        tiling.depthA1 = tiling.depthB1 = 2 * steps;
        tiling.stepM = tiling.stepN = tiling.dbL0C = 1;
        tiling.dbL0A = 2 * m * k <= l0 ? 2 : 1;
        tiling.dbL0B = 2 * n * k <= l0 ? 2 : 1;
        return steps > 0;
    }

    AscendC::tiling::TCubeTiling tiling;
    Extents shape, fixed;
    int64_t width = 2, l1 = capacity(catemu::Space::L1), l0c = capacity(catemu::Space::L0C),
            ub = capacity(catemu::Space::UB);
    bool resultInUb = false;
};

class MultiCoreMatmulTiling : public MatmulApiTiling {
public:
    using MatmulApiTiling::MatmulApiTiling;

    int32_t SetDim(int32_t count) { return set(cores, count); }
    int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1) { return set(single, {m, n, k}); }
};

} // namespace matmul_tiling
