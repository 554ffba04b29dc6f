// Scalar code's loads and stores through raw pointers.
//
// After any other step of the core, the first few accesses from each place in the code are checked as GetValue and
// SetValue are. The rest are gathered, and checked as one before the core's next step: nothing can order them before.
// A place that goes on gets a window, within which an access only leaves a mark.
#include <cstring>

#include "checker/touched_bytes.h"
#include "instructions/raw_targets.h"
#include "instructions/raw_window.h"
#include "instructions/scalar.h"
#include "instructions/vector_function.h"
#include "machine/device_memory.h"

namespace catemu {

namespace {

constexpr int checkedSingly = 2;
// A window opens after so many accesses outside it, and one more for each 256 numbers that it is to have. So its size
// costs each access only a little.
constexpr int64_t missesForWindow = 8, numbersForMiss = 256, firstWindowNumbers = 512;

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
    void closeWindow();
    void noteMiss(const uint8_t* pointer, int64_t bytes);

    const void* code = nullptr;
    const uint8_t *low = nullptr, *high = nullptr; // the bytes that it may use
    const uint8_t* base = nullptr;                 // in UB, which picks those
    Memory* memory = nullptr;                      // null for the program's own constants and variables
    Window window;
    int64_t misses = 0, windowNumbers = firstWindowNumbers; // for the next window
    bool isReadBack = false; // what it stores must count as defined at once, and not only when its window closes
    bool isGathering = false, changesValues = false;
    int count = 0;
    uint64_t epoch = 0;
    Use use;
    TouchedBytes gathered;
    Stack site;
};

void Stream::closeWindow() {
    changesValues |= std::exchange(window.changedBits, 0) != 0;
    window.close([&](int64_t line, uint64_t bytes) {
        if (const uint64_t undefined = use == Use::Write ? memory->undefined.get(line, 64) : 0; undefined & bytes) {
            memory->undefined.put(line, 64, undefined & ~bytes);
        }
        while (bytes && !gathered.map()) {
            const Box run = firstRun(bytes);
            gathered.add(line + run.offset, run.bytes, memory->extent);
            bytes &= ~lowBits(run.end());
        }
        if (bytes) {
            gathered.map()[line / 64] &= ~bytes;
        }
    });
}

void Stream::noteMiss(const uint8_t* pointer, int64_t bytes) {
    const bool isNumber = bytes <= 8 && !(bytes & (bytes - 1));
    if (!isNumber || window.holds(pointer) || ++misses < missesForWindow + windowNumbers / numbersForMiss) {
        return;
    }
    closeWindow();
    const int64_t offset = pointer - memory->data, size = std::min(windowNumbers * bytes, high - low);
    const Box near{std::clamp(offset - size / 2, low - memory->data, high - memory->data - size), size};
    window.open(memory->data, use == Use::Read || isReadBack ? definedAround(memory->undefined, near, offset) : near,
                bytes);
    window.base = uintptr_t(base);
    window.baseMask = base ? ~uintptr_t{0} : 0;
    windowNumbers = std::min(4 * windowNumbers, (high - low) / bytes);
    misses = 0;
}

struct RawAccesses : Extension, Deferred {
    void flush(Core& core) override;
    Stream*& recentAt(const void* code) { return recent[uintptr_t(code) / 4 % recent.size()]; }

