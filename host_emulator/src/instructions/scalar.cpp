// Scalar reads and writes of UB and GM.
#include "instructions/scalar.h"

#include "catemu/scalar.h"
#include "instructions/arithmetic.h"
#include "instructions/raw_targets.h"
#include "machine/device_memory.h"
#include "machine/launch.h"

namespace catemu {

namespace {

using Key = SignalWords::Key;

constexpr int fruitlessPolls = 2000; // after so many, a core is taken to be waiting, and makes way for the others

// Which reads of GM go past the cache, and whether the core does nothing else.
struct Polling : Extension {
    struct Seen {
        uint64_t at, bits;
        int bytes;
    };

    uint64_t now = 0, allCleanedAt = 0;
    std::map<Key, uint64_t> lineCleanedAt;
    std::map<Key, Seen> seen;
    std::vector<Key> unreleased; // stores that are still in the cache
    int unchanged = 0, cachedReads = 0;
    uint64_t otherWork = 0;
    std::array<Key, 4> lately{};

    // True now and then while the core reads the same few words through its cache.
    bool rereads(const Key& key) {
        if (std::find(lately.begin(), lately.end(), key) != lately.end()) {
            return ++cachedReads % fruitlessPolls == 0;
        }
        std::rotate(lately.rbegin(), lately.rbegin() + 1, lately.rend());
        lately[0] = key;
        cachedReads = 0;
        return false;
    }

