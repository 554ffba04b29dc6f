// Element-wise vector instructions on UB.
#include "instructions/arithmetic.h"
#include "instructions/formulas.h"
#include "instructions/narrow_formats.h"
#include "instructions/vector_operands.h"

namespace catemu {

void elementwise(const char* name, const Formula& formula, const Extent& extent, const Operand& to, const Operand& a,
                 const Operand& b) {
    if (!onVectorCore(name)) {
        return;
    }
    Walk walk(name, extent, {to, a, b}, 1, true);
    const VectorModes modes = vectorModes();
    walk.instruction.require(modes.hasScale || a.type != Type::I32 || to.type != Type::F16,
                             "from int32_t to half it needs SetDeqScale first");
    walk.hintAtCountForm();
    resetMaskAfter(extent);
    issue(std::move(walk), [formula, modes](const Walk& walk) {
        const auto& [to, a, b] = walk.cursors;
        const Source x(a), y(b);
        walk.propagateMarks(formula.feed != Formula::Feed::None);
        const bool isPlain =
            formula.isOneOp() && formula.op != Op::Copy && to.operand.type == Type::F32 && a.operand.type == Type::F32;
        walk.inPieces(Source::pieceElements, [&, &to = to, &a = a](const Run& run) {
            if (isPlain && run.count == 64) {
                computeFloats64(formula.op, to.at(run), x.at(run), y.at(run));
                return;
            }
            applyFormula(formula, modes, to.operand.type, to.at(run), a.operand.type, x.at(run), y.at(run), run.count);
        });
    });
}

void cast(Rounding rounding, const Extent& extent, const Operand& to, const Operand& from) {
    if (!onVectorCore("Cast")) {
        return;
    }
    if (to.type != Type::Other && from.type != Type::Other) {
        requireCast(to.type, from.type, rounding);
    }
    const bool scales = from.type == Type::I32 && to.type == Type::F16;
    elementwise("Cast", {Op::Copy, Op::Copy, Formula::Feed::None, scales ? Rounding::None : rounding}, extent, to, from,
                {});
}

void castNarrow(Narrow narrow, Rounding rounding, const Extent& extent, const Operand& to, const Operand& from) {
    if (!onVectorCore("Cast")) {
        return;
    }
    const bool widens = from.type == Type::U8, pairs = elementsPerByte(narrow) == 2;
    const Type wide = widens ? to.type : from.type;
    std::array<Operand, 3> operands{to, from, {}};
    operands[!widens].type = pairs ? Type::U32 : wide;
    Walk walk("Cast", extent, operands, elementsPerByte(narrow));
    const bool directed = rounding >= Rounding::Nearest && rounding <= Rounding::Truncate;
    walk.instruction.require(widens || wide == Type::I16 ? rounding == Rounding::None
                             : pairs ? directed || (chipHas(Feature::UnroundedInt4Casts) && rounding == Rounding::None)
                                     : rounding == (narrow == Narrow::HiF8 ? Rounding::Away : Rounding::Nearest),
                             "this conversion does not have this RoundMode");
    resetMaskAfter(extent);
    issue(std::move(walk), [=, modes = vectorModes()](const Walk& walk) {
        const Source x(walk.cursors[1]);
        walk.propagateMarks();
        for (const Run& run : walk.runs) {
            uint8_t* target = walk.cursors[0].at(run);
            const uint8_t* source = x.at(run);
            if (widens) {
                widenNarrow(wide, target, narrow, source, run.count);
            } else {
                encodeNarrow(narrow, target, wide, source, run.count, rounding,
                             saturates(modes, narrow != Narrow::Int4), modes.has(VectorModes::keepsNanBit));
            }
        }
    });
}

void multiplyWide(int64_t count, const Operand& low, const Address& high, const Operand& a, const Operand& b) {
    if (!onVectorCore("Mull")) {
        return;
    }
    Walk walk("Mull", {count, -1}, {low, a, b});
    const Place upper = walk.instruction.locate(high, "destination", 32, Space::UB);
    walk.instruction.access(upper, {0, 4 * count}, Use::Write);
    issue(std::move(walk), [=, type = a.type](const Walk& walk) {
        walk.inPieces(64, [&](const Run& run) { // either result may replace either source
            const auto& [to, x, y] = walk.cursors;
            const uint64_t undefined = x.undefinedLanes(run) | y.undefinedLanes(run);
            uint32_t highs[64];
            compute(Op::MulHigh, type, highs, x.at(run), y.at(run), run.count);
            compute(Op::Mul, type, to.at(run), x.at(run), y.at(run), run.count);
            std::memcpy(upper.at(4 * run.first), highs, 4 * run.count);
            for (const int64_t start : {to.place.offset, upper.offset}) {
                upper.memory->undefined.putLanes(start + 4 * run.first, run.count, 4, undefined);
            }
        });
    });
}

void convertScalar(Type type, void* to, float value, Rounding rounding) {
    convert(type, to, Type::F32, &value, 1, rounding);
}

void createIndices(const Extent& extent, const Operand& to, uint64_t first) {
    if (!onVectorCore("CreateVecIndex")) {
        return;
    }
    issue(Walk("CreateVecIndex", extent, {to, {}, {}}), [=](const Walk& walk) {
        walk.propagateMarks();
        for (const Run& run : walk.runs) {
            countUp(to.type, walk.cursors[0].at(run), first, walk.indexOf(run), run.count);
        }
    });
}

} // namespace catemu
