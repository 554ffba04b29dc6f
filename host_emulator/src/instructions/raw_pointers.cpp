// Scalar code's loads and stores through raw pointers.
//
// After any other step of the core, the first few accesses from each place in the code are checked as GetValue and
// SetValue are. The rest are gathered, and checked as one before the core's next step: nothing can order them before.
#include <dlfcn.h>

#include <cstring>

#include "instructions/scalar.h"
#include "instructions/vector_function.h"
#include "machine/device_memory.h"

namespace catemu {

namespace {

constexpr int checkedSingly = 2;
constexpr int64_t mostGathered = 1 << 18, pageBytes = 4096;

const char* titleOf(Use use) { return use == Use::Read ? "a raw load" : "a raw store"; }

void moveBytes(void* to, const void* from, int64_t bytes) {
    bytes == 4   ? std::memcpy(to, from, 4)
    : bytes == 2 ? std::memcpy(to, from, 2)
    : bytes == 8 ? std::memcpy(to, from, 8)
    : bytes == 1 ? std::memcpy(to, from, 1)
                 : std::memmove(to, from, bytes);
}

bool isOnStack(const void* pointer) { return Fiber::shareStack(pointer, __builtin_frame_address(0)); }

// The accesses from one place in the code.
struct Stream {
    const void* code = nullptr;
    uint64_t epoch = 0;
    int count = 0;
    const uint8_t *low = nullptr, *high = nullptr; // the bytes that it may use
    const uint8_t* base = nullptr;                 // in UB, which picks those
    Memory* memory = nullptr;                      // null for the program's own constants and variables
    Use use;
    Stack site;
    Footprint gathered;
    bool hasGathered = false, changesValues = false;
};

struct RawAccesses : Extension, Deferred {
    void flush(Core& core) override;
    Stream& streamOf(const void* code) {
        Stream*& stream = recent[uintptr_t(code) / 8 % recent.size()];
        if (!stream || stream->code != code) {
            (stream = &streams[code])->code = code;
        }
        return *stream;
    }