    std::unordered_map<const void*, Stream> streams;
    std::array<Stream*, 256> recent{};
    std::vector<Stream*> waiting;
    uint64_t epoch = 1, steps = 0;
};

void RawAccesses::flush(Core& core) {
    for (Stream* stream : std::exchange(waiting, {})) {
        stream->closeWindow();
        stream->misses = 0;
        stream->windowNumbers = firstWindowNumbers;
        Instruction all(titleOfRaw(stream->use), Pipe::S);
        all.keepsValues = !std::exchange(stream->changesValues, false);
        stream->isGathering = false;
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

__attribute__((noinline)) void accessSingly(Core& core, RawAccesses& raw, Stream& stream, Use use, void* value,
                                            uint8_t* pointer, int64_t bytes, const uint8_t* base, int how) {
    const auto address = resolveRaw(core, pointer, base, use, how & rawIsOurs);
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
        stream.low = pointer - uintptr_t(pointer) % hostPageBytes;
        stream.high = stream.low + hostPageBytes;
    } else if (VectorFunction* function = VectorFunction::ifRunning(); function && address->space == Space::UB) {
        function->accessScalar(use, value, pointer, bytes, how & 0xff);
    } else {
        const ScalarAccess access{titleOfRaw(use), "pointer", *address, bytes, how & 0xff};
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

// A store within a window has not yet defined its bytes.
bool isDefinedByNow(RawAccesses& raw, Memory& memory, int64_t offset, int64_t bytes) {
    for (Stream* other : raw.waiting) {
        if (other->use == Use::Write && other->memory == &memory && other->window.count) {
            other->closeWindow();
            other->isReadBack = true;
        }
    }
    return !memory.undefined.get(offset, bytes);
}

// False if the access needs a look of its own.
bool gather(Core& core, RawAccesses& raw, Stream& stream, void* value, uint8_t* pointer, int64_t bytes) {
    Memory& memory = *stream.memory;
    const int64_t offset = pointer - memory.data;
    if (stream.use == Use::Write) {
        // With no lock: a word of marks is one line of the cache, and another core that shares that has a race.
        memory.undefined.put(offset, bytes, 0);
        stream.changesValues = stream.changesValues || std::memcmp(pointer, value, bytes) != 0;
        moveBytes(pointer, value, bytes);
    } else if (!memory.undefined.get(offset, bytes) || isDefinedByNow(raw, memory, offset, bytes)) {
        moveBytes(value, pointer, bytes);
        core.values.noteData(pointer, bytes);
        stream.window.lookalikeBits = 8 * std::min<int64_t>(core.values.lookalikeBytes, 7);
    } else {
        return false;
    }
    stream.gathered.add(offset, bytes, memory.extent);
    stream.noteMiss(pointer, bytes);
    if (!std::exchange(stream.isGathering, true)) {
        raw.waiting.push_back(&stream);
        core.deferred = &raw;
    }
    return true;
}

template <Use use>
__attribute__((noinline)) RawWindow* accessOutside(const void* code, void* value, uint8_t* pointer, int64_t bytes,
                                                   const uint8_t* base, int how) {
    Core& core = Core::current();
    RawAccesses& raw = core.extension<RawAccesses>();
    Fiber::ownWord() = &raw;
    Stream*& recent = raw.recentAt(code);
    if (!recent || recent->code != code) {
        (recent = &raw.streams[code])->code = code;
    }
    Stream& stream = *recent;
    const bool isAllowed = stream.allows(pointer, bytes, base, how);
    const bool mayGather = isAllowed && raw.steps == core.stepCount() && stream.epoch == raw.epoch && bytes <= 64;
    if (isAllowed && !stream.memory) {
        use == Use::Read ? moveBytes(value, pointer, bytes) : moveBytes(pointer, value, bytes);
    } else if (!mayGather || !gather(core, raw, stream, value, pointer, bytes)) {
        accessSingly(core, raw, stream, use, value, pointer, bytes, base, how);
    }
    return &stream.window;
}

// What windows.py has a loop do by itself. False leaves the access to be made.
template <Use use, class Number>
bool accessInside(Window& window, void* value, uint8_t* pointer, const uint8_t* base) {
    const uint64_t offset = pointer - window.low;
    if (window.width != sizeof(Number) || offset % sizeof(Number) || offset / sizeof(Number) >= window.count ||
        (uintptr_t(base) & window.baseMask) != window.base) {
        return false;
    }
    window.touched[offset / sizeof(Number)] = 1;
    Number& there = *reinterpret_cast<Number*>(pointer);
    if (use == Use::Write) {
        window.changedBits |= std::memcmp(&there, value, sizeof(Number)) != 0;
        std::memcpy(&there, value, sizeof(Number));
        return true;
    }
    constexpr Number ones = Number(laneStarts(8));
    const Number differences = there ^ ones * unsetByte;
    const uint64_t matches = Number(differences - ones) & Number(~differences) & Number(ones << 7);
    std::memcpy(value, &there, sizeof(Number));
    return !(matches & matches >> window.lookalikeBits);
}

template <Use use>
__attribute__((always_inline)) inline RawWindow* access(const void* caller, void* value, uint8_t* pointer,
                                                        int64_t bytes, const uint8_t* base, int how) {
    static RawWindow closed;
    if (isOnStack(pointer)) {
        use == Use::Read ? moveBytes(value, pointer, bytes) : moveBytes(pointer, value, bytes);
        return &closed;
    }
    const void* code = static_cast<const char*>(caller) - 4 * (use == Use::Write); // a copy does both
    auto* raw = static_cast<RawAccesses*>(Fiber::ownWord());
    if (Stream* stream = raw ? raw->recentAt(code) : nullptr; stream && stream->code == code) {
        Window& window = stream->window;
        if (bytes == 4   ? accessInside<use, uint32_t>(window, value, pointer, base)
            : bytes == 2 ? accessInside<use, uint16_t>(window, value, pointer, base)
            : bytes == 8 ? accessInside<use, uint64_t>(window, value, pointer, base)
                         : bytes == 1 && accessInside<use, uint8_t>(window, value, pointer, base)) {
            return &window;
        }
    }
    return accessOutside<use>(code, value, pointer, bytes, base, how);
}

} // namespace

RawWindow* catemu_raw_read(void* value, const uint8_t* pointer, int64_t bytes, const uint8_t* base, int how) {
    return access<Use::Read>(__builtin_return_address(0), value, const_cast<uint8_t*>(pointer), bytes, base, how);
}

RawWindow* catemu_raw_write(const void* value, uint8_t* pointer, int64_t bytes, const uint8_t* base, int how) {
    return access<Use::Write>(__builtin_return_address(0), const_cast<void*>(value), pointer, bytes, base, how);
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

} // namespace catemu
