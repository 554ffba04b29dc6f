// A sample's test data: element types, random values, their layouts and a plain matmul.
#ifndef CATGEN_SAMPLE_DATA_HPP
#define CATGEN_SAMPLE_DATA_HPP

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

namespace Catgen::Sample {

using Values = std::vector<double>;

// An element type: two's complement, a binary float with a sign and subnormal numbers, or a bare exponent.
struct Type {
    int bits;
    int precision = 0;       // the significant bits of a float; 0 for an integer, and 1 for an exponent
    double smallestStep = 1; // between the neighbours of zero
    double largest = 0;      // the codes above it are an infinity and NaNs

    // A float is rounded to nearest even, and an integer towards zero. The value must be within the type's range.
    uint64_t Encode(double value) const {
        if (precision == 0) {
            return static_cast<uint64_t>(static_cast<int64_t>(value)) & (~0ULL >> (64 - bits));
        }
        double steps = std::fabs(value) / smallestStep;
        if (precision == 1) {
            return static_cast<uint64_t>(std::ilogb(steps));
        }
        int shift = std::max(std::ilogb(std::fmax(steps, 1)) - (precision - 1), 0);
        uint64_t size = (uint64_t(shift) << (precision - 1)) + uint64_t(std::nearbyint(std::ldexp(steps, -shift)));
        return uint64_t(std::signbit(value)) << (bits - 1) | size;
    }

    double Decode(uint64_t code) const {
        if (precision == 0) {
            return static_cast<double>(static_cast<int64_t>(code << (64 - bits)) >> (64 - bits));
        }
        if (precision == 1) {
            double power = std::ldexp(smallestStep, static_cast<int>(code));
            return power <= largest ? power : NAN;
        }
        uint64_t sign = 1ULL << (bits - 1), one = 1ULL << (precision - 1), fraction = code & (one - 1);
        int exponent = static_cast<int>((code & (sign - 1)) >> (precision - 1));
        double size = smallestStep * (exponent == 0 ? double(fraction) : std::ldexp(one + fraction, exponent - 1));
        size = size <= largest ? size : fraction == 0 ? INFINITY : NAN;
        return code & sign ? -size : size;
    }
};

enum class Layout { ROW_MAJOR, COLUMN_MAJOR, ZN };

// The same numbers on every machine.
class Random {
public:
    // Values between `low` and `high` that `type` holds exactly. With a `step`, they are its multiples.
    Values Uniform(Type type, size_t length, double low, double high, double step = 0) {
        Values values(length);
        for (size_t i = 0; i < length; ++i) {
            state = state * 6364136223846793005ULL + 1442695040888963407ULL;
            double value = low + (high - low) * static_cast<double>(state >> 40) / (1 << 24);
            values[i] = type.Decode(type.Encode(step == 0 ? value : std::round(value / step) * step));
        }
        return values;
    }

    Values PowersOfTwo(size_t length, int lowest, int highest) {
        Values values = Uniform(Type{64}, length, lowest - 0.49, highest + 0.49, 1);
        std::transform(values.begin(), values.end(), values.begin(), [](double power) { return std::exp2(power); });
        return values;
    }

    // The numbers below `length`, in some order.
    Values Shuffled(size_t length) {
        Values values(length), draws = Uniform(Type{64}, length, 0, length);
        std::iota(values.begin(), values.end(), 0);
        for (size_t i = 0; i < length; ++i) {
            std::swap(values[i], values[static_cast<size_t>(draws[i])]);
        }
        return values;
    }

