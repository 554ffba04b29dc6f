// Scalar code's loads and stores through raw pointers.
//
// After any other step of the core, the first few accesses from each place in the code are checked as GetValue and
// SetValue are. The rest are gathered, and checked as one before the core's next step: nothing can order them before.
#include <dlfcn.h>

#include <cstring>

#include "catemu/core_variables.h"
#include "checker/touched_bytes.h"
#include "instructions/scalar.h"
#include "instructions/vector_function.h"
#include "machine/device_memory.h"

namespace catemu {

namespace {

constexpr int checkedSingly = 2;
constexpr int64_t pageBytes = 4096;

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
    bool allows(const uint8_t* pointer, int64_t bytes, const uint8_t* from, int how) const {
        return pointer >= low && pointer + bytes <= high && (!base || base == from) &&
               !(uintptr_t(pointer) & ((how & 0xff) - 1));
    }
    void endRun() {
        if (runEnd != runStart) {
            gathered.add(runStart - memory->data, runEnd - runStart, memory->extent);
        }
    }

    const void* code = nullptr;
    const uint8_t *low = nullptr, *high = nullptr;        // the bytes that it may use
    const uint8_t* base = nullptr;                        // in UB, which picks those
    Memory* memory = nullptr;                             // null for the program's own constants and variables
    const uint8_t *runStart = nullptr, *runEnd = nullptr; // its latest accesses, which are not yet in `gathered`
    const uint8_t* clearEnd = nullptr; // as far as that run may go on with no look at bounds or marks
    struct {
        const uint8_t* data;
        uint64_t *undefined, *untouched;
    } quick{}; // of `memory` and `gathered`, while it is gathering
    bool isGathering = false, changesValues = false;
    int count = 0;
    uint64_t epoch = 0;
    Use use;
    TouchedBytes gathered;
    Stack site;
};

struct RawAccesses : Extension, Deferred {
    void flush(Core& core) override;
    Stream*& recentAt(const void* code) { return recent[uintptr_t(code) / 4 % recent.size()]; }

