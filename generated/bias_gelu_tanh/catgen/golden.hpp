// The host sample's check. Each expected value is computed in double, with a bound on how far float32 arithmetic may
// stray from it. Every element must lie within that bound and the rounding of its type.
#ifndef CATGEN_GOLDEN_HPP
#define CATGEN_GOLDEN_HPP

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <vector>

namespace Catgen::Golden {

struct Problem {
    uint32_t batches;
    uint32_t m;
    uint32_t n;
    const double* acc;          // A x B, as [batches][m][n]
    const uint32_t* groupOfRow; // null unless the kernel is grouped
    uint32_t groups;
    double accError;
};

struct Format {
    int precision; // significant bits, or 0 for an integer type
    double largest;
    double smallestStep;
};

constexpr double EPSILON = 0x1p-24;

// A value with a bound on its error. A NaN bound marks a value that left float32's range, which is not checked.
struct Bounded {
    double value;
    double error;
};

inline Bounded Rounded(double value, double error, double roundings) {
    error += roundings * EPSILON * std::fabs(value) + 0x1p-118;
    return {value, std::fabs(value) + error < 3.4e38 ? error : NAN};
}

inline Bounded Exact(double value) { return {value, 0}; }
inline Bounded Float(double value, double error = 0) { return {value, error + std::fabs(value - float(value))}; }
inline double Larger(double x, double y) { return x > y || x != x ? x : y; }

inline Bounded Monotonic(double (*f)(double), Bounded x, double roundings) {
    double value = f(x.value);
    double error = Larger(std::fabs(f(x.value + x.error) - value), std::fabs(f(x.value - x.error) - value));
    return Rounded(value, error, roundings);
}

// x * gate, for the activations whose slope stays below 1.13.
inline Bounded Gated(Bounded x, double gate) {
    return Rounded(x.value * gate, 1.13 * x.error + 8 * EPSILON * std::fabs(x.value), 0);
}

inline Bounded Add(Bounded x, Bounded y) { return Rounded(x.value + y.value, x.error + y.error, 2); }
inline Bounded Neg(Bounded x) { return {-x.value, x.error}; }
inline Bounded Sub(Bounded x, Bounded y) { return Add(x, Neg(y)); }
inline Bounded Abs(Bounded x) { return {std::fabs(x.value), x.error}; }
inline Bounded Maximum(Bounded x, Bounded y) { return {Larger(x.value, y.value), Larger(x.error, y.error)}; }
inline Bounded Minimum(Bounded x, Bounded y) { return Neg(Maximum(Neg(x), Neg(y))); }
inline Bounded Clamp(Bounded x, Bounded lo, Bounded hi) { return Minimum(Maximum(x, lo), hi); }
inline Bounded Relu(Bounded x) { return Maximum(x, Exact(0)); }

inline Bounded Mul(Bounded x, Bounded y) {
    return Rounded(x.value * y.value, x.error * (std::fabs(y.value) + y.error) + y.error * std::fabs(x.value), 2);
}

inline Bounded Div(Bounded x, Bounded y) {
    double value = x.value / y.value;
    double margin = std::fabs(y.value) - y.error;
    return Rounded(value, margin > 0 ? (x.error + std::fabs(value) * y.error) / margin : NAN, 4);
}

inline Bounded Pow(Bounded x, int exponent) {
    Bounded result = Exact(1);
    for (int i = 0; i < exponent || i < -exponent; ++i) {
        result = Mul(result, x);
    }
    return exponent < 0 ? Div(Exact(1), result) : result;
}

inline Bounded Exp(Bounded x) { return Monotonic(::exp, x, 4); }
inline Bounded Log(Bounded x) { return Monotonic(::log, x, 4); }
inline Bounded Sqrt(Bounded x) { return Monotonic(::sqrt, x, 4); }
inline Bounded Rsqrt(Bounded x) { return Div(Exact(1), Sqrt(x)); }
inline Bounded Tanh(Bounded x) { return Monotonic(::tanh, x, 16); }
inline Bounded Erf(Bounded x) { return Monotonic(::erf, x, 16); }
inline double Logistic(double x) { return 1 / (1 + std::exp(-x)); }
inline Bounded Sigmoid(Bounded x) { return Monotonic(Logistic, x, 10); }
inline Bounded Silu(Bounded x) { return Gated(x, Logistic(x.value)); }
inline Bounded GeluErf(Bounded x) { return Gated(x, std::erfc(-x.value / std::sqrt(2.0)) / 2); }
inline Bounded LeakyRelu(Bounded x, Bounded slope) { return Add(Relu(x), Mul(Minimum(x, Exact(0)), slope)); }

inline Bounded GeluTanh(Bounded x) {
    double v = x.value;
    return Gated(x, (1 + std::tanh(0.7978845608028654 * (v + 0.044715 * v * v * v))) / 2);
}

// `holds` is the comparison of x and y. If they are too close to call, either side is right.
inline Bounded Where(bool holds, Bounded x, Bounded y, Bounded ifTrue, Bounded ifFalse) {
    Bounded result = holds ? ifTrue : ifFalse;
    double doubt = x.error + y.error;
    if (doubt != 0 && !(std::fabs(x.value - y.value) > doubt)) {
        result.error = std::fabs(ifTrue.value - ifFalse.value) + ifTrue.error + ifFalse.error + 0 * doubt;
    }
    return result;
}

// The distance between the format's neighbours around `value`.
inline double Step(double value, Format format) {
    if (format.precision == 0 || value == 0 || !std::isfinite(value)) {
        return format.smallestStep;
    }
    return Larger(std::ldexp(1.0, std::ilogb(value) + 1 - format.precision), format.smallestStep);
}

inline double RoundTo(double value, Format format) {
    double rounded = std::nearbyint(value / Step(value, format)) * Step(value, format);
    if (format.precision == 0) {
        return -Larger(-Larger(rounded, -format.largest - 1), -format.largest);
    }
    return std::fabs(rounded) > format.largest ? rounded * INFINITY : rounded;
}

inline Bounded Cast(Bounded x, Format format) {
    double value = RoundTo(x.value, format);
    double error = Larger(RoundTo(x.value + x.error, format) - value, value - RoundTo(x.value - x.error, format));
    return Float(value, std::isfinite(error) ? error : NAN);
}

class Reduction {
public:
    void Sum(Bounded x) {
        ++count;
        magnitude += std::fabs(x.value);
        total = {total.value + x.value, total.error + x.error};
    }

    void Max(Bounded x) { largest = Maximum(largest, x); }

    Bounded SumResult() const { return {total.value, total.error + (4 + std::sqrt(count)) * EPSILON * magnitude}; }
    Bounded MaxResult() const { return largest; }

private:
    double count = 0;
    double magnitude = 0;
    Bounded total{0, 0};
    Bounded largest{-INFINITY, 0};
};

class Checker {
public:
    size_t mismatches = 0;

    void Check(const char* name, size_t index, double actual, Bounded expected, Format format) {
        bool within = RoundTo(expected.value - expected.error, format) <= actual &&
                      actual <= RoundTo(expected.value + expected.error, format); // false for a NaN
        if (!within && !std::isnan(expected.error) && ++mismatches <= 5) {
            std::printf("%s[%zu] is %.9g, not %.9g\n", name, index, actual, expected.value);
        }
    }
};

} // namespace Catgen::Golden

#endif
