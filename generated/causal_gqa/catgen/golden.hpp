// The host sample's check. Each expected value is computed in double, a row at a time, with a bound on how far float32
// arithmetic may stray from it. The sample holds the formulas for its own ops.
#ifndef CATGEN_GOLDEN_HPP
#define CATGEN_GOLDEN_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <vector>

namespace Catgen::Golden {

struct Problem {
    size_t lines; // the rows of all batches, or those that groups have
    uint32_t m;
    uint32_t n;
    uint32_t batches = 1;
    uint32_t groups = 1;
    uint32_t positions = 1;
    const double* acc = nullptr; // any A x B, as [batches][m][n]
    const uint32_t* groupOfRow = nullptr;
};

// A value with a bound on its error. A NaN bound marks a value that left float32's range, which is not checked.
struct Bounded {
    double value;
    double error;
};

// It has one element if its value is the same in every column.
using Row = std::vector<Bounded>;

// Unlike fmax and fmin, these keep a NaN.
inline double Larger(double x, double y) { return x > y || x != x ? x : y; }
inline double Smaller(double x, double y) { return x < y || x != x ? x : y; }

inline double Binade(double x) { return x == 0 || !std::isfinite(x) ? std::fabs(x) : std::ldexp(1.0, std::ilogb(x)); }

inline Row Exact(double value) { return Row(1, {value, 0}); }

// With a `period`, the array has only that many columns, which repeat. Each serves `hold` neighbours.
inline Row Read(const double* array, size_t line, size_t width, size_t period = 0, size_t hold = 1) {
    Row row(width);
    size_t stored = period != 0 ? period : width;
    for (size_t column = 0; column < width; ++column) {
        row[column] = {array[line * stored + column / hold % stored], 0};
    }
    return row;
}

inline Row Columns(size_t width) {
    Row row(width);
    for (size_t column = 0; column < width; ++column) {
        row[column] = {static_cast<double>(column), 0};
    }
    return row;
}

inline Row Gather(Row const& row, Row sources) {
    for (Bounded& element : sources) {
        element = row[static_cast<size_t>(element.value)];
    }
    return sources;
}

inline Row Spread(Row const& row, size_t width) { return row.size() == 1 ? Row(width, row[0]) : row; }

template <class Formula, class... Rows>
Row Map(Formula formula, Rows const&... rows) {
    Row result(std::max({rows.size()...}));
    for (size_t column = 0; column < result.size(); ++column) {
        result[column] = formula(rows[rows.size() == 1 ? 0 : column]...);
    }
    return result;
}

constexpr Bounded EMPTY_SUM{0, 0};
constexpr Bounded EMPTY_MAX{-INFINITY, -INFINITY};
inline Bounded Sum(Bounded x, Bounded y) { return {x.value + y.value, x.error + y.error}; }
inline Bounded Max(Bounded x, Bounded y) { return {Larger(x.value, y.value), Larger(x.error, y.error)}; }

inline Row Fold(Bounded (*combine)(Bounded, Bounded), Row const& row) {
    Bounded total = row[0];
    for (size_t column = 1; column < row.size(); ++column) {
        total = combine(total, row[column]);
    }
    return Row(1, total);
}

class Checker {
public:
    size_t mismatches = 0;

    // `share` gives an element's error as a share of its tolerance.
    void Check(const char* name, const double* array, size_t line, Row const& expected,
               double (*share)(Bounded, Bounded)) {
        for (size_t column = 0; column < expected.size(); ++column) {
            size_t at = line * expected.size() + column;
            if (share({array[at], 0}, expected[column]) > 1 && ++mismatches <= 5) {
                std::printf("%s[%zu] is %.9g, not %.9g\n", name, at, array[at], expected[column].value);
            }
        }
    }

    // A column is right unless another is certainly larger, or is an earlier one and certainly as large.
    void CheckArgmax(const char* name, const double* array, size_t line, Row const& row) {
        bool inside = array[line] >= 0 && array[line] < row.size(), beaten = !inside;
        size_t chosen = inside ? static_cast<size_t>(array[line]) : 0;
        double most = row[chosen].value + row[chosen].error;
        for (size_t column = 0; column < row.size(); ++column) {
            double least = row[column].value - row[column].error;
            if (std::isnan(least)) {
                return;
            }
            beaten = beaten || least > most || (least == most && column < chosen);
        }
        if (beaten && ++mismatches <= 5) {
            std::printf("%s[%zu] is %.0f, which is not the first maximum\n", name, line, array[line]);
        }
    }
};

} // namespace Catgen::Golden

#endif
