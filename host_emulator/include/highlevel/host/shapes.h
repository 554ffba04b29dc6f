// What the host's functions for the high-level API share.
#pragma once

#include <algorithm>
#include <cstring>

#include "catemu/scratch.h"
#include "graph/tensor.h"
#include "highlevel/options.h"
#include "highlevel/tilings.h"
#include "register/tilingdata_base.h"
#include "securec.h"
#include "tiling/platform/platform_ascendc.h"

// The host's twin of each tiling struct, with the same bytes.
namespace optiling {
#define CATEMU_WORD(name) TILING_DATA_FIELD_DEF(uint32_t, name)
#define CATEMU_TILING(Name, FAMILY)                                                                                    \
    BEGIN_TILING_DATA_DEF(Name) CATEMU_##FAMILY##_FIELDS(CATEMU_WORD, TILING_DATA_FIELD_DEF) END_TILING_DATA_DEF
CATEMU_TILINGS(CATEMU_TILING)
#undef CATEMU_TILING
#undef CATEMU_WORD
} // namespace optiling

namespace AscendC {
using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;
} // namespace AscendC

namespace catemu::library {

using Shape = const ge::Shape&;

inline int64_t columnsOf(Shape shape) { return std::max<int64_t>(shape.GetDim(shape.GetDimNum() - 1), 1); }
inline int64_t rowsOf(Shape shape) { return shape.GetShapeSize() / columnsOf(shape); }

inline void give(const Scratch& scratch, uint32_t& most, uint32_t& least) {
    most = scratch.most;
    least = scratch.least;
}

// A kernel's struct, whose bytes go to the host's twin at the end of its life.
template <class Tiling>
struct Filling : Tiling {
    explicit Filling(void* twin) : twin(twin) {}
    ~Filling() { std::memcpy(twin, static_cast<Tiling*>(this), sizeof(Tiling)); }

    void* twin;
};

// The factor and the constant of a size that is linear in a source's bytes.
template <class Size>
void giveFactors(int64_t width, Size mostFor, uint32_t& factor, uint32_t& extra) {
    constexpr int64_t count = 4096;
    const int64_t once = mostFor(count), growth = mostFor(2 * count) - once;
    factor = alignedUp(growth, count * width) / (count * width);
    extra = once - growth;
}

} // namespace catemu::library

// Declares a function twice: for a kernel's struct, which the body sees as `tiling`, and for the host's twin of it.
// `before` and `after` are the other parameters, and `arguments` passes them all on.
// clang-format off
#define CATEMU_HOST_UNPACK(...) __VA_ARGS__
#define CATEMU_TILES(Result, Name, Tiling, before, after, arguments, ...) \
    inline Result Name(CATEMU_HOST_UNPACK before, ::Tiling& tiling CATEMU_HOST_UNPACK after) { \
        using namespace catemu::library; \
        __VA_ARGS__; \
    } \
    inline Result Name(CATEMU_HOST_UNPACK before, optiling::Tiling& twin CATEMU_HOST_UNPACK after) { \
        catemu::library::Filling<::Tiling> tiling(&twin); \
        return Name arguments; \
    }
#define CATEMU_SHAPE const TensorShape&
#define CATEMU_PLATFORM const platform_ascendc::PlatformAscendC&
#define CATEMU_MAX_MIN uint32_t& maxValue, uint32_t& minValue
#define CATEMU_FACTORS uint32_t& maxLiveNodeCount, uint32_t& extraBuffer
// A function that gives the two limits of `scratch`, and two that return one each.
#define CATEMU_SIZES(Name, parameters, ...) \
    inline void Name parameters { using namespace catemu::library; give(__VA_ARGS__, maxValue, minValue); }
#define CATEMU_EACH_SIZE(Name, parameters, ...) \
    inline uint32_t Get##Name##MaxTmpSize parameters { using namespace catemu::library; return (__VA_ARGS__).most; } \
    inline uint32_t Get##Name##MinTmpSize parameters { using namespace catemu::library; return (__VA_ARGS__).least; }
// clang-format on
