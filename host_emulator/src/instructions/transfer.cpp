#include "instructions/transfer.h"

#include <cstring>

#include "instructions/arithmetic.h"
#include "machine/launch.h"

namespace catemu {

Place onOwningCore(const Instruction& instruction, Place place, size_t subBlock) {
    const Core& core = Core::current();
    const bool inUb = place.space() == Space::UB;
    if (place.space() != (core.kind == CoreKind::Cube ? Space::UB : Space::L1)) {
        return place;
    }
    if (!inUb && !chipHas(Feature::PathsBetweenCores)) {
        instruction.require(false, "on the 2201, the way from UB to L1 needs REGIST_MATMUL_OBJ first");
    }
    instruction.require(chipHas(Feature::PathsBetweenCores), "only on the 3510 can the cube core write to UB");
    const std::vector<Core*> owners = core.launch.coresOf(core, inUb ? CoreKind::Vector : CoreKind::Cube);
    instruction.require(subBlock < owners.size(), "the core that it writes to is not in this kernel");
    place.memory = &owners[subBlock]->memory(place.space());
    return place;
}

void transferMarks(const Place& to, const Box& toBox, const Place& from, const Box& fromBox, bool keep) {
    const Box target = toBox.shifted(to.offset), source = fromBox.shifted(from.offset);
    if (!from.memory->anyUndefined(source) && !(keep && to.memory->anyUndefined(target))) {
        to.memory->define(target);
        return;
    }
    const auto lock = (to.space() == Space::GM ? to : from).memory->lock();
    to.memory->undefined.copy(target, from.memory->undefined, source, keep);
    if (to.space() == Space::GM) {
        const Core& core = Core::current();
        to.memory->noteUndefinedStore(target, core.instructionName, core.site);
    }
}

void transfer(const Place& to, const Box& toBox, const Place& from, const Box& fromBox, StoreMode mode) {
    if (mode.atomic == Atomic::None) {
        for (int64_t row = 0; row < toBox.rows; ++row) {
            std::memmove(to.at(toBox.row(row)), from.at(fromBox.row(row)), toBox.bytes);
        }
        transferMarks(to, toBox, from, fromBox);
        return;
    }
    Core& core = Core::current();
    core.launch.awaitTurn(core);
    const bool undefined = to.memory->anyUndefined(toBox.shifted(to.offset)); // while the poison is still there
    const Op op = mode.atomic == Atomic::Add ? Op::Add : mode.atomic == Atomic::Max ? Op::Max : Op::Min;
    for (int64_t row = 0; row < toBox.rows; ++row) {
        uint8_t* target = to.at(toBox.row(row));
        compute(op, mode.type, target, target, from.at(fromBox.row(row)), toBox.bytes / widthOf(mode.type));
    }
    if (undefined) {
        const auto lock = to.memory->lock();
        to.memory->noteUndefinedStore(toBox.shifted(to.offset), core.instructionName, core.site);
    }
    transferMarks(to, toBox, from, fromBox, true);
}

} // namespace catemu