    std::unordered_map<const void*, Stream> streams;
    std::array<Stream*, 256> recent{};
    std::vector<Stream*> waiting;
    uint64_t epoch = 1, steps = 0;
    std::map<int64_t, Address> tensors; // by offset in UB
    std::vector<const void*> arguments;
    std::set<uintptr_t> programPages;
    std::unordered_map<const void*, std::vector<uint8_t>> ownVariables; // by the program's variable
};

void RawAccesses::flush(Core& core) {
    for (Stream* stream : std::exchange(waiting, {})) {
        Instruction all(titleOf(stream->use), Pipe::S);
        all.keepsValues = !std::exchange(stream->changesValues, false);
        stream->isGathering = false;
        stream->quick = {};
        stream->endRun();
        stream->runStart = stream->runEnd = stream->clearEnd = nullptr;
        const bool mayScatter = stream->use == Use::Read && stream->memory->space == Space::GM && !settings.record;
        if (const auto scatter = mayScatter ? stream->gathered.takeScatter() : std::nullopt) {
            all.accesses.push_back({stream->memory, scatter->hull, Use::Read});
            all.untouched = scatter->untouched;
            core.counters.gmReadBytes -= scatter->hull.bytes - scatter->bytes; // the record counts its whole box
        }
        for (const Box& box : stream->gathered.boxes()) {
            all.accesses.push_back({stream->memory, box, stream->use});
            if (stream->use == Use::Write && stream->memory->space == Space::GM) {
                stream->memory->define(box);
            }
        }
        if (settings.check) {
            core.issueLate(all, stream->site);
        }
    }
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
    for (const auto& [variable, copy] : raw.ownVariables) {
        if (uint64_t(pointer - copy.data()) < copy.size()) {
            return std::nullopt;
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

template <class Number>
bool hasUnsetByte(Number number) {
    constexpr Number ones = Number(laneStarts(8));
    const Number differences = number ^ ones * unsetByte;
    return Number(differences - ones) & ~differences & ones << 7;
}

// False if the access needs a look of its own.
bool gather(Core& core, Stream& stream, void* value, uint8_t* pointer, int64_t bytes) {
    Marks& undefined = stream.memory->undefined;
    const int64_t offset = pointer - stream.memory->data;
    if (stream.use == Use::Read && undefined.get(offset, bytes)) {
        return false;
    }
    if (pointer != stream.runEnd) {
        stream.endRun();
        stream.runStart = pointer;
        stream.clearEnd = nullptr;
    }
    stream.runEnd = pointer + bytes;
    if (stream.use == Use::Write) {
        // With no lock: a word of marks is one line of the cache, and another core that shares that has a race.
        undefined.put(offset, bytes, 0);
        stream.changesValues = stream.changesValues || std::memcmp(pointer, value, bytes) != 0;
        moveBytes(pointer, value, bytes);
    } else {
        moveBytes(value, pointer, bytes);
        core.values.noteData(pointer, bytes);
    }
    stream.quick = {stream.memory->data, undefined.data(), stream.gathered.map()};
    return true;
}

// The same for most numbers, in a few instructions and with no call. False leaves all as it was.
template <Use use, class Number>
__attribute__((always_inline)) inline bool gatherQuickly(const void* code, void* value, uint8_t* pointer,
                                                         const uint8_t* base) {
    auto* raw = static_cast<RawAccesses*>(Fiber::ownWord());
    Stream* stream = raw ? raw->recentAt(code) : nullptr;
    if (!stream || stream->code != code || !stream->quick.undefined ||
        !stream->allows(pointer, sizeof(Number), base, sizeof(Number))) {
        return false;
    }
    const auto [data, undefined, untouched] = stream->quick;
    const uint64_t offset = pointer - data, word = offset / 64, bits = lowBits(sizeof(Number)) << offset % 64;
    Number number;
    std::memcpy(&number, use == Use::Read ? pointer : value, sizeof(number));
    if (use == Use::Read && (undefined[word] & bits || hasUnsetByte(number))) {
        return false;
    }
    if (pointer == stream->runEnd) {
        stream->runEnd += sizeof(number);
        if (offset % 64 == 0 && !(undefined[word] | undefined[word + 1] | undefined[word + 2] | undefined[word + 3])) {
            stream->clearEnd = std::min<const uint8_t*>(pointer + 4 * 64, stream->high);
        }
    } else if (untouched) {
        untouched[word] &= ~bits;
    } else {
        return false;
    }
    if (use == Use::Write && undefined[word] & bits) {
        undefined[word] &= ~bits;
    }
    if (use == Use::Write && !stream->changesValues) {
        stream->changesValues = std::memcmp(pointer, &number, sizeof(number)) != 0;
    }
    std::memcpy(use == Use::Read ? value : pointer, &number, sizeof(number));
    return true;
}

template <Use use>
__attribute__((noinline)) void accessAfresh(const void* code, void* value, uint8_t* pointer, int64_t bytes,
                                            const uint8_t* base, int how) {
    Core& core = Core::current();
    RawAccesses& raw = core.extension<RawAccesses>();
    Fiber::ownWord() = &raw;
    Stream*& recent = raw.recentAt(code);
    if (!recent || recent->code != code) {
        (recent = &raw.streams[code])->code = code;
    }
    Stream& stream = *recent;
    if (stream.allows(pointer, bytes, base, how)) {
        if (!stream.memory) {
            return use == Use::Read ? moveBytes(value, pointer, bytes) : moveBytes(pointer, value, bytes);
        }
        if (raw.steps == core.stepCount() && stream.epoch == raw.epoch && bytes <= 64 &&
            gather(core, stream, value, pointer, bytes)) {
            if (!std::exchange(stream.isGathering, true)) {
                raw.waiting.push_back(&stream);
                core.deferred = &raw;
            }
            return;
        }
    }
    accessSingly(core, raw, stream, use, value, pointer, bytes, base, how);
}

template <Use use>
__attribute__((noinline)) void accessAnywhere(void* value, uint8_t* pointer, int64_t bytes, const uint8_t* base,
                                              int how, const void* code) {
    if (bytes == 4   ? gatherQuickly<use, uint32_t>(code, value, pointer, base)
        : bytes == 2 ? gatherQuickly<use, uint16_t>(code, value, pointer, base)
        : bytes == 8 ? gatherQuickly<use, uint64_t>(code, value, pointer, base)
                     : bytes == 1 && gatherQuickly<use, uint8_t>(code, value, pointer, base)) {
        return;
    }
    if (isOnStack(pointer)) {
        return use == Use::Read ? moveBytes(value, pointer, bytes) : moveBytes(pointer, value, bytes);
    }
    accessAfresh<use>(code, value, pointer, bytes, base, how);
}

// The commonest access of all is to the next number of an array.
template <Use use, class Number>
__attribute__((always_inline)) inline bool continuesRun(const void* code, void* value, uint8_t* pointer) {
    auto* raw = static_cast<RawAccesses*>(Fiber::ownWord());
    Stream* stream = raw ? raw->recentAt(code) : nullptr;
    if (!stream || stream->code != code || pointer != stream->runEnd || pointer + sizeof(Number) > stream->clearEnd) {
        return false;
    }
    Number number;
    std::memcpy(&number, use == Use::Read ? pointer : value, sizeof(number));
    if (use == Use::Read && hasUnsetByte(number)) {
        return false;
    }
    if (use == Use::Write && std::memcmp(pointer, &number, sizeof(number))) {
        stream->changesValues = true;
    }
    stream->runEnd = pointer + sizeof(number);
    std::memcpy(use == Use::Read ? value : pointer, &number, sizeof(number));
    return true;
}

template <Use use>
__attribute__((always_inline)) inline void access(const void* caller, void* value, uint8_t* pointer, int64_t bytes,
                                                  const uint8_t* base, int how) {
    const void* code = static_cast<const char*>(caller) - 4 * (use == Use::Write); // a copy does both
    if (!(__builtin_expect(bytes == 4, true) ? continuesRun<use, uint32_t>(code, value, pointer)
          : bytes == 2                       ? continuesRun<use, uint16_t>(code, value, pointer)
          : bytes == 8                       ? continuesRun<use, uint64_t>(code, value, pointer)
                                             : bytes == 1 && continuesRun<use, uint8_t>(code, value, pointer))) {
        accessAnywhere<use>(value, pointer, bytes, base, how, code);
    }
}

} // namespace

void notePointerTo(Core& core, const Address& address) {
    if (address.space == Space::UB) {
        core.extension<RawAccesses>().tensors[address.offset] = address;
    }
}

Box bufferAround(Core& core, int64_t offset) {
    const auto& tensors = core.extension<RawAccesses>().tensors;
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

void* catemu_core_variable(const uint8_t* variable, int64_t bytes) {
    auto& copies = Core::current().extension<RawAccesses>().ownVariables;
    return copies.try_emplace(variable, variable, variable + bytes).first->second.data();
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
