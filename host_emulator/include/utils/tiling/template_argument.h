// A kernel template's parameters, and the tiling key that packs their values.
#pragma once

#include <cstdint>
#include <initializer_list>

#if defined(CATEMU_CLANG) && !defined(ASCENDC_CPU_DEBUG)
#include "graph/c_types.h"
#endif

#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7
#define ASCENDC_TPL_AICORE 8
#define ASCENDC_TPL_VECTORCORE 9
#define ASCENDC_TPL_MIX_AICORE 10
#define ASCENDC_TPL_MIX_VECTOR_CORE 11
#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2
#define ASCENDC_TPL_INPUT(index) (100000000 + (index))
#define ASCENDC_TPL_OUTPUT(index) (900000000 + (index))

constexpr uint64_t INVALID_TILING_KEY = ~uint64_t{0};

namespace catemu {

// One parameter's bits in a key. They hold its value, or for an integer the value's place among those declared.
class KeyField {
public:
    constexpr explicit KeyField(int bits) : bits(bits) {}

    // A list; or a count of ranges, the ends of each, and with ASCENDC_TPL_UI_MIX a list after them.
    constexpr KeyField(int bits, std::initializer_list<uint64_t> declared) : bits(bits) {
        const uint64_t* next = declared.begin();
        for (uint64_t ranges = *next++ == ASCENDC_TPL_UI_LIST ? 0 : *next++; ranges > 0; --ranges, next += 2) {
            spans[count++] = {next[0], next[1]};
        }
        for (; next != declared.end(); ++next) {
            spans[count++] = {*next, *next};
        }
    }

    // Each gives INVALID_TILING_KEY for what was not declared.
    constexpr uint64_t encode(uint64_t value) const {
        uint64_t place = 0;
        for (int index = 0; index < count; place += spans[index++].size()) {
            if (value - spans[index].first < spans[index].size()) {
                return place + value - spans[index].first;
            }
        }
        return count ? INVALID_TILING_KEY : value;
    }
    constexpr uint64_t decode(uint64_t place) const {
        for (int index = 0; index < count; place -= spans[index++].size()) {
            if (place < spans[index].size()) {
                return spans[index].first + place;
            }
        }
        return count ? INVALID_TILING_KEY : place;
    }

    int bits;

private:
    struct Span {
        uint64_t first, last;
        constexpr uint64_t size() const { return last - first + 1; }
    };
    Span spans[256] = {};
    int count = 0;
};

template <int count, class... Values>
constexpr uint64_t tilingKeyOf(const KeyField (&fields)[count], Values... values) {
    const uint64_t given[] = {static_cast<uint64_t>(values)...};
    uint64_t key = 0;
    for (int index = 0, shift = 0; index < count && index < int{sizeof...(values)}; shift += fields[index++].bits) {
        const uint64_t encoded = fields[index].encode(given[index]);
        if (encoded == INVALID_TILING_KEY || shift + fields[index].bits > 64) {
            return INVALID_TILING_KEY;
        }
        key |= encoded << shift;
    }
    return key;
}

template <int count>
constexpr uint64_t argumentIn(uint64_t key, const KeyField (&fields)[count], int index) {
    for (int before = 0; before < index; ++before) {
        key >>= fields[before].bits;
    }
    return fields[index].decode(key & ~uint64_t{0} >> (64 - fields[index].bits));
}

} // namespace catemu

#define ASCENDC_TPL_ARGS_DECL(operator_, ...) static constexpr ::catemu::KeyField catemu_key_fields[] = {__VA_ARGS__}
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) ::catemu::KeyField(bits, {__VA_ARGS__})
#define ASCENDC_TPL_BOOL_DECL(...) ::catemu::KeyField(1)
#define ASCENDC_TPL_DTYPE_DECL(...) ::catemu::KeyField(8)
#define ASCENDC_TPL_DATATYPE_DECL(...) ::catemu::KeyField(8)
#define ASCENDC_TPL_FORMAT_DECL(...) ::catemu::KeyField(8)
#define ASCENDC_TPL_KERNEL_TYPE_DECL(...) ::catemu::KeyField(8)

// It lists the instances that CANN builds ahead. Here the key picks one.
#define ASCENDC_TPL_SEL(...)

#define GET_TPL_TILING_KEY(...) ::catemu::tilingKeyOf(catemu_key_fields, __VA_ARGS__)
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))

#if defined(CATEMU_CLANG) && !defined(ASCENDC_CPU_DEBUG)
template <int number>
struct TypeFromId {
    using type = void;
};
#define CATEMU_TYPE_FROM_ID(number, Type)                                                                              \
    template <>                                                                                                        \
    struct TypeFromId<C_DT_##number> {                                                                                 \
        using type = Type;                                                                                             \
    };
CATEMU_TYPE_FROM_ID(FLOAT, float)
CATEMU_TYPE_FROM_ID(FLOAT16, half)
CATEMU_TYPE_FROM_ID(BF16, bfloat16_t)
CATEMU_TYPE_FROM_ID(DOUBLE, double)
CATEMU_TYPE_FROM_ID(BOOL, bool)
CATEMU_TYPE_FROM_ID(INT4, AscendC::int4b_t)
CATEMU_TYPE_FROM_ID(INT8, int8_t)
CATEMU_TYPE_FROM_ID(INT16, int16_t)
CATEMU_TYPE_FROM_ID(INT32, int32_t)
CATEMU_TYPE_FROM_ID(INT64, int64_t)
CATEMU_TYPE_FROM_ID(UINT8, uint8_t)
CATEMU_TYPE_FROM_ID(UINT16, uint16_t)
CATEMU_TYPE_FROM_ID(UINT32, uint32_t)
CATEMU_TYPE_FROM_ID(UINT64, uint64_t)
#if CATEMU_HAS_SMALL_FLOATS
CATEMU_TYPE_FROM_ID(HIFLOAT8, hifloat8_t)
CATEMU_TYPE_FROM_ID(FLOAT8_E5M2, float8_e5m2_t)
CATEMU_TYPE_FROM_ID(FLOAT8_E4M3FN, float8_e4m3_t)
CATEMU_TYPE_FROM_ID(FLOAT4_E2M1, float4_e2m1x2_t)
CATEMU_TYPE_FROM_ID(FLOAT4_E1M2, float4_e1m2x2_t)
#endif
#undef CATEMU_TYPE_FROM_ID
#endif
