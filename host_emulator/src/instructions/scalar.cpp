// Scalar reads and writes of UB and GM.
#include <cstring>

#include "checker/races.h"
#include "machine/device_memory.h"

namespace catemu {

namespace {

// Null on a cube core that is asked for UB, which it does not have.
std::optional<Place> locateScalar(Core& core, Instruction& access, const Address& address, int bytes, Use use) {
    if (address.space == Space::UB && !core.executes(CoreKind::Vector, access.name)) {
        return std::nullopt;
    }
    const Place place = access.locate(address, "tensor", bytes, address.space == Space::GM ? Space::GM : Space::UB);
    access.access(place, {0, bytes}, use);
    return place;
}

} // namespace

uint8_t* hostPointer(const Address& address) {
    if (address.space == Space::None) {
        return nullptr;
    }
    Memory& memory = Core::current().memory(address.space);
    memory.poisonUpTo(memory.size);
    return memory.data + address.offset;
}

void readScalar(const Address& address, void* value, int bytes) {
    Core& core = Core::current();
    Instruction read("GetValue", Pipe::S);
    const auto place = locateScalar(core, read, address, bytes, Use::Read);
    std::memset(value, 0, bytes);
    if (!place) {
        return;
    }
    core.issue(std::move(read), [&] {
        std::memcpy(value, place->at(0), bytes);
        const Box box{place->offset, bytes};
        if (place->memory->anyUndefined(box)) {
            report({"uninitialized",
                    format("GetValue on %s reads %s, which are undefined", core.name().c_str(),
                           place->memory->describe(box).c_str()),
                    {{core.site, ""}},
                    "",
                    Severity::Error,
                    core.id});
        }
    });
}

void writeScalar(const Address& address, const void* value, int bytes) {
    Core& core = Core::current();
    Instruction write("SetValue", Pipe::S);
    if (const auto place = locateScalar(core, write, address, bytes, Use::Write)) {
        core.issue(std::move(write), [&] {
            std::memcpy(place->at(0), value, bytes);
            place->memory->define({place->offset, bytes});
        });
    }
}

void cleanDataCache(const Address& address, bool everything) {
    Memory* memory = everything ? nullptr : findDevice(address.origin);
    if (everything || memory) {
        cleanScalarCache(Core::current(), memory, memory ? address.origin + address.offset - memory->data : 0);
    }
}

} // namespace catemu
