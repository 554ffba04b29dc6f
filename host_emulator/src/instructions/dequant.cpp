// CastDequant from int16_t to 8 bits.
#include "catemu/dequant.h"

#include "instructions/quantise.h"
#include "instructions/vector_operands.h"

namespace catemu {

namespace {

constexpr const char* name = "CastDequant";
constexpr int64_t lanes = 16; // in a block of the source

struct Scales : Extension {
    std::optional<uint64_t> word;
    std::optional<Address> table;
};

// The 2201 has one register for these and for the scale from int32_t to half. The 3510's library keeps them apart.
bool sharesRegister() { return !chipHas(Feature::Registers); }

Scales& newScales() {
    vectorModes().hasScale &= !sharesRegister();
    return Core::current().extension<Scales>() = {};
}

struct Result {
    int64_t offset;
    uint8_t value;
    bool isUndefined;
};

} // namespace

void setDequantWord(uint64_t word) { newScales().word = word; }
void setDequantTable(const Address& words) { newScales().table = words; }

void castDequant(const Extent& extent, const Operand& to, const Operand& from, bool usesTable, bool toHighHalf) {
    if (!onVectorCore(name)) {
        return;
    }
    Walk walk(name, extent, {Operand{}, from, {}});
    Instruction& instruction = walk.instruction;
    const Scales scales = Core::current().extension<Scales>();
    const bool isSet = (usesTable ? scales.table.has_value() : scales.word.has_value()) &&
                       !(sharesRegister() && vectorModes().hasScale);
    instruction.require(isSet, usesTable ? "with isVecDeq it needs SetDeqScale of a tensor first"
                                         : "without isVecDeq it needs SetDeqScale(scale, offset, signMode) first");
    const Place table = usesTable ? instruction.locate(*scales.table, "table of scales", 32, Space::UB) : Place{};
    if (usesTable) {
        instruction.access(table, {0, lanes * 8}, Use::Read);
    }
    const Walk::Cursor target{instruction.locate(to.address, "destination", 32, Space::UB), to, 2};
    const auto offsetOf = [=](const Run& element) {
        return target.offset(element) - element.first % lanes + toHighHalf * lanes;
    };
    // The 3510's library stores whole registers in the count form, with zeros where it has no result.
    const Box cleared{0, chipHas(Feature::Registers) && extent.repeats < 0 ? roundUp(2 * extent.count, 256) : 0};
    Footprint written;
    if (cleared.empty()) {
        walk.inPieces(1, [&](const Run& element) { written.add(offsetOf(element), 1); });
    } else {
        written.add(0, cleared.bytes);
    }
    instruction.access(target.place, written, Use::Write);
    resetMaskAfter(extent);
    issue(std::move(walk), [=, word = scales.word.value_or(0)](const Walk& walk) {
        const Walk::Cursor& source = walk.cursors[1];
        std::vector<Result> results; // first, since the destination may be the source
        walk.inPieces(1, [&](const Run& element) {
            const int64_t entry = element.first % lanes * 8;
            const QuantWord scale{usesTable ? *reinterpret_cast<const uint64_t*>(table.at(entry)) : word};
            const float scaled = *reinterpret_cast<const int16_t*>(source.at(element)) * scale.factor();
            results.push_back({offsetOf(element), scale.toByte(scaled),
                               source.undefinedLanes(element) ||
                                   (usesTable && table.memory->undefined.get(table.offset + entry, 8))});
        });
        Memory& memory = *target.place.memory;
        if (!cleared.empty()) {
            std::memset(target.place.at(0), 0, cleared.bytes);
            memory.define(cleared.shifted(target.place.offset));
        }
        for (const Result& result : results) {
            *target.place.at(result.offset) = result.value;
            memory.undefined.put(target.place.offset + result.offset, 1, result.isUndefined);
        }
    });
}

} // namespace catemu
