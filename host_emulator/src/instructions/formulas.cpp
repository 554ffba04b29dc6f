#include "instructions/formulas.h"

#include <cmath>
#include <numeric>

#include "instructions/arithmetic.h"
#include "machine/core.h"

namespace catemu {

namespace {

constexpr int64_t chunk = 256;

using Feed = Formula::Feed;

struct ModesOfCore : Extension {
    VectorModes modes;
};

template <class Byte>
Byte* advanced(Byte* elements, Type type, int64_t count) {
    return (Byte*)((const uint8_t*)elements + count * widthOf(type));
}

void flush(Type type, float* values, int64_t count) {
    const float smallest = type == Type::F16 ? 0x1p-14f : 0x1p-126f;
    std::transform(values, values + count, values,
                   [=](float value) { return std::fabs(value) < smallest ? std::copysign(0.0f, value) : value; });
}

void multiplyAdd(Type type, void* product, const void* factor, const void* addend, int64_t count) {
    if (type != Type::F32) {
        compute(Op::Mul, type, product, product, factor, count);
        compute(Op::Add, type, product, product, addend, count);
        return;
    }
    float* result = static_cast<float*>(product);
    for (int64_t index = 0; index < count; ++index) {
        result[index] =
            std::fma(result[index], static_cast<const float*>(factor)[index], static_cast<const float*>(addend)[index]);
    }
}

void applyToChunk(const Formula& formula, const VectorModes& modes, Type toType, void* to, Type fromType, const void* a,
                  const void* b, int64_t count) {
    Type work = isFloat(fromType) ? Type::F32 : fromType == Type::I16 && toType != fromType ? Type::I32 : fromType;
    alignas(32) uint8_t x[chunk * 8], y[chunk * 8], z[chunk * 8];
    float* result = reinterpret_cast<float*>(x);
    convert(work, x, fromType, a, count, Rounding::None);
    if (b) {
        convert(work, y, fromType, b, count, Rounding::None);
    }
    if (formula.flushes) {
        flush(fromType, result, count);
        flush(fromType, reinterpret_cast<float*>(y), b ? count : 0);
    }
    if (formula.feed == Feed::None) {
        compute(formula.op, work, x, x, y, count);
    } else {
        convert(work, z, toType, to, count, Rounding::None);
        const bool adds = formula.feed == Feed::AddsDestination;
        multiplyAdd(work, x, adds ? y : z, adds ? z : y, count);
    }
    if (fromType == Type::I32 && toType == Type::F16) {
        std::transform(reinterpret_cast<int32_t*>(x), reinterpret_cast<int32_t*>(x) + count, result,
                       [&](int32_t value) { return value * modes.scale; });
        work = Type::F32;
    }
    compute(formula.then, work, x, x, x, count);
    if (formula.flushes) {
        flush(toType, result, count);
    }
    if (toType == fromType && formula.rounding != Rounding::None) {
        roundToWhole(result, result, count, formula.rounding);
    }
    convertElements(toType, to, work, x, count, formula.rounding, saturates(modes, isFloat(toType)));
}

} // namespace

VectorModes& vectorModes() { return Core::current().extension<ModesOfCore>().modes; }

void convertElements(Type toType, void* to, Type fromType, const void* from, int64_t count, Rounding rounding,
                     bool saturate) {
    const bool alwaysFits = toType == Type::F32 || toType == fromType || (isFloat(toType) && fromType <= Type::I16);
    if (saturate != isFloat(toType) || alwaysFits) { // what convert() does anyway
        convert(toType, to, fromType, from, count, rounding);
        return;
    }
    for (int64_t done = 0; done < count; done += chunk) {
        const int64_t here = std::min(chunk, count - done);
        void* target = advanced(to, toType, done);
        const void* source = advanced(from, fromType, done);
        float values[chunk];
        convert(Type::F32, values, fromType, source, here, Rounding::None);
        if (isFloat(toType)) {
            const float largest = toType == Type::F16 ? 0x1.ffcp15f : 0x1.fep127f;
            std::transform(values, values + here, values, [=](float value) {
                return value != value ? 0 : value < -largest ? -largest : value > largest ? largest : value;
            });
            convert(toType, target, Type::F32, values, here, rounding);
            continue;
        }
        int64_t whole[chunk];
        convert(Type::I64, whole, fromType, source, here, rounding);
        convert(toType, target, fromType, source, here, rounding); // infinities still give the type's limits
        for (int64_t index = 0; index < here; ++index) {
            if (!std::isinf(values[index])) {
                std::memcpy(advanced(target, toType, index), &whole[index], widthOf(toType));
            }
        }
    }
}

void applyFormula(const Formula& formula, const VectorModes& modes, Type toType, void* to, Type fromType, const void* a,
                  const void* b, int64_t count) {
    if (formula.then == Op::Copy && formula.feed == Feed::None && !formula.flushes) {
        const bool clamps = toType == Type::F16 && formula.op != Op::Copy && saturates(modes, true);
        if (toType == fromType && formula.rounding == Rounding::None && !clamps) {
            compute(formula.op, toType, to, a, b, count);
            return;
        }
        if (toType != fromType && formula.op == Op::Copy && (fromType != Type::I32 || toType != Type::F16)) {
            convertElements(toType, to, fromType, a, count, formula.rounding, saturates(modes, isFloat(toType)));
            return;
        }
    }
    for (int64_t done = 0; done < count; done += chunk) {
        applyToChunk(formula, modes, toType, advanced(to, toType, done), fromType, advanced(a, fromType, done),
                     b ? advanced(b, fromType, done) : nullptr, std::min(chunk, count - done));
    }
}

void countUp(Type type, void* to, uint64_t first, int64_t from, int64_t count) {
    if (type == Type::F32) {
        for (int32_t index = 0; index < count; ++index) {
            static_cast<float*>(to)[index] = __builtin_bit_cast(float, uint32_t(first)) + float(int32_t(from) + index);
        }
        return;
    }
    if (widthOf(type) == 4) {
        return std::iota(static_cast<uint32_t*>(to), static_cast<uint32_t*>(to) + count, uint32_t(first + from));
    }
    for (int64_t index = 0; index < count; ++index) {
        const float real = from + index;
        uint64_t step = from + index;
        if (isFloat(type)) {
            convert(type, &step, Type::F32, &real, 1, Rounding::None);
        }
        compute(Op::Add, type, advanced(to, type, index), &first, &step, 1);
    }
}

Reducer::Reducer(Op op, Type type, int lanes) : op(op), type(type), lanes(lanes) {
    const float neutral = op == Op::Add ? 0 : op == Op::Max ? -INFINITY : INFINITY;
    uint64_t bits = 0;
    convert(type, &bits, Type::F32, &neutral, 1, Rounding::None);
    fill(type, values, bits, lanes);
}

void Reducer::put(int lane, Type fromType, const void* elements, int count) {
    convert(type, advanced(values, type, lane), fromType, elements, count, Rounding::None);
    for (int word = 0; word < 2; ++word) {
        present[word] |= lowBits(std::max(lane + count - 64 * word, 0)) & ~lowBits(std::max(lane - 64 * word, 0));
    }
}

Reduced Reducer::finish() const {
    alignas(32) uint8_t tree[sizeof(values)];
    Reduced result{0, 0};
    std::memcpy(tree, values, lanes * widthOf(type));
    reduceTree(op, type, tree, lanes);
    std::memcpy(&result.bits, tree, widthOf(type));
    for (int first = 0; op != Op::Add && first < lanes; first += 64) {
        const int count = std::min(64, lanes - first);
        const uint8_t* some = advanced(values, type, first);
        fill(type, tree, result.bits, count);
        const uint64_t isNan = compareLanes(Comparison::NE, type, some, some, count);
        if (const uint64_t holds =
                (compareLanes(Comparison::EQ, type, some, tree, count) | isNan) & present[first / 64]) {
            result.index = first + __builtin_ctzll(holds);
            break;
        }
    }
    return result;
}

} // namespace catemu