    // Uneven row counts that add up to `m`. Of three or more groups, the second is empty.
    Values GroupSizes(uint32_t m, uint32_t groups) {
        Values sizes = Uniform(Type{64}, groups, 0, 2.0 * m / groups, 1);
        double left = m;
        for (uint32_t group = 0; group < groups; ++group) {
            sizes[group] = group + 1 == groups ? left : group == 1 ? 0 : std::fmin(sizes[group], left);
            left -= sizes[group];
        }
        return sizes;
    }

private:
    uint64_t state = 1;
};

// Lays row-major matrices out as the kernel reads them. zN is strips of `stripWidth`, with rows padded to 16.
inline Values Pack(Values const& values, size_t rows, size_t columns, Layout layout, size_t stripWidth = 0) {
    size_t width = layout == Layout::ROW_MAJOR ? columns : layout == Layout::COLUMN_MAJOR ? 1 : stripWidth;
    size_t strip = width * (layout == Layout::ZN ? (rows + 15) / 16 * 16 : rows);
    size_t matrix = strip * ((columns + width - 1) / width);
    Values packed(values.size() / (rows * columns) * matrix);
    for (size_t line = 0; line < values.size() / columns; ++line) {
        for (size_t column = 0; column < columns; ++column) {
            packed[line / rows * matrix + column / width * strip + line % rows * width + column % width] =
                values[line * columns + column];
        }
    }
    return packed;
}

// Matrices of MX scales, in pairs along K, which runs `down` them or across. A last pair is filled up with 1.
inline Values InPairs(Values const& scales, size_t rows, size_t columns, bool down, bool byLine) {
    size_t lines = down ? columns : rows, pairs = ((down ? rows : columns) + 1) / 2;
    Values packed(scales.size() / (rows * columns) * lines * pairs * 2, 1);
    for (size_t i = 0; i < scales.size(); ++i) {
        size_t row = i / columns % rows, line = down ? i % columns : row, block = down ? row : i % columns;
        size_t pair = byLine ? line * pairs + block / 2 : block / 2 * lines + line;
        packed[(i / (rows * columns) * lines * pairs + pair) * 2 + block % 2] = scales[i];
    }
    return packed;
}

// Turns stored matrices into their values. A block's edge of 0 is the whole axis.
inline void Dequantise(Values& values, size_t rows, size_t columns, size_t blockRows, size_t blockColumns,
                       Values const& scales, Values const& offsets = {}) {
    size_t height = blockRows != 0 ? blockRows : rows, width = blockColumns != 0 ? blockColumns : columns;
    size_t down = (rows + height - 1) / height, across = (columns + width - 1) / width;
    for (size_t i = 0; i < values.size(); ++i) {
        size_t entry = (i / (rows * columns) * down + i / columns % rows / height) * across + i % columns / width;
        values[i] = (values[i] + (offsets.empty() ? 0 : offsets[entry])) * scales[entry];
    }
}

inline Values RunningTotals(Values sizes) {
    std::partial_sum(sizes.begin(), sizes.end(), sizes.begin());
    return sizes;
}

inline std::vector<uint32_t> GroupOfRow(Values const& sizes, size_t lines) {
    std::vector<uint32_t> groups(lines);
    for (size_t group = 0, line = 0; group < sizes.size(); ++group) {
        for (size_t end = line + static_cast<size_t>(sizes[group]); line < end; ++line) {
            groups[line] = static_cast<uint32_t>(group);
        }
    }
    return groups;
}

// The first `lines` rows of A x B, through all batches. An operand of a single matrix serves them all; with
// `groupOfRow`, each row picks its B.
inline Values Matmul(Values const& a, Values const& b, size_t lines, size_t m, size_t n, size_t k,
                     uint32_t const* groupOfRow) {
    Values product(lines * n);
    for (size_t line = 0; line < lines; ++line) {
        double const* aRow = a.data() + line * k % a.size();
        double const* bMatrix = b.data() + (groupOfRow ? groupOfRow[line] : line / m) * k * n % b.size();
        double* sums = product.data() + line * n;
        for (size_t i = 0; i < k; ++i) {
            double const factor = aRow[i];
            for (size_t column = 0; column < n; ++column) {
                sums[column] += factor * bMatrix[i * n + column];
            }
        }
    }
    return product;
}

} // namespace Catgen::Sample

#endif // CATGEN_SAMPLE_DATA_HPP
