// Interval arithmetic on the scalar unit, with one function for each vector instruction. Rounding keeps order, so the
// float32 results at an interval's ends bound what the vector cores would compute anywhere within it.
#ifndef CATGEN_ATTENTION_BOUNDS_HPP
#define CATGEN_ATTENTION_BOUNDS_HPP

#include "catlass/catlass.hpp"

namespace Catgen::Attention::Bounds {

constexpr float LARGEST = 3.4028234663852886e38f;

template <class Number>
struct Interval {
    Number low;
    Number high;
    bool isKnown; // if not, the value may be anything, NaN included
};

using Reals = Interval<float>;
using Wholes = Interval<int64_t>; // of int32 values, so that a product of two ends is exact

template <class Number>
CATLASS_DEVICE Interval<Number> Unknown() {
    return {0, 0, false};
}

CATLASS_DEVICE Reals Between(float low, float high, bool isKnown = true) {
    return isKnown && low >= -LARGEST && high <= LARGEST ? Reals{low, high, true} : Unknown<float>();
}

CATLASS_DEVICE Wholes Between(int64_t low, int64_t high, bool isKnown = true) {
    return isKnown && low >= INT32_MIN && high <= INT32_MAX ? Wholes{low, high, true} : Unknown<int64_t>();
}

CATLASS_DEVICE Reals Exactly(float value) { return Between(value, value); }
CATLASS_DEVICE Wholes Exactly(int32_t value) { return Between(int64_t{value}, int64_t{value}); }

#define CATGEN_BOUNDS_OF(Name)                                                                                         \
    template <class Number>                                                                                            \
    CATLASS_DEVICE Interval<Number> Name(Interval<Number> const& x, Interval<Number> const& y)

CATGEN_BOUNDS_OF(Either) { return Between(Min(x.low, y.low), Max(x.high, y.high), x.isKnown && y.isKnown); }
CATGEN_BOUNDS_OF(Add) { return Between(x.low + y.low, x.high + y.high, x.isKnown && y.isKnown); }
CATGEN_BOUNDS_OF(Sub) { return Between(x.low - y.high, x.high - y.low, x.isKnown && y.isKnown); }
CATGEN_BOUNDS_OF(Maximum) { return Between(Max(x.low, y.low), Max(x.high, y.high), x.isKnown && y.isKnown); }
CATGEN_BOUNDS_OF(Minimum) { return Between(Min(x.low, y.low), Min(x.high, y.high), x.isKnown && y.isKnown); }

template <class Number>
CATLASS_DEVICE Interval<Number> Around(Number a, Number b, Number c, Number d, bool isKnown) {
    return Between(Min(Min(a, b), Min(c, d)), Max(Max(a, b), Max(c, d)), isKnown);
}

CATGEN_BOUNDS_OF(Mul) {
    return Around(x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high, x.isKnown && y.isKnown);
}

#undef CATGEN_BOUNDS_OF

CATLASS_DEVICE Reals Div(Reals const& x, Reals const& y) {
    if (y.low <= 0 && y.high >= 0) {
        return Unknown<float>();
    }
    constexpr float SLACK = 2.4e-7f; // the vector unit's quotient may be off in its last place
    Reals exact = Around(x.low / y.low, x.low / y.high, x.high / y.low, x.high / y.high, x.isKnown);
    return Mul(exact, Between(1 - SLACK, 1 + SLACK));
}

template <class Number>
CATLASS_DEVICE Interval<Number> Abs(Interval<Number> const& x) {
    return Between(Max(Number{0}, Max(x.low, -x.high)), Max(x.high, -x.low), x.isKnown);
}

CATLASS_DEVICE Reals Relu(Reals const& x) { return Maximum(x, Exactly(0.0f)); }

// Ties go to the even neighbour.
CATLASS_DEVICE float Nearest(float x) {
    constexpr float WHOLE_FROM = 8388608.0f;
    float shift = x >= WHOLE_FROM || x <= -WHOLE_FROM ? 0.0f : x < 0 ? -WHOLE_FROM : WHOLE_FROM;
    return (x + shift) - shift;
}

CATLASS_DEVICE Reals Round(Reals const& x) { return Between(Nearest(x.low), Nearest(x.high), x.isKnown); }

CATLASS_DEVICE float Below(float x) { return Nearest(x) - (Nearest(x) > x ? 1.0f : 0.0f); }

CATLASS_DEVICE Reals Floor(Reals const& x) { return Between(Below(x.low), Below(x.high), x.isKnown); }

CATLASS_DEVICE int64_t Quotient(int64_t x, int64_t y) { return x / y - (x % y != 0 && (x < 0) != (y < 0) ? 1 : 0); }

CATLASS_DEVICE float Quotient(float x, float y) {
    float nearest = Nearest(x / y), rest = x - nearest * y;
    return nearest - (rest != 0 && (rest < 0) != (y < 0) ? 1.0f : 0.0f);
}

template <class Number>
CATLASS_DEVICE Interval<Number> FloorDiv(Interval<Number> const& x, Interval<Number> const& y) {
    if (y.low <= 0 && y.high >= 0) {
        return Unknown<Number>();
    }
    Number a = Quotient(x.low, y.low), b = Quotient(x.high, y.low);
    return y.low == y.high ? Around(a, b, a, b, x.isKnown)
                           : Around(a, b, Quotient(x.low, y.high), Quotient(x.high, y.high), x.isKnown);
}

CATLASS_DEVICE Reals ToReals(Wholes const& x) {
    return Between(static_cast<float>(static_cast<int32_t>(x.low)), static_cast<float>(static_cast<int32_t>(x.high)),
                   x.isKnown);
}

CATLASS_DEVICE Wholes ToWholes(Reals const& x) {
    constexpr float EDGE = 2147483648.0f;
    if (x.low <= -EDGE || x.high >= EDGE) {
        return Unknown<int64_t>();
    }
    return Between(int64_t{static_cast<int32_t>(Nearest(x.low))}, int64_t{static_cast<int32_t>(Nearest(x.high))},
                   x.isKnown);
}

enum class Holds { NEVER, SOMETIMES, ALWAYS };

CATLASS_DEVICE Holds Judge(bool isKnown, bool always, bool never) {
    return isKnown && always ? Holds::ALWAYS : isKnown && never ? Holds::NEVER : Holds::SOMETIMES;
}

#define CATGEN_BOUNDS_COMPARISON(Name, always, never)                                                                  \
    template <class Number>                                                                                            \
    CATLASS_DEVICE Holds Name(Interval<Number> const& x, Interval<Number> const& y) {                                  \
        return Judge(x.isKnown && y.isKnown, always, never);                                                           \
    }
CATGEN_BOUNDS_COMPARISON(Lt, x.high < y.low, x.low >= y.high)
CATGEN_BOUNDS_COMPARISON(Le, x.high <= y.low, x.low > y.high)
CATGEN_BOUNDS_COMPARISON(Gt, x.low > y.high, x.high <= y.low)
CATGEN_BOUNDS_COMPARISON(Ge, x.low >= y.high, x.high < y.low)
CATGEN_BOUNDS_COMPARISON(Eq, x.low == y.high && x.high == y.low, x.high < y.low || y.high < x.low)
CATGEN_BOUNDS_COMPARISON(Ne, x.high < y.low || y.high < x.low, x.low == y.high && x.high == y.low)
#undef CATGEN_BOUNDS_COMPARISON

template <class Number>
CATLASS_DEVICE Interval<Number> Select(Holds holds, Interval<Number> const& ifTrue, Interval<Number> const& ifFalse) {
    return holds == Holds::ALWAYS ? ifTrue : holds == Holds::NEVER ? ifFalse : Either(ifTrue, ifFalse);
}

} // namespace Catgen::Attention::Bounds

#endif // CATGEN_ATTENTION_BOUNDS_HPP
