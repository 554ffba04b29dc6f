#include "instructions/panels.h"

#include <immintrin.h>

#include "checker/box.h"

namespace catemu {

namespace {

// The sums of `mostRows` rows and two vectors of columns stay in the host's registers.
#ifdef __AVX512F__
using Floats = __m512;
constexpr int mostRows = 8;
Floats multiplyAdd(float x, Floats y, Floats sum) { return _mm512_fmadd_ps(_mm512_set1_ps(x), y, sum); }
#else
using Floats = __m256;
constexpr int mostRows = 6;
Floats multiplyAdd(float x, Floats y, Floats sum) { return _mm256_fmadd_ps(_mm256_set1_ps(x), y, sum); }
#endif
constexpr int lanes = sizeof(Floats) / sizeof(float);
using Integers = int32_t __attribute__((vector_size(sizeof(Floats)), aligned(4)));
using Unaligned = float __attribute__((vector_size(sizeof(Floats)), aligned(4)));
using Strip = Floats[panelK][2]; // some columns of B

// Eight lines of B become eight columns of the strip, four values of k at a time.
void transpose(float* to, const float* lines, int64_t k) {
    for (int64_t at = 0; at < k; at += 4, to += 4 * 2 * lanes) {
        const auto pair = [=](int line) {
            return _mm256_loadu2_m128(lines + (line + 4) * panelStride + at, lines + line * panelStride + at);
        };
        const __m256 a = pair(0), b = pair(1), c = pair(2), d = pair(3);
        const __m256 lowAb = _mm256_unpacklo_ps(a, b), highAb = _mm256_unpackhi_ps(a, b);
        const __m256 lowCd = _mm256_unpacklo_ps(c, d), highCd = _mm256_unpackhi_ps(c, d);
        _mm256_store_ps(to, _mm256_shuffle_ps(lowAb, lowCd, 0x44));
        _mm256_store_ps(to + 2 * lanes, _mm256_shuffle_ps(lowAb, lowCd, 0xee));
        _mm256_store_ps(to + 4 * lanes, _mm256_shuffle_ps(highAb, highCd, 0x44));
        _mm256_store_ps(to + 6 * lanes, _mm256_shuffle_ps(highAb, highCd, 0xee));
    }
}

// From `first` on. The rows that are left over go to versions for fewer.
template <int rows, int vectors>
void multiplyRows(const Panels p, const Strip& strip, int64_t first, int64_t column) {
    const int64_t secondVector = lanes == 16 ? roundUp(p.m, 16) * 64 : sizeof(Floats);
    for (; first + rows <= p.m; first += rows) {
        const float* a = p.a + first * panelStride;
        Floats sums[rows][vectors] = {};
#pragma GCC unroll 2
        for (int64_t k = 0; k < p.k; ++k) {
#pragma GCC unroll 16
            for (int at = 0; at < rows * vectors; ++at) {
                Floats& sum = sums[at / vectors][at % vectors];
                sum = multiplyAdd(a[at / vectors * panelStride + k], strip[k][at % vectors], sum);
            }
        }
        uint8_t* corner = p.c + (column / 16 * roundUp(p.m, 16) + first) * 64;
#pragma GCC unroll 16
        for (int at = 0; at < rows * vectors; ++at) {
            const Floats sum = sums[at / vectors][at % vectors];
            void* to = corner + at / vectors * 64 + at % vectors * secondVector;
            if (p.isInteger) {
                const Integers whole = __builtin_convertvector(sum, Integers);
                *static_cast<Integers*>(to) = p.replaces ? whole : *static_cast<Integers*>(to) + whole;
            } else {
                *static_cast<Unaligned*>(to) = p.replaces ? sum : *static_cast<Unaligned*>(to) + sum;
            }
        }
    }
    if constexpr (rows > 1) {
        multiplyRows<rows / 2, vectors>(p, strip, first, column);
    }
}

} // namespace

void multiply(const Panels& p) {
    Strip strip;
    for (int64_t column = 0; column < p.n; column += 2 * lanes) {
        const int64_t width = std::min<int64_t>(2 * lanes, roundUp(p.n, 16) - column);
        for (int64_t line = 0; line < width; line += 8) {
            transpose(reinterpret_cast<float*>(strip) + line, p.b + (column + line) * panelStride, p.k);
        }
        (width > lanes ? multiplyRows<mostRows, 2> : multiplyRows<mostRows, 1>)(p, strip, 0, column);
    }
}

} // namespace catemu
