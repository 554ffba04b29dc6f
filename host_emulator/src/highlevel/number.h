// What the high-level functions compute with.
#pragma once

#include <cmath>
#include <memory>
#include <vector>

#include "catemu/vector.h"

namespace catemu::library {

using Real = long double; // which holds every element exactly, 64-bit integers included

// A value, and whether it comes from bytes that nothing has written. Arithmetic hands that on.
struct Number {
    Real value = NAN;
    bool isUndefined = true;

    Number() = default;
    Number(Real value, bool isUndefined = false) : value(value), isUndefined(isUndefined) {}
};

inline Number joined(Real value, const Number& a, const Number& b) { return {value, a.isUndefined || b.isUndefined}; }
inline Number operator+(const Number& a, const Number& b) { return joined(a.value + b.value, a, b); }
inline Number operator-(const Number& a, const Number& b) { return joined(a.value - b.value, a, b); }
inline Number operator*(const Number& a, const Number& b) { return joined(a.value * b.value, a, b); }
inline Number operator/(const Number& a, const Number& b) { return joined(a.value / b.value, a, b); }
inline Number greater(const Number& a, const Number& b) {
    return joined(a.value > b.value || std::isnan(a.value) ? a.value : b.value, a, b);
}
inline Number lesser(const Number& a, const Number& b) { return 0 - greater(0 - a, 0 - b); }
inline Number exp(const Number& x) { return {std::exp(double(x.value)), x.isUndefined}; }
inline Number log10(const Number& x) { return {std::log10(double(x.value)), x.isUndefined}; }
inline Number rsqrt(const Number& x) { return {1 / std::sqrt(x.value), x.isUndefined}; }
inline Number chosen(const Number& condition, const Number& ifSet, const Number& ifZero) {
    const Number& choice = condition.value != 0 ? ifSet : ifZero;
    return joined(choice.value, choice, condition);
}

// As an instruction of that type leaves it. Integers stay as they are.
Number rounded(const Number& x, Type type);

// Combines term(0) to term(count - 1) in pairs, as the vector unit does.
template <class Term, class Combine>
Number folded(int64_t count, const Term& term, const Combine& combine, int64_t first = 0) {
    if (count <= 1) {
        return count ? term(first) : Number(0);
    }
    const int64_t half = int64_t{1} << (63 - __builtin_clzll(count - 1));
    return combine(folded(half, term, combine, first), folded(count - half, term, combine, first + half));
}

template <class Term>
Number sumOf(int64_t count, const Term& term) {
    return folded(count, term, [](const Number& a, const Number& b) { return a + b; });
}

// An operand's elements while a function runs. Copies share them. A scalar has its value everywhere.
class Matrix {
public:
    Matrix() = default;
    Matrix(int64_t rows, int64_t columns, bool isScalar = false)
        : numbers(std::make_shared<std::vector<Number>>(rows * columns)), columns(columns), step(!isScalar) {}

    explicit operator bool() const { return bool(numbers); }
    Number& operator[](int64_t index) const { return (*numbers)[index * step]; }
    Number& operator()(int64_t row, int64_t column) const { return (*this)[row * columns + column]; }
    Number valueOr(int64_t index, const Number& otherwise) const { return numbers ? (*this)[index] : otherwise; }
    // Does nothing if the operand is absent.
    void fillRow(int64_t row, const Number& value) const {
        for (int64_t column = 0; column < columns; ++column) {
            (*this)(row, column) = value;
        }
    }

private:
    std::shared_ptr<std::vector<Number>> numbers;
    int64_t columns = 0, step = 0;
};

} // namespace catemu::library