    std::unordered_map<const void*, Stream> streams;
    std::array<Stream*, 127> recent{};
    std::vector<Stream*> waiting;
    int64_t count = 0;
    uint64_t epoch = 1, steps = 0;
    std::unordered_map<int64_t, Address> tensors; // by offset in UB
    std::vector<const void*> arguments;
    std::set<uintptr_t> programPages;
};

void RawAccesses::flush(Core& core) {
    for (Stream* stream : std::exchange(waiting, {})) {
        Instruction all(titleOf(stream->use), Pipe::S);
        all.keepsValues = !std::exchange(stream->changesValues, false);
        stream->hasGathered = false;
        for (const Box& box : stream->gathered.boxes()) {
            all.accesses.push_back({stream->memory, box, stream->use});
            if (stream->use == Use::Write && stream->memory->space == Space::GM) {
                stream->memory->define(box);
            }
        }
        core.issueLate(all, stream->site);
    }
    count = 0;
}

// Nothing where the program may use the bytes unchecked.
std::optional<Address> resolve(Core& core, RawAccesses& raw, const uint8_t* pointer, const uint8_t* base, Use use,
                               int how) {
    if (const Memory* ub = core.memoryIfUsed(Space::UB)) {
        const auto isInUb = [&](const uint8_t* at) { return uint64_t(at - ub->data) <= uint64_t(ub->size); };
        if (isInUb(pointer) || isInUb(base)) {
            const auto tensor = pointer >= base ? raw.tensors.find(base - ub->data) : raw.tensors.end();
            Address address =
                tensor != raw.tensors.end() ? tensor->second : Address{Space::UB, -1, 0, {}, 0, 0, ub->size};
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
    Dl_info object;
    const bool isArgument = std::count(raw.arguments.begin(), raw.arguments.end(), base);
    const uintptr_t page = uintptr_t(pointer) / pageBytes;
    if (how & rawIsOurs || page == 0) { // a null pointer crashes by itself
        return std::nullopt;
    }
    if (!isArgument && (raw.programPages.count(page) || dladdr(pointer, &object))) {
        raw.programPages.insert(page);
        return std::nullopt;
    }
    if (findDevice(pointer)) {
        return Address{Space::GM, -1, 0, const_cast<uint8_t*>(pointer)};
    }
    core.stop("out_of_bounds",
              format("%s goes through a pointer that is in neither UB nor a device allocation", titleOf(use)),
              "kernels can only use memory from aclrtMalloc, and never the host's");
}

__attribute__((noinline)) void accessSingly(Core& core, RawAccesses& raw, Stream& stream, Use use, void* value,
                                            uint8_t* pointer, int64_t bytes, const uint8_t* base, int how) {
    const auto address = resolve(core, raw, pointer, base, use, how);
    if (raw.steps != core.stepCount()) {
        ++raw.epoch;
    }
    core.flushDeferred();
    stream.count = stream.epoch == raw.epoch ? stream.count + 1 : 1;
    stream.epoch = raw.epoch;
    stream.use = use;
    stream.memory = nullptr;
    stream.low = stream.high = stream.base = nullptr;
    if (!address) {
        use == Use::Read ? moveBytes(value, pointer, bytes) : moveBytes(pointer, value, bytes);
        stream.low = pointer - uintptr_t(pointer) % pageBytes;
        stream.high = stream.low + pageBytes;
    } else if (VectorFunction* function = VectorFunction::ifRunning(); function && address->space == Space::UB) {
        function->accessScalar(use, value, pointer, bytes, how & 0xff);
    } else {
        const ScalarAccess access{titleOf(use), "pointer", *address, bytes, how & 0xff};
        use == Use::Read ? readScalar(access, value) : writeScalar(access, value);
        const bool inGm = address->space == Space::GM;
        if (stream.count >= checkedSingly && !(how & rawIsVolatile) && (inGm || core.kind == CoreKind::Vector)) {
            Memory& memory = inGm ? *findDevice(address->origin) : core.memory(Space::UB);
            stream.memory = &memory;
            stream.base = inGm ? nullptr : base;
            stream.low = memory.data + (inGm ? 0 : std::max<int64_t>(address->begin, 0));
            stream.high = memory.data + (inGm ? memory.size : std::min(address->end, memory.size));
            stream.site = core.site;
        }
    }
    raw.steps = core.stepCount();
}

template <Use use>
__attribute__((always_inline)) inline void access(const void* code, void* value, uint8_t* pointer, int64_t bytes,
                                                  const uint8_t* base, int how) {
    if (isOnStack(pointer)) {
        return use == Use::Read ? moveBytes(value, pointer, bytes) : moveBytes(pointer, value, bytes);
    }
    Core& core = Core::current();
    RawAccesses& raw = core.extension<RawAccesses>();
    Stream& stream = raw.streamOf(static_cast<const char*>(code) + (use == Use::Write));
    Memory* memory = stream.memory;
    const int64_t offset = memory ? pointer - memory->data : 0;
    if (pointer < stream.low || pointer + bytes > stream.high ||
        (memory && (raw.steps != core.stepCount() || stream.epoch != raw.epoch || raw.count >= mostGathered ||
                    (stream.base && stream.base != base) || offset & ((how & 0xff) - 1) || bytes > 64 ||
                    (use == Use::Read && memory->undefined.get(offset, bytes))))) {
        return accessSingly(core, raw, stream, use, value, pointer, bytes, base, how);
    }
    if (memory && settings.check) {
        if (!std::exchange(stream.hasGathered, true)) {
            raw.waiting.push_back(&stream);
            core.deferred = &raw;
        }
        ++raw.count;
        stream.gathered.addInTurn(offset, bytes);
        if (use == Use::Read) {
            core.values.noteData(pointer, bytes);
        } else if (memory->space == Space::UB) {
            memory->undefined.put(offset, bytes, 0);
        } else if (!stream.changesValues) {
            stream.changesValues = std::memcmp(pointer, value, bytes) != 0;
        }
    }
    use == Use::Read ? moveBytes(value, pointer, bytes) : moveBytes(pointer, value, bytes);
}

} // namespace

void notePointerTo(Core& core, const Address& address) {
    if (address.space == Space::UB) {
        core.extension<RawAccesses>().tensors[address.offset] = address;
    }
}

void catemu_raw_read(void* value, const uint8_t* pointer, int64_t bytes, const uint8_t* base, int how) {
    access<Use::Read>(__builtin_return_address(0), value, const_cast<uint8_t*>(pointer), bytes, base, how);
}

void catemu_raw_write(const void* value, uint8_t* pointer, int64_t bytes, const uint8_t* base, int how) {
    access<Use::Write>(__builtin_return_address(0), const_cast<void*>(value), pointer, bytes, base, how);
}

void catemu_raw_copy(uint8_t* to, const uint8_t* from, int64_t bytes, const uint8_t* toBase, const uint8_t* fromBase,
                     int how) {
    const void* code = __builtin_return_address(0);
    if (bytes <= 0) {
        return;
    }
    std::vector<uint8_t> between(isOnStack(to) || isOnStack(from) ? 0 : bytes);
    uint8_t* value = isOnStack(to) ? to : isOnStack(from) ? const_cast<uint8_t*>(from) : between.data();
    if (value != from) {
        access<Use::Read>(code, value, const_cast<uint8_t*>(from), bytes, fromBase, how);
    }
    if (value != to) {
        access<Use::Write>(code, value, to, bytes, toBase, how);
    }
}

void catemu_raw_fill(uint8_t* to, uint8_t value, int64_t bytes, const uint8_t* base, int how) {
    if (isOnStack(to)) {
        std::memset(to, value, bytes);
    } else if (bytes > 0) {
        access<Use::Write>(__builtin_return_address(0), std::vector<uint8_t>(bytes, value).data(), to, bytes, base,
                           how);
    }
}

void catemu_note_argument(const void* value, int64_t bytes, bool isPointer) {
    Core& core = Core::current();
    if (isPointer) {
        core.extension<RawAccesses>().arguments.push_back(*static_cast<const void* const*>(value));
    } else {
        core.values.noteData(value, bytes);
    }
}

} // namespace catemu
