// Compare and Select, whose bits are in UB or in the comparison register.
#include "instructions/arithmetic.h"
#include "instructions/vector_operands.h"

namespace catemu {

namespace {

constexpr int64_t registerBytes = 16, reservedBytes = 8192;

// Only the vector pipe reaches it, and in order, so it is kept from the checker.
struct ComparisonRegister : Extension {
    Memory bits{Space::UB, 64};
    ComparisonRegister() { bits.poisonUpTo(bits.size); }
};

Place comparisonBits() { return {&Core::current().extension<ComparisonRegister>().bits}; }

Place useBits(Walk& walk, const Address& bits, const char* role, int64_t mostLanes, Use use) {
    if (bits.space == Space::None) {
        return comparisonBits();
    }
    const Place place = walk.instruction.locate(bits, role, 32, Space::UB);
    const int64_t lanes = walk.runs.empty() ? 0 : walk.indexOf(walk.runs.back()) + walk.runs.back().count;
    walk.instruction.access(place, {0, ceilDiv(std::min(lanes, mostLanes), 8)}, use);
    return place;
}

} // namespace

void compare(Comparison comparison, const Extent& extent, const Address& bits, const Operand& a, const Operand& b) {
    if (!onVectorCore("Compare")) {
        return;
    }
    Walk walk("Compare", extent, {Operand{}, a, b});
    Instruction& check = walk.instruction;
    check.require(chipHas(Feature::RaggedCompares) || a.type != Type::I32 || comparison == Comparison::EQ,
                  "the 2201 compares int32_t only for equality");
    check.require(chipHas(Feature::RaggedCompares) || extent.repeats >= 0 || extent.count % walk.perRepeat == 0,
                  "count must fill whole repeats of 256 bytes");
    check.require(bits.space != Space::None || walk.runs.empty() || walk.runs.back().repeat == 0,
                  "the comparison register holds one repeat");
    const Place to = useBits(walk, bits, "destination", INT64_MAX, Use::Write);
    issue(std::move(walk), [=](const Walk& walk) {
        const Source x(walk.cursors[1]), y(walk.cursors[2]);
        int64_t lastByte = -1;
        if (bits.space == Space::None) {
            std::memset(to.at(0), 0, registerBytes);
            to.memory->define({0, registerBytes});
            to.memory->undefinedBits.clear();
        }
        const bool isDefined = !walk.instruction.readsUndefined();
        walk.inPieces(64, [&](const Run& run) {
            const int64_t first = walk.indexOf(run), shift = first % 8;
            const auto result = __uint128_t{compareLanes(comparison, a.type, x.at(run), y.at(run), run.count)} << shift;
            if (isDefined && shift == 0 && run.count == 64) {
                std::memcpy(to.at(first / 8), &result, 8);
                return to.memory->undefined.put(to.offset + first / 8, 8, 0);
            }
            // A byte is marked only if all its lanes are undefined. For the others, Select looks at undefinedBits.
            const uint64_t lanes = walk.cursors[1].undefinedLanes(run) | walk.cursors[2].undefinedLanes(run);
            for (int64_t index = 0; index < ceilDiv(shift + run.count, 8); ++index) {
                const int64_t byte = first / 8 + index;
                *to.at(byte) = (byte == lastByte ? *to.at(byte) : 0) | uint8_t(result >> 8 * index);
                const uint8_t doubts = __uint128_t{lanes} << shift >> 8 * index;
                to.memory->undefined.put(to.offset + byte, 1, doubts == 0xff);
                if (doubts && doubts != 0xff) {
                    to.memory->undefinedBits[to.offset + byte] |= doubts;
                }
                lastByte = byte;
            }
        });
    });
}

void select(const Extent& extent, const Operand& to, const Address& bits, bool reuseBits, const Operand& a,
            const Operand& b) {
    if (!onVectorCore("Select")) {
        return;
    }
    Walk walk("Select", extent, {to, a, b});
    const Place choice = useBits(walk, bits, "selection mask", reuseBits ? walk.perRepeat : INT64_MAX, Use::Read);
    Memory& ub = Core::current().memory(Space::UB);
    const bool usesReserved = chipHas(Feature::ReservedUb) && !reuseBits; // these modes work in the last 8 KiB of UB
    if (usesReserved) {
        walk.instruction.access({&ub, ub.size - reservedBytes, 0, ub.size, "reserved space"}, {0, reservedBytes},
                                Use::Write);
    }
    resetMaskAfter(extent);
    issue(std::move(walk), [=, &ub](const Walk& walk) {
        const Source x(walk.cursors[1]), y(walk.cursors[2]);
        const Walk::Cursor& target = walk.cursors[0];
        const bool isDefined = !walk.instruction.readsUndefined();
        walk.inPieces(std::min<int64_t>(64, walk.perRepeat), [&](const Run& run) {
            const int64_t first = reuseBits ? run.first % walk.perRepeat : walk.indexOf(run);
            const int64_t bytes = ceilDiv(first % 8 + run.count, 8);
            __uint128_t chosen = 0, doubtful = 0;
            std::memcpy(&chosen, choice.at(first / 8), bytes);
            for (uint64_t marks = choice.memory->undefined.get(choice.offset + first / 8, bytes); marks;
                 marks &= marks - 1) {
                doubtful |= __uint128_t{0xff} << 8 * __builtin_ctzll(marks);
            }
            const int64_t start = choice.offset + first / 8;
            const auto& partly = choice.memory->undefinedBits;
            for (auto byte = partly.lower_bound(start); byte != partly.end() && byte->first < start + bytes; ++byte) {
                doubtful |= __uint128_t{byte->second} << 8 * (byte->first - start);
            }
            const uint64_t picks = chosen >> first % 8;
            uint64_t unknown = doubtful >> first % 8;
            if (!isDefined) {
                unknown |=
                    (picks & walk.cursors[1].undefinedLanes(run)) | (~picks & walk.cursors[2].undefinedLanes(run));
            }
            blend(target.width, target.at(run), x.at(run), y.at(run), picks, run.count);
            ub.undefined.putLanes(target.box(run).offset, run.count, target.width, unknown & lowBits(run.count));
        });
        if (const Box top{ub.size - reservedBytes, reservedBytes}; usesReserved && settings.check) {
            if (!ub.reserved) {
                ub.reserved = {top, "Select", {}, Marks(reservedBytes)};
            }
            ub.reserved->site = Core::current().site;
            for (int64_t at = 0; at < reservedBytes; at += 64) {
                Marks& was = ub.reserved->wasUndefined;
                was.put(at, 64, was.get(at, 64) & ub.undefined.get(top.offset + at, 64));
            }
            ub.undefined.assign(top, true);
        }
    });
}

void moveComparisonRegister(const Address& tensor, bool toTensor) {
    Instruction move(toTensor ? "GetCmpMask" : "SetCmpMask", Pipe::V);
    if (!onVectorCore(move.name)) {
        return;
    }
    const Place place = move.locate(tensor, "tensor", registerBytes, Space::UB);
    const Place to = toTensor ? place : comparisonBits(), from = toTensor ? comparisonBits() : place;
    move.access(place, {0, registerBytes}, toTensor ? Use::Write : Use::Read);
    Core::current().issue(move, [=] {
        std::memcpy(to.at(0), from.at(0), registerBytes);
        if (!toTensor) {
            to.memory->undefinedBits.clear();
        }
        to.memory->undefined.put(to.offset, registerBytes, from.memory->undefined.get(from.offset, registerBytes));
    });
}

uint64_t comparisonRegister() {
    Core::current().drain(Pipe::V);
    uint64_t bits;
    std::memcpy(&bits, comparisonBits().at(0), sizeof(bits));
    return bits;
}

} // namespace catemu
