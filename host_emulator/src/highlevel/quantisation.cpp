// Quantisation and its two inverses, with a scale for the tensor or for each row, column or group.
#include "highlevel/call.h"
#include "instructions/arithmetic.h"
#include "instructions/narrow_formats.h"

namespace catemu::library {

namespace {

using Form = Quantisation::Form;

bool isFp4(const Array& array) { return array.narrow == Narrow::E2M1 || array.narrow == Narrow::E1M2; }

// The integer, or a narrow format's bits.
Number quantised(const Number& x, const Array& to, Rounding rounding) {
    const float pair[2] = {float(x.value), 0};
    int8_t result;
    if (to.narrow == Narrow::None) {
        convert(Type::I8, &result, Type::F32, pair, 1, rounding);
    } else {
        const bool isEven = to.narrow == Narrow::E4M3 || to.narrow == Narrow::E5M2; // they have no other mode
        encodeNarrow(to.narrow, reinterpret_cast<uint8_t*>(&result), Type::F32, pair, 1,
                     isEven || rounding == Rounding::None ? Rounding::Nearest : rounding, true, true);
    }
    return {Real(result), x.isUndefined};
}

} // namespace

Scratch quantiseScratch(int64_t count) {
    return {2 * repeatBytes, std::max(roundUp(2 * count, blockBytes), 2 * repeatBytes)};
}

Scratch dequantiseScratch(int64_t rows, int64_t columns) {
    const int64_t fixed = repeatBytes + blockBytes + 4 * columns;
    return {fixed + 4 * columns, fixed + 4 * rows * columns};
}

Scratch antiQuantiseScratch(const Table& p, int64_t scales, bool isTransposed, bool givesHalf) {
    if (p.width == 0) {
        return {isTransposed ? 2 * roundUp(scales, 32) : 0};
    }
    if (givesHalf) {
        return {};
    }
    if (scales == 1) {
        return {4 * repeatBytes, std::max(4 * repeatBytes, 4 * p.rows * p.columns)};
    }
    return {isTransposed ? 320 * scales : 8 * scales + repeatBytes * p.rows};
}

void quantise(const Quantisation& p) {
    if (!Call::runsHere()) {
        return;
    }
    Call call(p.name);
    call.require(p.rowsPerScale > 0 && p.columnsPerScale > 0, "a scale is for one element at least");
    call.require(p.usedColumns <= p.columns, "calCount is at most n");
    if (p.rows > 1) {
        call.requireWholeBlocks("a row of the source", p.columns / elementsPerByte(p.from.narrow), widthOf(p.from));
        call.requireWholeBlocks("a row of the result", p.toStride / elementsPerByte(p.to.narrow), widthOf(p.to));
    }
    const int64_t scaleColumns = ceilDiv(p.usedColumns, p.columnsPerScale);
    const int64_t count = p.scale.isScalar ? 1 : ceilDiv(p.rows, p.rowsPerScale) * scaleColumns;
    // A scale of 64 bits has a float in its lower half.
    const Matrix scales = p.scale.type == Type::U64 ? call.read({p.scale.address, Type::F32}, "scale", {count, 1, 2})
                                                    : call.read(p.scale, "scale", line(count));
    const Matrix offsets = isFp4(p.to) || isFp4(p.from) ? Matrix() : call.read(p.offset, "offset", line(count));
    const Matrix from = call.read(p.from, "source", {p.rows, p.usedColumns, p.columns}),
                 to = call.write(p.to, "destination", {p.rows, p.usedColumns, p.toStride});
    if (!worksInRegisters()) {
        // These make do with less than their host functions ask for, for some types and shapes.
        const Scratch size =
            p.form == Form::Quantise ? quantiseScratch(p.rows * p.columns)
            : p.form == Form::Dequantise
                ? dequantiseScratch(p.rows, p.columns)
                : antiQuantiseScratch({p.rows, p.columns, 2}, count, p.columnsPerScale > 1, p.to.type == Type::F16);
        call.useScratch(p.temporary, size, std::min(size.least, 2 * blockBytes));
    }
    const bool areHalves = p.scale.type == Type::F16 && (p.form == Form::Quantise ? p.from : p.to).type == Type::F16;
    const Type type = p.worksInHalf || (areHalves && p.form != Form::Dequantise) ? Type::F16 : Type::F32;
    call.run(p.form == Form::Quantise && !worksInRegisters() ? InPlace::Allowed : InPlace::Forbidden, {4}, [=] {
        for (int64_t row = 0; row < p.rows; ++row) {
            for (int64_t column = 0; column < p.usedColumns; ++column) {
                const int64_t group = row / p.rowsPerScale * scaleColumns + column / p.columnsPerScale;
                const Number x = rounded(from(row, column), type), scale = rounded(scales[group], type),
                             offset = rounded(offsets.valueOr(group, 0), type);
                to(row, column) = p.form == Form::Quantise
                                      ? quantised(rounded(rounded(x * scale, type) + offset, type), p.to, p.rounding)
                                      : rounded(x + offset, type) * scale;
            }
        }
    });
}

} // namespace catemu::library
