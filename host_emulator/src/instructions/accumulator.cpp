#include "instructions/accumulator.h"

#include <immintrin.h>

#include <cfloat>
#include <cmath>
#include <cstring>

#include "instructions/arithmetic.h"
#include "instructions/narrow_formats.h"
#include "instructions/panels.h"

namespace catemu {

namespace {

float roundToHf32(float value, int mantissaBits, bool tiesAway) {
    const auto bits = __builtin_bit_cast(uint32_t, value);
    const int dropped = 23 - mantissaBits;
    const uint32_t rounded = (bits + (1U << (dropped - 1)) - (~bits >> dropped & !tiesAway)) >> dropped << dropped;
    const bool finite = (bits & 0x7f800000) != 0x7f800000;
    return __builtin_bit_cast(float, finite ? rounded : bits);
}

// Which lines have an undefined element among their first k. Padding beyond that is ignored, as Mmad ignores it.
std::vector<int64_t> undefinedLines(const Fractals& matrix, const std::optional<Fractals>& beside) {
    std::vector<int64_t> lines = beside ? undefinedLines(*beside, {}) : std::vector<int64_t>();
    const Marks& marks = matrix.place.memory->undefined;
    if (!marks.any(matrix.hull().shifted(matrix.place.offset))) {
        return lines;
    }
    for (int64_t line = 0, blocks = matrix.blocks(); line < matrix.lines; ++line) {
        for (int64_t block = 0; block < blocks; ++block) {
            if (marks.get(matrix.place.offset + matrix.offset(line, block),
                          std::min(matrix.blockBytes, matrix.kBytes - block * matrix.blockBytes))) {
                lines.push_back(line);
                break;
            }
        }
    }
    return lines;
}

void markResult(const Product& p) {
    Marks& marks = p.c.memory->undefined;
    const int64_t m = p.a.lines, n = p.b.lines, stripBytes = roundUp(m, 16) * 64, strips = ceilDiv(n, 16);
    const auto column = [&](int64_t index) {
        return Box{p.c.offset + index / 16 * stripBytes + index % 16 * 4, 4, m, 64};
    };
    if (p.zero || p.bias) {
        marks.assign({p.c.offset + m * 64, stripBytes - m * 64, n / 16, stripBytes}, true);
        marks.assign({p.c.offset + n / 16 * stripBytes, (strips - n / 16) * stripBytes}, true);
        marks.assign({p.c.offset, m * 64, n / 16, stripBytes}, false);
        marks.assign({p.c.offset + n / 16 * stripBytes, n % 16 * 4, m, 64}, false);
    }
    for (int64_t index = 0; p.bias && index < n; ++index) {
        if (p.bias->memory->undefined.get(p.bias->offset + 4 * index, 4)) {
            marks.assign(column(index), true);
        }
    }
    for (const int64_t row : undefinedLines(p.a, p.besideA)) {
        marks.assign({p.c.offset + row * 64, 64, strips, stripBytes}, true);
    }
    for (const int64_t index : undefinedLines(p.b, p.besideB)) {
        marks.assign(column(index), true);
    }
}

template <Type type>
void widenLines(const Fractals& source, float* panel, int64_t firstBlock, int64_t blocks) {
    constexpr int perBlock = type == Type::F32 ? 8 : type == Type::I8 ? 32 : 16;
    const int64_t kStride = source.kStride; // a local, which the stores cannot alias
    for (int64_t first = 0; first < source.lines; first += 16) {
        const int64_t lines = std::min<int64_t>(16, source.lines - first);
        const uint8_t* from = source.place.at(source.offset(first, firstBlock));
        float* to = panel + first * panelStride;
        for (int64_t block = 0; block < blocks; ++block, from += kStride, to += perBlock >> (type == Type::I8)) {
            for (int64_t line = 0; line < lines; ++line) {
                widen<type>(to + line * panelStride, from + line * 32, perBlock);
            }
        }
    }
}

const std::array<float, 256>& valuesOf(Narrow format) {
    static const auto tables = [] {
        std::array<std::array<float, 256>, static_cast<int>(Narrow::E1M2) + 1> result{};
        for (size_t index = 1; index < result.size(); ++index) {
            for (int bits = 0; bits < (elementsPerByte(Narrow(index)) == 2 ? 16 : 256); ++bits) {
                result[index][bits] = decodeNarrow(Narrow(index), bits);
            }
        }
        return result;
    }();
    return tables[static_cast<int>(format)];
}

// Eight elements. A table is the slowest way, so the usual formats go through float16 or a shuffle.
template <Narrow format>
__m256 decodeEight(const uint8_t* from, const float* values) {
    if (elementsPerByte(format) == 2) {
        const __m256i codes = _mm256_srlv_epi32(_mm256_broadcastd_epi32(_mm_loadu_si32(from)),
                                                _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
        return _mm256_blendv_ps(_mm256_permutevar8x32_ps(_mm256_loadu_ps(values), codes),
                                _mm256_permutevar8x32_ps(_mm256_loadu_ps(values + 8), codes),
                                _mm256_castsi256_ps(_mm256_slli_epi32(codes, 28)));
    }
    const __m128i bytes = _mm_loadu_si64(from);
    if (format == Narrow::E5M2) {
        return _mm256_cvtph_ps(_mm_slli_epi16(_mm_cvtepi8_epi16(bytes), 8));
    }
    if (format == Narrow::E4M3) { // whose exponent's bias is 8 less, and whose NaN has all bits but the sign set
        const __m128i halves = _mm_slli_epi16(_mm_cvtepi8_epi16(bytes), 7) & _mm_set1_epi16(~0x4000);
        const __m128i nan = _mm_set1_epi16(0x3f80);
        return _mm256_cvtph_ps(halves | _mm_cmpeq_epi16(halves & nan, nan)) * 256.0f;
    }
    return _mm256_i32gather_ps(values, _mm256_cvtepu8_epi32(bytes), sizeof(float));
}

// Each scale covers 32 elements. `like` is a format that is decoded in the same way.
template <Narrow like>
void decodeLines(const Fractals source, Narrow format, const std::optional<Fractals>& scales, float* panel,
                 int64_t first, int64_t count) {
    const float *values = valuesOf(format).data(), *factors = valuesOf(Narrow::E8M0).data();
    constexpr bool pairs = elementsPerByte(like) == 2;
    for (uint64_t k = first; k < uint64_t(first + count); k += 32) {
        const int64_t scale = scales ? k / 32 / scales->blockBytes * scales->kStride + k / 32 % scales->blockBytes : 0;
        for (int64_t line = 0; line < source.lines; ++line) {
            const float factor = scales ? factors[*scales->place.at(scales->offset(line, 0) + scale)] : 1;
            const uint8_t* from = source.place.at(source.offset(line, (k >> pairs) / 32) + (k >> pairs) % 32);
            float* to = panel + line * panelStride + k - first;
#pragma GCC unroll 4
            for (int index = 0; index < 32; index += 8) {
                _mm256_storeu_ps(to + index, factor * decodeEight<like>(from + (index >> pairs), values));
            }
        }
    }
}

// Two values stand for four. The first one's index counts from the first place, and the second one's from the second.
void expandLines(const Fractals& source, const Fractals& indices, float* panel, int64_t first, int64_t count) {
    for (int64_t line = 0; line < source.lines; ++line) {
        for (int64_t k = first; k < first + count; k += 4) {
            const int picks = indices.byte(line, k / 8) >> k % 8, low = picks & 3;
            int16_t* to = reinterpret_cast<int16_t*>(panel + line * panelStride) + k - first;
            std::fill_n(to, 4, 0);
            to[low] = int8_t(source.byte(line, k / 2));
            to[std::clamp((picks >> 2 & 3) + 1, low, 3)] += int8_t(source.byte(line, k / 2 + 1));
        }
    }
}

void widenNibbles(const Fractals& source, float* panel, int64_t first, int64_t count) {
    for (int64_t line = 0; line < source.lines; ++line) {
        for (int64_t k = 0; k < count; k += 64) {
            widenNarrow(Type::I16, panel + line * panelStride + k / 2, Narrow::Int4,
                        source.place.at(source.offset(line, (first + k) / 64)), 32);
        }
    }
}

// Elements `first` to `first + count` of each line, as a panel has them.
void pack(const Product& p, const Fractals& source, Narrow format, const std::optional<Fractals>& beside, float* panel,
          int64_t first, int64_t count) {
    if (format == Narrow::Int4) {
        return widenNibbles(source, panel, first, count);
    }
    if (format != Narrow::None) {
        const auto decode = elementsPerByte(format) == 2 ? decodeLines<Narrow::E2M1>
                            : format == Narrow::E4M3     ? decodeLines<Narrow::E4M3>
                            : format == Narrow::E5M2     ? decodeLines<Narrow::E5M2>
                                                         : decodeLines<Narrow::HiF8>;
        return decode(source, format, beside, panel, first, count);
    }
    if (beside) {
        return expandLines(source, *beside, panel, first, count);
    }
    const auto widenAll = p.input == Type::F16    ? widenLines<Type::F16>
                          : p.input == Type::BF16 ? widenLines<Type::BF16>
                          : p.input == Type::I8   ? widenLines<Type::I8>
                                                  : widenLines<Type::F32>;
    widenAll(source, panel, first * widthOf(p.input) / 32, ceilDiv(count * widthOf(p.input), 32));
    const int bits = p.hf32Bits;
    const bool tiesAway = p.hf32TiesAway;
    for (int64_t line = 0; bits && line < source.lines; ++line) {
        float* values = panel + line * panelStride;
        std::transform(values, values + count, values, [=](float value) { return roundToHf32(value, bits, tiesAway); });
    }
}

} // namespace

uint32_t* Accumulator::element(int64_t row, int64_t column) const {
    return reinterpret_cast<uint32_t*>(c.at(column / 16 * roundUp(m, 16) * 64 + row * 64 + column % 16 * 4));
}

void Accumulator::open(const Product& p) {
    flush();
    c = p.c;
    m = p.a.lines;
    n = p.b.lines;
    integer = p.isInteger();
    panelA.reserve(m * panelStride + 32);
    panelB.reserve(roundUp(n, 16) * panelStride + 32);
    std::fill(panelB.get() + n * panelStride, panelB.get() + roundUp(n, 16) * panelStride, 0);
    empty = p.zero && !p.bias;
    for (int64_t column = 0; p.bias && column < n; column += 16) {
        for (int64_t row = 0; row < m; ++row) {
            std::memcpy(element(row, column), p.bias->at(4 * column), 4 * std::min<int64_t>(16, n - column));
        }
    }
}

void Accumulator::add(const Product& p) {
    const bool sameTile = m == p.a.lines && n == p.b.lines && c.offset == p.c.offset && integer == p.isInteger();
    if (p.zero || p.bias || !sameTile) {
        open(p);
    }
    if (settings.check) {
        markResult(p);
    }
    const int64_t perBlock = p.isSparse() ? 64 : 32 * elementsPerByte(p.aFormat) / widthOf(p.input);
    const int64_t perWord = integer ? 2 : 1;
    for (int64_t done = 0; done < p.k;) {
        if (packed + perBlock / perWord > panelK) {
            multiplyPanels();
        }
        const int64_t count = std::min(p.k - done, (panelK - packed) * perWord / perBlock * perBlock);
        pack(p, p.a, p.aFormat, p.besideA, panelA.get() + packed, done, count);
        pack(p, p.b, p.bFormat, p.besideB, panelB.get() + packed, done, count);
        for (int64_t row = 0; count % perWord && row < m; ++row) { // the last pair is half padding
            reinterpret_cast<int16_t*>(panelA.get() + row * panelStride + packed)[count] = 0;
        }
        packed += ceilDiv(count, perWord);
        done += count;
    }
    if (p.saturates) {
        multiplyPanels();
        for (int64_t column = 0; column < n; column += 16) {
            float* values = reinterpret_cast<float*>(element(0, column));
            std::transform(values, values + m * 16, values,
                           [](float sum) { return std::isnan(sum) ? 0 : std::clamp(sum, -FLT_MAX, FLT_MAX); });
        }
    }
}

void Accumulator::multiplyPanels() {
    if (packed > 0) {
        multiply({panelA.get(), panelB.get(), m, n, packed, c.at(0), integer, empty});
        packed = 0;
        empty = false;
    }
}

void Accumulator::flushWithin(int64_t start, int64_t end) {
    if (start < c.offset + roundUp(m, 16) * roundUp(n, 16) * 4 && c.offset < end) {
        flush();
    }
}

void Accumulator::flush() {
    multiplyPanels();
    m = 0;
}

} // namespace catemu
