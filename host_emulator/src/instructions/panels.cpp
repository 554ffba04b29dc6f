#include "instructions/panels.h"

#include <type_traits>

#include "checker/box.h"
#include "instructions/host_vectors.h"

namespace catemu {

namespace {

// The sums of `mostRows` rows and two vectors of columns stay in the host's registers.
constexpr int lanes = hostLanes, mostRows = lanes == 16 ? 8 : 6;
struct alignas(64) Strip { // some columns of B
    Floats rows[panelK][2];
};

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
template <bool isInteger, int rows, int vectors>
void multiplyRows(const Panels p, const Strip& strip, int64_t first, int64_t column) {
    const int64_t secondVector = lanes == 16 ? roundUp(p.m, 16) * 64 : sizeof(Floats);
    using Word = std::conditional_t<isInteger, int32_t, float>;
    using Vector = std::conditional_t<isInteger, Integers, Floats>;
    for (; first + rows <= p.m; first += rows) {
        const Word* a = reinterpret_cast<const Word*>(p.a) + first * panelStride;
        Vector sums[rows][vectors] = {};
#pragma GCC unroll 2
        for (int64_t k = 0; k < p.k; ++k) {
#pragma GCC unroll 16
            for (int at = 0; at < rows * vectors; ++at) {
                const Vector spread = a[at / vectors * panelStride + k] - Vector{};
                Vector& sum = sums[at / vectors][at % vectors];
                sum = multiplyAdd(spread, Vector(strip.rows[k][at % vectors]), sum);
            }
        }
        uint8_t* corner = p.c + (column / 16 * roundUp(p.m, 16) + first) * 64;
#pragma GCC unroll 16
        for (int at = 0; at < rows * vectors; ++at) {
            const Vector sum = sums[at / vectors][at % vectors];
            Floats& to = floatsAt(corner + at / vectors * 64 + at % vectors * secondVector);
            to = Floats(p.replaces ? sum : Vector(to) + sum);
        }
    }
    if constexpr (rows > 1) {
        multiplyRows<isInteger, rows / 2, vectors>(p, strip, first, column);
    }
}

} // namespace

void multiply(const Panels& p) {
    Strip strip;
    for (int64_t column = 0; column < p.n; column += 2 * lanes) {
        const int64_t width = std::min<int64_t>(2 * lanes, roundUp(p.n, 16) - column);
        for (int64_t line = 0; line < width; line += 8) {
            transpose(reinterpret_cast<float*>(strip.rows) + line, p.b + (column + line) * panelStride, p.k);
        }
        const auto wide = p.isInteger ? multiplyRows<true, mostRows, 2> : multiplyRows<false, mostRows, 2>;
        const auto narrow = p.isInteger ? multiplyRows<true, mostRows, 1> : multiplyRows<false, mostRows, 1>;
        (width > lanes ? wide : narrow)(p, strip, 0, column);
    }
}

} // namespace catemu
