#include "instructions/narrow_formats.h"

#include <array>
#include <cmath>
#include <mutex>

#include "instructions/arithmetic.h"
#include "machine/memory.h"

namespace catemu {

namespace {

struct Format {
    int mantissaBits, bias;
    uint8_t sign, largest, overflow, nan; // as bits; the 4-bit formats have neither infinity nor NaN
};

constexpr Format formatOf(Narrow narrow) {
    return narrow == Narrow::E4M3   ? Format{3, 7, 0x80, 0x7e, 0x7f, 0x7f}
           : narrow == Narrow::E5M2 ? Format{2, 15, 0x80, 0x7b, 0x7c, 0x7f}
           : narrow == Narrow::E2M1 ? Format{1, 1, 0x8, 0x7, 0x7, 0}
                                    : Format{2, 1, 0x8, 0x7, 0x7, 0};
}

float whole(float value, Rounding rounding) {
    roundToWhole(&value, &value, 1, rounding);
    return value;
}

// After the sign, a prefix code gives the exponent's width. The exponent is a sign and a magnitude with a hidden one.
float decodeHiFloat8(uint8_t bits) {
    const int rest = bits & 0x7f, width = rest >= 0x20 ? (rest >> 5) + 1 : rest >> 4,
              mantissaBits = std::min(3, 5 - width);
    const int field = rest >> mantissaBits & lowBits(width), half = 1 << width >> 1;
    const int exponent = field & half ? -field : field + half;
    const float value = rest == 0x6f ? INFINITY
                        : rest >= 8
                            ? std::ldexp(1 << mantissaBits | (rest & lowBits(mantissaBits)), exponent - mantissaBits)
                        : rest ? std::ldexp(1, rest - 23)
                               : 0;
    return bits == 0x80 ? NAN : bits & 0x80 ? -value : value;
}

// To the nearest, and of two the one away from zero. Infinity stands where 1.5 x 2^15 would.
uint8_t encodeHiFloat8(float value, bool saturate, bool keepsNan) {
    static const auto ascending = [] {
        std::array<std::pair<float, uint8_t>, 128> table;
        for (int bits = 0; bits < 128; ++bits) {
            table[bits] = {std::min(decodeHiFloat8(bits), 0x1.8p15f), bits};
        }
        std::sort(table.begin(), table.end());
        return table;
    }();
    if (std::isnan(value)) {
        return saturate && !keepsNan ? 0 : 0x80;
    }
    const float size = std::fabs(value);
    const auto above =
        std::lower_bound(ascending.begin() + 1, ascending.end() - 1 - saturate, std::pair<float, uint8_t>{size, 0});
    const uint8_t bits = (size < (above[-1].first + above->first) / 2 ? above[-1] : *above).second;
    return bits && value < 0 ? bits | 0x80 : bits;
}

uint8_t encode(Narrow narrow, float value, Rounding rounding, bool saturate, bool keepsNan) {
    if (narrow == Narrow::HiF8) {
        return encodeHiFloat8(value, saturate, keepsNan);
    }
    if (narrow == Narrow::Int4) {
        const float limit = saturate || std::isinf(value) ? 8 : 0x1p30f;
        return std::isnan(value) ? 0 : int(std::clamp(whole(value, rounding), -limit, limit - 1)) & 0xf;
    }
    if (narrow == Narrow::E8M0) {
        return std::isnan(value) ? 0xff : value == 0 ? 0 : std::clamp(std::ilogb(value), -127, 127) + 127;
    }
    const Format format = formatOf(narrow);
    if (std::isnan(value)) {
        return saturate && !keepsNan ? 0 : format.nan;
    }
    const int exponent = std::clamp(std::ilogb(value), 1 - format.bias, 127);
    const float steps = std::fabs(whole(std::ldexp(value, format.mantissaBits - exponent), rounding));
    const float bits = ((exponent + format.bias - 1) << format.mantissaBits) + steps;
    const uint8_t magnitude = bits <= format.largest ? uint8_t(bits) : saturate ? format.largest : format.overflow;
    return magnitude | (std::signbit(value) ? format.sign : 0);
}

} // namespace

float decodeNarrow(Narrow narrow, uint8_t bits) {
    if (narrow == Narrow::HiF8) {
        return decodeHiFloat8(bits);
    }
    if (narrow == Narrow::Int4) {
        return (bits ^ 8) - 8;
    }
    if (narrow == Narrow::E8M0) {
        return bits == 0xff ? NAN : std::ldexp(1.0f, bits - 127);
    }
    const Format format = formatOf(narrow);
    const int magnitude = bits & (format.sign - 1), exponent = std::max(magnitude >> format.mantissaBits, 1);
    const int steps = magnitude - ((exponent - 1) << format.mantissaBits);
    const float value = magnitude <= format.largest ? std::ldexp(steps, exponent - format.bias - format.mantissaBits)
                        : narrow == Narrow::E5M2 && magnitude == format.overflow ? INFINITY
                                                                                 : NAN;
    return bits & format.sign ? -value : value;
}

void widenNarrow(Type type, void* to, Narrow narrow, const uint8_t* from, int64_t bytes) {
    // What each byte becomes: one element of 16 or 32 bits, or two of 16.
    struct Table {
        std::once_flag made;
        uint32_t bits[256];
        uint8_t lows[16], highs[16];
    };
    static Table tables[int(Narrow::E1M2) + 1][int(Type::Other)];
    const int count = elementsPerByte(narrow);
    Table& table = tables[int(narrow)][int(type)];
    std::call_once(table.made, [&] {
        for (int byte = 0; byte < 256; ++byte) {
            const float values[] = {decodeNarrow(narrow, count == 2 ? byte & 0xf : byte),
                                    decodeNarrow(narrow, byte >> 4)};
            convert(type, &table.bits[byte], Type::F32, values, count, Rounding::None);
        }
        for (int nibble = 0; nibble < 16; ++nibble) {
            table.lows[nibble] = table.bits[nibble];
            table.highs[nibble] = table.bits[nibble] >> 8;
        }
    });
    if (count == 2 && widthOf(type) == 2) { // a nibble picks each byte of its element from sixteen
        const __m128i lows = _mm_loadu_si128((const __m128i*)table.lows),
                      highs = _mm_loadu_si128((const __m128i*)table.highs);
        for (; bytes >= 8; bytes -= 8, from += 8, to = static_cast<__m128i*>(to) + 2) {
            const __m128i packed = _mm_loadu_si64(from);
            const __m128i codes = _mm_unpacklo_epi8(packed, _mm_srli_epi16(packed, 4)) & _mm_set1_epi8(0xf);
            const __m128i low = _mm_shuffle_epi8(lows, codes), high = _mm_shuffle_epi8(highs, codes);
            _mm_storeu_si128(static_cast<__m128i*>(to), _mm_unpacklo_epi8(low, high));
            _mm_storeu_si128(static_cast<__m128i*>(to) + 1, _mm_unpackhi_epi8(low, high));
        }
    }
    if (count * widthOf(type) == 4) {
        std::transform(from, from + bytes, static_cast<uint32_t*>(to), [&](uint8_t byte) { return table.bits[byte]; });
    } else {
        std::transform(from, from + bytes, static_cast<uint16_t*>(to), [&](uint8_t byte) { return table.bits[byte]; });
    }
}

void encodeNarrow(Narrow narrow, uint8_t* to, Type type, const void* from, int64_t bytes, Rounding rounding,
                  bool saturate, bool keepsNan) {
    const int count = elementsPerByte(narrow);
    for (int64_t byte = 0; byte < bytes; ++byte) {
        float values[2];
        convert(Type::F32, values, type, static_cast<const uint8_t*>(from) + byte * count * widthOf(type), count,
                Rounding::None);
        to[byte] = 0;
        for (int index = 0; index < count; ++index) {
            to[byte] |= encode(narrow, values[index], rounding, saturate, keepsNan) << 4 * index;
        }
    }
}

} // namespace catemu