    bool missesCache(const Key& key) const {
        const auto line = lineCleanedAt.find({key.first, key.second / cacheLineBytes});
        const auto last = seen.find(key);
        return std::max(allCleanedAt, line == lineCleanedAt.end() ? 0 : line->second) >
               (last == seen.end() ? 0 : last->second.at);
    }
};

uint64_t bitsAt(const Key& key, int bytes) {
    uint64_t bits = 0;
    std::memcpy(&bits, key.first->data + key.second, bytes);
    return bits;
}

Key keyOf(const Place& place) { return {place.memory, place.offset}; }

// Null on a cube core that is asked for UB, which it does not have.
std::optional<Place> locateScalar(Core& core, Instruction& access, const Address& address, int64_t bytes, Use use,
                                  const char* role = "tensor", int64_t alignment = 0) {
    if (address.space == Space::UB && !core.executes(CoreKind::Vector, access.name)) {
        return std::nullopt;
    }
    const Place place =
        access.locate(address, role, alignment ? alignment : bytes, address.space == Space::GM ? Space::GM : Space::UB);
    access.access(place, {0, bytes}, use);
    return place;
}

void reportIfUndefined(Core& core, const Place& place, int64_t bytes) {
    if (const Box box{place.offset, bytes}; place.memory->anyUndefined(box)) {
        Finding finding{"uninitialized",
                        format("%s on %s reads %s, which are undefined", core.instructionName, core.name().c_str(),
                               place.memory->describe(box).c_str()),
                        {{core.site, ""}}};
        finding.core = core.id;
        finding.hasUndefinedData = true;
        report(std::move(finding));
    }
}

// Holds a core that only polls until one of its words changes.
void notePoll(Core& core, const Key& key, int bytes) {
    Polling& polling = core.extension<Polling>();
    uint64_t work = 0;
    for (const Pipe pipe : {Pipe::V, Pipe::M, Pipe::MTE1, Pipe::MTE2, Pipe::MTE3, Pipe::FIX}) {
        work += core.pipe(pipe).issued;
    }
    Polling::Seen& seen = polling.seen[key];
    const bool same = seen.at && seen.bits == bitsAt(key, bytes) && work == polling.otherWork;
    polling.unchanged = same ? polling.unchanged + 1 : 0;
    polling.otherWork = work;
    seen = {++polling.now, bitsAt(key, bytes), bytes};
    if (polling.unchanged < fruitlessPolls) {
        return;
    }
    polling.unchanged = 0;
    const auto hasChanged = [&core, &polling] {
        core.launch.awaitTurn(core);
        return std::any_of(polling.seen.begin(), polling.seen.end(), [&](const auto& word) {
            return word.second.at + 2 * fruitlessPolls > polling.now &&
                   bitsAt(word.first, word.second.bytes) != word.second.bits;
        });
    };
    core.schedule(
        Pipe::S, [] {}, hasChanged, [=] { return "a change to " + key.first->describe({key.second, bytes}); });
}

} // namespace

uint8_t* hostPointer(const Address& address) {
    if (address.space == Space::None) {
        return nullptr;
    }
    Memory& memory = Core::current().memory(address.space);
    memory.poisonUpTo(memory.size);
    notePointerTo(Core::current(), address);
    return memory.data + address.offset;
}

void readScalar(const Address& address, void* value, int bytes, bool bypassesCache) {
    readScalar({bypassesCache ? "ReadGmByPassDCache" : "GetValue", "tensor", address, bytes, bytes, bypassesCache},
               value);
}

void writeScalar(const Address& address, const void* value, int bytes, bool bypassesCache) {
    writeScalar({bypassesCache ? "WriteGmByPassDCache" : "SetValue", "tensor", address, bytes, bytes, bypassesCache},
                value);
}

void readScalar(const ScalarAccess& access, void* value) {
    Core& core = Core::current();
    const int64_t bytes = access.bytes;
    Instruction read(access.name, Pipe::S);
    const auto place = locateScalar(core, read, access.address, bytes, Use::Read, access.role, access.alignment);
    std::memset(value, 0, bytes);
    if (!place) {
        return;
    }
    const Key key = keyOf(*place);
    const bool inGm = place->space() == Space::GM;
    const bool uncached = inGm && bytes <= 8 && (access.bypassesCache || core.extension<Polling>().missesCache(key));
    read.signals = read.pollsFlag = uncached;
    read.bypassesCache = access.bypassesCache;
    if (!uncached) {
        core.issue(read, [&] {
            std::memcpy(value, place->at(0), bytes);
            reportIfUndefined(core, *place, bytes);
        });
        // A flag that is polled through the cache is a race, which shows once its writer has had its turn.
        if (inGm && core.extension<Polling>().rereads(key)) {
            core.makeWay();
        }
    } else {
        const bool isAgain = core.launch.copiedFlags.isPolledAgain(core, *place, false);
        core.launch.awaitTurn(core);
        core.issue(read, [&] {
            core.launch.copiedFlags.read(core, Pipe::S, *place, bytes, isAgain, value, [&] {
                const uint64_t bits = core.launch.signalWords.read(core, key, bitsAt(key, bytes));
                std::memcpy(value, &bits, bytes);
            });
            core.cache.renew(core, *place->memory, place->offset);
            reportIfUndefined(core, *place, bytes);
        });
        notePoll(core, key, bytes);
    }
    core.values.noteData(value, bytes);
}

void writeScalar(const ScalarAccess& access, const void* value) {
    Core& core = Core::current();
    const int64_t bytes = access.bytes;
    Instruction write(access.name, Pipe::S);
    const auto place = locateScalar(core, write, access.address, bytes, Use::Write, access.role, access.alignment);
    if (!place) {
        return;
    }
    const Key key = keyOf(*place);
    const bool signals = write.signals = place->space() == Space::GM && bytes <= 8;
    const bool setsFlag = write.setsFlag = signals && bytes >= 4 && place->type != Type::F32;
    write.bypassesCache = access.bypassesCache;
    if (place->space() == Space::GM) {
        core.launch.awaitTurn(core);
        write.keepsValues = std::memcmp(place->at(0), value, bytes) == 0;
    }
    const auto store = [&] {
        std::memcpy(place->at(0), value, bytes);
        place->memory->define({place->offset, bytes});
    };
    core.issue(write, [&] {
        if (signals) {
            core.launch.signalWords.noteStore(core, key, bitsAt(key, bytes));
            access.bypassesCache ? core.launch.signalWords.release(core, key, false)
                                 : core.extension<Polling>().unreleased.push_back(key);
        }
        setsFlag ? core.launch.copiedFlags.set(core, Pipe::S, *place, bytes, store) : store();
    });
}

void cleanDataCache(const Address& address, bool everything) {
    Memory* memory = everything ? nullptr : findDevice(address.origin);
    if (!everything && !memory) {
        return;
    }
    Core& core = Core::current();
    Polling& polling = core.extension<Polling>();
    const int64_t offset = memory ? address.origin + address.offset - memory->data : 0;
    core.beginStep();
    core.cache.clean(core, memory, offset);
    (everything ? polling.allCleanedAt : polling.lineCleanedAt[{memory, offset / cacheLineBytes}]) = ++polling.now;
    for (; !polling.unreleased.empty();
         polling.unreleased.pop_back()) { // a line that is still dirty is reported when read
        core.launch.awaitTurn(core);
        core.launch.signalWords.release(core, polling.unreleased.back(), true);
    }
}

void finishScalarStores() {
    Core::current().beginStep();
    Core::PipeState& scalar = Core::current().pipe(Pipe::S);
    scalar.clock = scalar.drained(Pipe::S);
}

uint64_t updateAtomically(const char* name, Update update, Type type, const Address& address, uint64_t value,
                          uint64_t expected) {
    Core& core = Core::current();
    Instruction atomic(name, Pipe::S);
    const int bytes = widthOf(type);
    const Place place = *locateScalar(core, atomic, address, bytes, Use::Write);
    const Key key = keyOf(place);
    atomic.signals = atomic.bypassesCache = true;
    atomic.setsFlag = atomic.pollsFlag = true;
    CopiedFlags& flags = core.launch.copiedFlags;
    const bool isAgain = flags.isPolledAgain(core, place, false);
    core.launch.awaitTurn(core);
    uint64_t before = 0, seen = 0;
    const auto apply = [&] {
        seen = before = bitsAt(key, bytes);
        if (update != Update::Exchange) {
            reportIfUndefined(core, place, bytes);
        }
        if (update <= Update::Min) {
            compute(update == Update::Add   ? Op::Add
                    : update == Update::Max ? Op::Max
                                            : Op::Min,
                    type, place.at(0), &before, &value, 1);
        } else if (update == Update::Exchange || before == expected) {
            std::memcpy(place.at(0), &value, bytes);
        }
        place.memory->define({place.offset, bytes});
        core.launch.signalWords.acquire(core, key);
        core.launch.signalWords.noteStore(core, key, before);
        core.launch.signalWords.release(core, key, true);
    };
    core.issue(atomic, [&] {
        flags.read(core, Pipe::S, place, bytes, isAgain, &seen, [&] { flags.set(core, Pipe::S, place, bytes, apply); });
    });
    notePoll(core, key, bytes);
    return seen;
}

void awaitValue(const char* name, const Address& address, int32_t lowest, int32_t highest) {
    Core& core = Core::current();
    Instruction wait(name, Pipe::S);
    const Key key = keyOf(*locateScalar(core, wait, address, 4, Use::Read));
    core.launch.requireAllAtOnce(core, name);
    const auto isReached = [=, &core] {
        core.launch.awaitTurn(core);
        const auto value = int32_t(bitsAt(key, 4));
        return lowest <= value && value <= highest;
    };
    const auto describe = [=] {
        return format("%s to find %d in %s%s", name, lowest, key.first->describe({key.second, 4}).c_str(),
                      key.first->anyUndefined({key.second, 4}) ? ", which nothing has set to zero" : "");
    };
    core.schedule(Pipe::S, [&] { core.launch.signalWords.acquire(core, key); }, isReached, describe);
}

void fillGlobal(const Address& address, int64_t count, uint64_t bits, int elementBytes) {
    if (!Core::current().executes(CoreKind::Vector, "InitOutput")) {
        return;
    }
    Instruction store("InitOutput", Pipe::MTE3);
    const Place place = store.locate(address, "destination", elementBytes, Space::GM);
    store.access(place, {0, count * elementBytes}, Use::Write);
    Core::current().issue(store, [=] {
        for (int64_t index = 0; index < count; ++index) {
            std::memcpy(place.at(index * elementBytes), &bits, elementBytes);
        }
        place.memory->define({place.offset, count * elementBytes});
    });
}

int64_t instructionsIssued() { return Core::current().counters.instructions; }

} // namespace catemu
