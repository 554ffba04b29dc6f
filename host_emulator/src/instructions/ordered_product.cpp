#include "instructions/ordered_product.h"

#include <immintrin.h>

#include <algorithm>
#include <cstring>

namespace catemu {

namespace {

#ifdef __AVX512F__
using Vector = __m512;
constexpr int mostRows = 12;
Vector multiplyAdd(float a, Vector b, Vector c) { return _mm512_fmadd_ps(_mm512_set1_ps(a), b, c); }
#else
using Vector = __m256;
constexpr int mostRows = 6;
Vector multiplyAdd(float a, Vector b, Vector c) { return _mm256_fmadd_ps(_mm256_set1_ps(a), b, c); }
#endif

// A block of the result stays in registers, two to a row.
constexpr int blockColumns = 2 * sizeof(Vector) / sizeof(float);
using Strip = Vector[longestOrderedK][2];

// Eight lines of b become eight columns of the strip. Past the last line, that one is repeated.
void transposeEight(const float* b, int64_t lines, int64_t stride, int64_t k, float* to) {
    const float* from[8];
    for (int line = 0; line < 8; ++line) {
        from[line] = b + std::min<int64_t>(line, lines - 1) * stride;
    }
    for (int64_t start = 0; start < k; start += 4, to += 4 * blockColumns) {
        __m256 pairs[4];
        for (int line = 0; line < 4; ++line) {
            pairs[line] = _mm256_insertf128_ps(_mm256_castps128_ps256(_mm_loadu_ps(from[line] + start)),
                                               _mm_loadu_ps(from[line + 4] + start), 1);
        }
        const __m256 low01 = _mm256_unpacklo_ps(pairs[0], pairs[1]), high01 = _mm256_unpackhi_ps(pairs[0], pairs[1]);
        const __m256 low23 = _mm256_unpacklo_ps(pairs[2], pairs[3]), high23 = _mm256_unpackhi_ps(pairs[2], pairs[3]);
        _mm256_store_ps(to, _mm256_shuffle_ps(low01, low23, 0x44));
        _mm256_store_ps(to + blockColumns, _mm256_shuffle_ps(low01, low23, 0xee));
        _mm256_store_ps(to + 2 * blockColumns, _mm256_shuffle_ps(high01, high23, 0x44));
        _mm256_store_ps(to + 3 * blockColumns, _mm256_shuffle_ps(high01, high23, 0xee));
    }
}

struct Block {
    const Strip& strip;
    int64_t k, stride, n, columns;
    bool adds;

    template <int rows>
    void multiply(const float* a, float* c) const {
        Vector sums[rows][2] = {};
        for (int64_t index = 0; index < k; ++index) {
#pragma GCC unroll 12
            for (int row = 0; row < rows; ++row) {
                sums[row][0] = multiplyAdd(a[row * stride + index], strip[index][0], sums[row][0]);
                sums[row][1] = multiplyAdd(a[row * stride + index], strip[index][1], sums[row][1]);
            }
        }
#pragma GCC unroll 12
        for (int row = 0; row < rows; ++row) {
            store(sums[row][0], sums[row][1], c + row * n);
        }
    }

    [[gnu::always_inline]] void store(Vector left, Vector right, float* c) const {
        const Vector both[2] = {left, right};
        float values[blockColumns];
        std::memcpy(values, both, sizeof(values));
        if (columns == blockColumns && adds) {
            for (int column = 0; column < blockColumns; ++column) {
                c[column] += values[column];
            }
        } else {
            for (int64_t column = 0; column < columns; ++column) {
                c[column] = adds ? c[column] + values[column] : values[column];
            }
        }
    }

    template <int rows = mostRows>
    void multiplyAll(int64_t m, const float* a, float* c) const {
        for (; m >= rows; m -= rows, a += rows * stride, c += rows * n) {
            multiply<rows>(a, c);
        }
        if constexpr (rows > 1) {
            multiplyAll<(rows > 4 ? 4 : 1)>(m, a, c);
        }
    }
};

} // namespace

void orderedProduct(int64_t m, int64_t n, int64_t k, const float* a, const float* b, int64_t stride, bool adds,
                    float* c) {
    Strip strip;
    for (int64_t first = 0; first < n; first += blockColumns) {
        for (int64_t column = 0; column < blockColumns; column += 8) {
            const int64_t line = std::min(first + column, n - 1);
            transposeEight(b + line * stride, n - line, stride, k, reinterpret_cast<float*>(strip) + column);
        }
        Block{strip, k, stride, n, std::min<int64_t>(blockColumns, n - first), adds}.multiplyAll(m, a, c + first);
    }
}

} // namespace catemu
