#include "instructions/raw_targets.h"

#include <dlfcn.h>

#include "machine/device_memory.h"

namespace catemu {

namespace {

struct Targets : Extension {
    std::map<int64_t, Address> tensors; // by offset in UB
    std::vector<const void*> arguments;
    std::set<uintptr_t> programPages;
    std::unordered_map<const void*, std::vector<uint8_t>> ownVariables; // by the program's variable
};

} // namespace

std::optional<Address> resolveRaw(Core& core, const uint8_t* pointer, const uint8_t* base, Use use, bool isOurs) {
    Targets& known = core.extension<Targets>();
    if (const Memory* ub = core.memoryIfUsed(Space::UB)) {
        const auto isInUb = [&](const uint8_t* at) { return uint64_t(at - ub->data) <= uint64_t(ub->size); };
        if (isInUb(pointer) || isInUb(base)) {
            const auto tensor = pointer >= base ? known.tensors.find(base - ub->data) : known.tensors.end();
            Address address =
                tensor != known.tensors.end() ? tensor->second : Address{Space::UB, -1, 0, {}, 0, 0, ub->size};
            address.offset = pointer - ub->data;
            return address;
        }
    }
    for (const uint8_t* origin : {base, pointer}) {
        if (const Memory* memory = findDevice(origin);
            memory && uint64_t(origin - memory->data) < uint64_t(memory->extent)) {
            return Address{Space::GM, -1, 0, const_cast<uint8_t*>(origin), pointer - origin};
        }
    }
    for (const auto& [variable, copy] : known.ownVariables) {
        if (uint64_t(pointer - copy.data()) < copy.size()) {
            return std::nullopt;
        }
    }
    Dl_info object;
    const bool isArgument = std::count(known.arguments.begin(), known.arguments.end(), base);
    const uintptr_t page = uintptr_t(pointer) / hostPageBytes;
    if (isOurs || page == 0) { // a null pointer crashes by itself
        return std::nullopt;
    }
    if (!isArgument && (known.programPages.count(page) || dladdr(pointer, &object))) {
        known.programPages.insert(page);
        return std::nullopt;
    }
    if (findDevice(pointer)) {
        return Address{Space::GM, -1, 0, const_cast<uint8_t*>(pointer)};
    }
    core.stop("out_of_bounds",
              format("%s goes through a pointer that is in neither UB nor a device allocation", titleOfRaw(use)),
              "kernels can only use memory from aclrtMalloc, and never the host's");
}

void notePointerTo(Core& core, const Address& address) {
    if (address.space == Space::UB) {
        core.extension<Targets>().tensors[address.offset] = address;
    }
}

Box bufferAround(Core& core, int64_t offset) {
    const auto& tensors = core.extension<Targets>().tensors;
    const auto after = tensors.upper_bound(offset);
    if (after != tensors.begin()) {
        // Where tensors overlap, a pointer to the inside of one may as well be another's.
        const Address& nearest = std::prev(after)->second;
        const auto isWider = [&](const auto& other) { return other.second.end > nearest.end; };
        if (offset < nearest.end && (offset == nearest.offset || std::none_of(tensors.begin(), after, isWider))) {
            return {nearest.begin, nearest.end - nearest.begin};
        }
    }
    return {0, core.memory(Space::UB).size};
}

void* catemu_core_variable(const uint8_t* variable, int64_t bytes) {
    auto& copies = Core::current().extension<Targets>().ownVariables;
    return copies.try_emplace(variable, variable, variable + bytes).first->second.data();
}

void catemu_note_argument(const void* value, int64_t bytes, bool isPointer) {
    Core& core = Core::current();
    if (isPointer) {
        core.extension<Targets>().arguments.push_back(*static_cast<const void* const*>(value));
    } else {
        core.values.noteData(value, bytes);
    }
}

} // namespace catemu
