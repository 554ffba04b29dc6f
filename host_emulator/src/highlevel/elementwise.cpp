// The high-level functions that work element by element: one row of a table each.
#include <string_view>
#include <unordered_map>

#include "highlevel/call.h"

namespace catemu::library {

namespace {

// How many tensors as large as the source a function keeps, where its steps go through UB.
struct Copies {
    int ofFloat = 0, ofHalf = 0, ofReusedFloat = ofFloat;
    int leastOfHalf = ofHalf; // in repeats
};

struct Function {
    Number (*formula)(const Number& a, const Number& b, const Number& c);
    Cost cost;
    Copies copies = {};
    InPlace inPlace = InPlace::Forbidden, inPlaceOfFloats = inPlace; // where its steps go through UB
    double range = INFINITY;                                         // its page calls the result invalid beyond that
};

double digamma(double x) {
    if (x <= 0) {
        const double fraction = x - std::floor(x);
        return x == 0 ? -1 / x : fraction > 0 ? digamma(1 - x) - M_PI / std::tan(M_PI * fraction) : NAN;
    }
    double sum = 0;
    for (; x < 10; ++x) {
        sum -= 1 / x;
    }
    const double square = 1 / (x * x);
    return sum + std::log(x) - 0.5 / x - square * (1. / 12 - square * (1. / 120 - square * (1. / 252 - square / 240)));
}

double logistic(double x) { return 1 / (1 + std::exp(-x)); }
double gelu(double x) { return x * logistic(1.5957691216057308 * (x + 0.044715 * x * x * x)); }

double fasterGeluV2(double x) {
    const double gap = std::min(std::fabs(0.7071 * x), 1.769) - 1.769;
    return x * (std::copysign(0.5 - 0.1444 * gap * gap, x) + 0.5);
}

Real integerPower(int64_t base, int64_t exponent) {
    if (exponent < 0) {
        return std::abs(base) == 1 ? (exponent % 2 ? base : 1) : 0;
    }
    int64_t result = 1;
    for (; exponent; exponent /= 2, base *= base) {
        result *= exponent % 2 ? base : 1;
    }
    return result;
}

#define FORMULA(T, ...)                                                                                                \
    [](const Number& a, const Number& b, const Number& c) {                                                            \
        [[maybe_unused]] const T x = a.value, y = b.value, z = c.value;                                                \
        return Number(__VA_ARGS__, a.isUndefined || b.isUndefined || c.isUndefined);                                   \
    }
#define REAL(...) FORMULA(double, __VA_ARGS__)
#define EXACT(...) FORMULA(Real, __VA_ARGS__)
#define BITS(...) FORMULA(uint64_t, __VA_ARGS__)

const Function& functionNamed(std::string_view name) {
    constexpr InPlace allowed = InPlace::Allowed, forbidden = InPlace::Forbidden, breaks = InPlace::Breaks;
    constexpr double halfMax = 65504;
    static const std::unordered_map<std::string_view, Function> table = {
        {"Acos", {REAL(std::acos(x)), {32, 1}, {2, 6}, forbidden, breaks}},
        {"Acosh", {REAL(std::acosh(x)), {6, 2}, {1, 2}, forbidden, forbidden, halfMax}},
        {"Asin", {REAL(std::asin(x)), {30, 1}, {2, 6}, forbidden, breaks}},
        {"Asinh", {REAL(std::asinh(x)), {12, 2}, {3, 3}, forbidden, forbidden, halfMax}},
        {"Atan", {REAL(std::atan(x)), {45, 3}, {5, 12}}},
        {"Atanh", {REAL(std::atanh(x)), {6, 2}, {1, 4}}},
        {"Axpy", {REAL(x * y + z), {2}, {0, 4}, allowed}},
        {"BitwiseAnd", {BITS(x & y), {1}}},
        {"BitwiseNot", {BITS(~x), {1}}},
        {"BitwiseOr", {BITS(x | y), {1}}},
        {"BitwiseXor", {BITS(x ^ y), {1}}},
        {"Ceil", {REAL(std::ceil(x)), {1}, {1, 2}}},
        {"Clamp", {EXACT(std::min(std::max(x, y), z)), {2}}},
        {"ClampMax", {EXACT(std::min(x, y)), {2}}},
        {"ClampMin", {EXACT(std::max(x, y)), {2}}},
        {"Cos", {REAL(std::cos(x)), {28}, {3, 8, 2}, forbidden, forbidden, halfMax}},
        {"Cosh", {REAL(std::cosh(x)), {5, 2}, {2, 6}}},
        {"Digamma", {REAL(digamma(x)), {90, 12}, {7, 16, 6}}},
        {"Erf", {REAL(std::erf(x)), {25, 1}, {3, 8}}},
        {"Erfc", {REAL(std::erfc(x)), {38, 3}, {7, 16}}},
        {"Exp", {REAL(std::exp(x)), {35, 1}, {3, 8, 2, 4}}},
        {"FasterGelu", {REAL(x * logistic(1.702 * x)), {4, 2}, {3, 6, 3, 3}, allowed}},
        {"FasterGeluV2", {REAL(fasterGeluV2(x)), {13, 1}, {3, 6, 3, 3}, allowed}},
        {"Floor", {REAL(std::floor(x)), {1}, {0, 2}}},
        {"Fma", {EXACT(x * y + z), {1}}},
        {"Fmod", {REAL(std::fmod(x, y)), {4, 1}, {1, 8}, forbidden, breaks}},
        {"Frac", {REAL(x - std::trunc(x)), {2}, {0, 4}, forbidden, breaks}},
        {"GeGLU", {REAL(x * gelu(y)), {8, 2}, {0, 4}, forbidden, breaks}},
        {"Gelu", {REAL(gelu(x)), {12, 3}, {3, 6, 3, 3}, allowed}},
        {"Hypot", {REAL(std::hypot(x, y)), {14, 2}}},
        {"IsFinite", {REAL(std::isfinite(x)), {3}}},
        {"IsInf", {REAL(std::isinf(x)), {3}}},
        {"IsNan", {REAL(std::isnan(x)), {2}}},
        {"Lgamma", {REAL(std::lgamma(x)), {110, 14}, {8, 26, 7}}},
        {"Log", {REAL(std::log(x)), {1, 1}}},
        {"Log10", {REAL(std::log10(x)), {2, 1}}},
        {"Log2", {REAL(std::log2(x)), {2, 1}, {0, 2, 0, 1}}},
        {"LogicalAnd", {REAL(x && y), {4}}},
        {"LogicalAnds", {REAL(x && y), {3}}},
        {"LogicalNot", {REAL(!x), {2}}},
        {"LogicalOr", {REAL(x || y), {4}}},
        {"LogicalOrs", {REAL(x || y), {3}}},
        {"LogicalXor", {REAL(!x != !y), {4}}},
        {"Power", {REAL(std::pow(x, y)), {30, 2}, {4, 14}}},
        {"Power of integers", {FORMULA(int64_t, integerPower(x, y)), {60}}},
        {"ReGlu", {REAL(x * std::max(y, 0.0)), {2}, {0, 6}}},
        {"Rint", {REAL(std::nearbyint(x)), {1}}},
        {"Round", {REAL(std::nearbyint(x)), {1}, {0, 1}, allowed}},
        {"Sigmoid", {REAL(logistic(x)), {5, 2}, {1, 1}}},
        {"Sign", {REAL((x > 0) - (x < 0)), {6}, {3, 3}, breaks}},
        {"Sin", {REAL(std::sin(x)), {26}, {3, 8, 2}, forbidden, forbidden, halfMax}},
        {"SinCos", {REAL(std::sin(x)), {70}}},
        {"Sinh", {REAL(std::sinh(x)), {5, 2}, {1, 4}}},
        {"SwiGLU", {REAL(x * y * logistic(z * y)), {5, 2}, {0, 6}, forbidden, breaks}},
        {"Swish", {REAL(x * logistic(y * x)), {4, 2}, {}, breaks}},
        {"Tan", {REAL(std::tan(x)), {34, 1}, {4, 10}, forbidden, forbidden, halfMax}},
        {"Tanh", {REAL(std::tanh(x)), {7, 2}, {1, 4}}},
        {"Trunc", {REAL(std::trunc(x)), {1}, {1, 2}, allowed}},
        {"Where", {[](const Number& a, const Number& b, const Number& c) { return chosen(c, a, b); }, {2}}},
        {"Xor", {BITS(x ^ y), {4}, {1, 1}, breaks}},
    };
    return table.at(name);
}

// The few that need UB even when they work in registers.
std::optional<Scratch> scratchInRegisters(std::string_view name, const Elements& p) {
    if (name == "SinCos") {
        return Scratch{8 * roundUp(p.count, 32) + blockBytes};
    }
    if (name == "Power") {
        return Scratch{p.areIntegers ? 0 : 12 * p.count};
    }
    if (name == "Lgamma") {
        return Scratch{4 * p.count};
    }
    if (name == "Digamma") {
        return Scratch{p.width == 2 ? 4 * std::max(2 * p.count, repeatBytes) : 0};
    }
    return std::nullopt;
}

} // namespace

Scratch elementwiseScratch(const char* text, const Elements& p) {
    const std::string_view name = text;
    if (const auto size = scratchInRegisters(name, p); size && worksInRegisters()) {
        return *size;
    }
    if (name == "ClampMax" || name == "ClampMin") { // a byte for each element
        return {repeatBytes / p.width, std::max(p.count, repeatBytes / p.width)};
    }
    const Copies& copies = functionNamed(name).copies;
    int64_t most = p.width == 2 ? copies.ofHalf : p.reusesSource ? copies.ofReusedFloat : copies.ofFloat;
    int64_t least = p.width == 2 ? copies.leastOfHalf : most, extra = 0;
    if (name == "Power") {
        most += p.width == 2 ? 0 : 2 * p.areIntegers + p.hasScalar;
        least = p.width == 2 ? most / 2 : most;
        extra = p.areIntegers ? 0 : repeatBytes;
    }
    return {least * repeatBytes + extra, std::max(least * repeatBytes, most * p.count * p.width) + extra};
}

void map(const Map& p) {
    if (!Call::runsHere()) {
        return;
    }
    const std::string_view name = p.name;
    const bool areIntegers = p.a.type < Type::F16;
    const Function& function = functionNamed(name == "Power" && areIntegers ? "Power of integers" : name);
    Call call(p.name);
    const Grid all = line(p.count);
    const Matrix a = call.read(p.a, "source", all), b = call.read(p.b, "second source", all),
                 c = call.read(p.c, "third source", all), to = call.write(p.to, "destination", all),
                 cosine = call.write(p.cosine, "second destination", all);
    const Elements elements{p.count, widthOf(p.to), p.reusesSource, areIntegers, p.a.isScalar || p.b.isScalar};
    if (worksInRegisters()) {
        call.useScratch(p.temporary,
                        scratchInRegisters(p.reducesRadians ? "SinCos" : name, elements).value_or(Scratch{}));
    } else {
        // A float is made whole by one conversion, whatever the host function asks for.
        if (!(p.to.type == Type::F32 && (name == "Ceil" || name == "Trunc"))) {
            // It goes through the tensor in pieces, which may be as short as a block.
            const Scratch size = elementwiseScratch(p.name, elements);
            call.useScratch(p.temporary, size, size.least / (repeatBytes / blockBytes));
        }
        if (p.reusesSource && p.a.type == Type::F32 && function.copies.ofReusedFloat < function.copies.ofFloat) {
            call.spoil(p.a, all);
        }
    }
    const InPlace inPlace = p.a.type == Type::F32 ? function.inPlaceOfFloats : function.inPlace;
    const bool readsOnce = worksInRegisters() && inPlace == InPlace::Breaks;
    const double range = p.reducesRadians && worksInRegisters() ? INFINITY : function.range;
    const Stack site = Core::current().stackHere();
    call.run(readsOnce ? InPlace::Forbidden : inPlace, function.cost, [=, formula = function.formula, count = p.count] {
        for (int64_t index = 0; index < count; ++index) {
            to[index] = formula(a[index], b.valueOr(index, 0), c.valueOr(index, 0));
            if (std::fabs(a[index].value) > range && std::isfinite(a[index].value) && !to[index].isUndefined) {
                to[index] = {};
                noteUndefinedSource(site, "this is given a number outside the range that its page allows");
            }
            if (cosine) {
                cosine[index] = {std::cos(double(a[index].value)), a[index].isUndefined};
            }
        }
    });
}

} // namespace catemu::library
