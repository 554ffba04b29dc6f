#include "machine/instruction.h"

#include "machine/core.h"
#include "machine/device_memory.h"

namespace catemu {

Instruction::Instruction(const char* name, Pipe pipe)
    : name(name), pipe(pipe), holdsPipe(pipe == Pipe::S || (pipe == Pipe::V && chipHas(Feature::OrderedVectorPipe))) {}

Place Instruction::locate(const Address& address, const char* role, int64_t alignment) const {
    Core& core = Core::current();
    Place place{nullptr, address.offset, address.begin, address.end, role, address.type, address.bypassesL2};
    if (address.space == Space::None) {
        core.stop("lifetime", format("the %s of %s is a tensor that was never given a buffer", role, name),
                  "call InitBuffer or SetGlobalBuffer first");
    } else if (address.space == Space::GM) {
        place.memory = findDevice(address.origin);
        if (!place.memory) {
            core.stop("out_of_bounds",
                      format("the %s of %s %s", role, name,
                             address.origin ? "is in no device allocation" : "is a null pointer"),
                      "kernels can only use memory from aclrtMalloc");
        }
        if (place.memory->freedAt) {
            core.stop("lifetime",
                      format("the %s of %s is in %s, which was freed", role, name, place.memory->name.c_str()), "",
                      {{*place.memory->freedAt, "freed here"}});
        }
        place.offset += address.origin - place.memory->data;
        place.end = place.memory->extent;
    } else {
        core.buffers.requireLive(address, name);
        place.memory = &core.memory(address.space);
    }
    if (place.offset % alignment != 0) {
        core.stop("misaligned", format("the %s of %s starts at byte %ld of %s, which is not a multiple of %ld", role,
                                       name, place.offset, place.memory->name.c_str(), alignment));
    }
    return place;
}

Place Instruction::locate(const Address& address, const char* role, int64_t alignment, Space expected) const {
    if (address.space != expected && address.space != Space::None) {
        Core::current().stop("parameter", format("the %s of %s must be in %s, not in %s", role, name, nameOf(expected),
                                                 nameOf(address.space)));
    }
    return locate(address, role, alignment);
}

int64_t Instruction::ranged(const char* field, const Parameter& parameter, int64_t lowest, int64_t highest) const {
    if (parameter.value != parameter.stored) {
        Core::current().stop("parameter", format("%s of %s is given %ld, which wraps to %ld in its narrow field", field,
                                                 name, parameter.value, parameter.stored));
    }
    if (parameter.value < lowest || parameter.value > highest) {
        Core::current().stop("parameter", format("%s of %s is %ld, outside its range of %ld to %ld", field, name,
                                                 parameter.value, lowest, highest));
    }
    return parameter.value;
}

void Instruction::require(bool condition, const char* rule) const {
    if (!condition) {
        Core::current().stop("parameter", format("%s: %s", name, rule));
    }
}

void Instruction::access(const Place& place, const Box& box, Use use) {
    if (box.empty()) {
        return;
    }
    Memory& memory = *place.memory;
    const Box bytes = box.shifted(place.offset).normalised();
    const auto describe = [&] {
        return format("%s on %s %s %s", name, nameOf(pipe), use == Use::Read ? "reads" : "writes",
                      memory.describe(bytes).c_str());
    };
    Core& core = Core::current();
    const bool pastTheData = memory.space == Space::GM && use != Use::Read && bytes.end() > memory.size;
    if (bytes.offset < 0 || bytes.end() > memory.extent || (pastTheData && memory.isArgument) ||
        (pastTheData && bytes.end() > roundUp(memory.size, 32))) {
        core.stop("out_of_bounds",
                  describe() + (memory.space == Space::GM ? "" : format(", which has %ld", memory.size)));
    }
    if (bytes.offset < place.begin || bytes.end() > place.end) {
        // The device knows nothing of buffers, so the core carries on.
        report({"out_of_bounds",
                describe() + format(", but the %s's buffer is bytes [%ld, %ld), on %s", place.role, place.begin,
                                    place.end, core.name().c_str()),
                {{core.stackHere(), ""}},
                "",
                Severity::Error,
                core.id});
    }
    const bool readsPadding = memory.space == Space::GM && bytes.end() > memory.size && pipe != Pipe::S;
    if (pastTheData || readsPadding) { // a scalar read of it is reported as undefined
        core.warn("out_of_bounds", describe(), "only the allocator's rounding to 32 bytes makes this safe");
    }
    if (memory.space == Space::GM && use != Use::Read) {
        memory.storedTypes |= 1U << static_cast<int>(place.type);
    }
    const Type summed = core.modes.atomicType;
    sumsFloats |= use == Use::Accumulate && core.modes.atomic == Atomic::Add && summed >= Type::F16;
    bypassesL2 |= place.bypassesL2 & (use == Use::Read ? 1 : 2);
    memory.poisonUpTo(bytes.end());
    accesses.push_back({&memory, bytes, use});
}

void Instruction::access(const Place& place, Footprint& footprint, Use use) {
    for (const Box& box : footprint.boxes()) {
        access(place, box, use);
    }
}

bool Instruction::readsUndefined() const {
    return std::any_of(accesses.begin(), accesses.end(), [](const Access& access) {
        return access.use == Use::Read && access.memory->anyUndefined(access.box);
    });
}

} // namespace catemu
