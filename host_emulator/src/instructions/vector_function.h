// A running __simd_vf__ function. Its loads and stores act at once; the checker sees them as one instruction at its
// end.
#pragma once

#include "catemu/registers.h"
#include "checker/blocks.h"
#include "machine/core.h"

namespace catemu {

class VectorFunction {
public:
    static constexpr int blockBytes = Blocks::bytes;

    // Stops the core if it is not in one.
    static VectorFunction& current() {
        if (!running) {
            refuseOutside();
        }
        return *running;
    }

    static VectorFunction* ifRunning() { return running; }

    void open(Core& on);
    void close();

    // The offset in UB. Stops the core if the bytes are outside it, or misaligned.
    int64_t locate(const char* name, const void* pointer, int64_t bytes, int64_t alignment) {
        const int64_t offset = static_cast<const uint8_t*>(pointer) - ub->data;
        if (offset < 0 || offset + bytes > ub->size || offset & (alignment - 1)) {
            refuseAddress(name, offset, bytes, alignment);
        }
        ub->poisonUpTo(offset + bytes);
        return offset;
    }
    void noteLoad(int64_t offset, int64_t bytes, const Register& to) {
        moved += bytes;
        retire({offset, bytes, bytes, firstUnordered(offset, bytes, to), firstOutside(offset, bytes)}, nullptr);
    }
    void noteRepeatedLoad(int64_t bytes) { moved += bytes; }
    // A load of a whole register reads only as far as its lanes are used, which shows later.
    void noteWholeLoad(int64_t offset, int64_t bytes, Register& to) {
        const int slot = loadCount++ % recent.size();
        retire(slot);
        moved += bytes;
        recent[slot] = {offset, bytes, -1, firstUnordered(offset, bytes, to), firstOutside(offset, bytes)};
        if (std::min(recent[slot].unordered, recent[slot].outside) < bytes) {
            sites[slot] = core->stackHere();
        }
        to.loads = uint64_t{1} << slot;
    }
    // Something other than a lane-wise instruction under a full mask takes the lanes of these loads.
    void use(uint64_t loads) { usedWhole |= loads; }
    void use(uint64_t loads, const Predicate& mask, int laneWidth);
    // A scalar access through a raw pointer.
    void accessScalar(Use use, void* value, uint8_t* pointer, int64_t bytes, int64_t alignment);
    void noteStore(int64_t offset, int64_t bytes, const Register& from) {
        if (offset + bytes > buffer.offset + buffer.bytes) {
            reportOverrun(offset, bytes);
        }
        writes.add(offset, bytes);
        moved += bytes;
        if ((offset | bytes) % blockBytes != 0) {
            return noteRaggedStore(offset, bytes, from);
        }
        std::fill_n(&stores[offset / blockBytes], bytes / blockBytes, Store{idOf(from), ~0U});
        unordered.add(offset, bytes);
    }
    // The next loads and stores are addressed from this pointer, and so belong in its buffer.
    void addressFrom(const uint8_t* base);
    // A load may run past its buffer, but what it finds there is undefined.
    int64_t firstOutside(int64_t offset, int64_t bytes) const {
        return std::clamp<int64_t>(buffer.offset + buffer.bytes - offset, 0, bytes);
    }
    void orderStores() { unordered.clear(); }
    // Counts one operation on a register with lanes of `width` bytes. False if the run skips its arithmetic.
    bool perform(int width, bool slow = false) {
        work += registerBytes >> __builtin_ctz(width);
        ++passes;
        if (slow) {
            ++slowPasses;
        }
        return !settings.skipsData;
    }

    Memory* ub = nullptr; // null on a cube core, which skips vector functions
    const VectorModes* modes = nullptr;
    int64_t work = 0;

private:
    // The last store to a block of UB that is among the unordered ones.
    struct Store {
        uint32_t source; // see idOf
        uint32_t bytes;  // a bit for each
    };

    struct Load {
        int64_t offset, bytes;
        int64_t used; // bytes from its start; -1 until something takes them
        int64_t unordered, outside;
    };

    static uint32_t idOf(const Register& source) { return uintptr_t(&source); } // all lie on one stack
    void noteRaggedStore(int64_t offset, int64_t bytes, const Register& from);
    [[noreturn]] static void refuseOutside();
    [[noreturn]] void refuseAddress(const char* name, int64_t offset, int64_t bytes, int64_t alignment);
    // How many of the bytes come before one that an unordered store has written.
    int64_t firstUnordered(int64_t offset, int64_t bytes, const Register& to) const {
        return unordered.any(offset, bytes) ? searchStores(offset, bytes, to) : bytes;
    }
    int64_t searchStores(int64_t offset, int64_t bytes, const Register& to) const;
    void retire(int slot) {
        if (Load& load = recent[slot]; load.bytes) {
            load.used = load.used < 0 || usedWhole >> slot & 1 ? load.bytes : load.used;
            retire(load, &sites[slot]);
            load.bytes = 0;
        }
        usedWhole &= ~(uint64_t{1} << slot);
    }
    void retire(const Load& load, const Stack* site) {
        if (load.used) {
            reads.add(load.offset, load.used);
        }
        if (load.unordered < load.used) {
            reportUnordered(load, site);
        }
        if (load.outside < load.used) {
            noteOverrun(site);
        }
    }
    void reportUnordered(const Load& load, const Stack* site);
    void noteOverrun(const Stack* site);
    void reportOverrun(int64_t offset, int64_t bytes);
    Core& leave();

    // A vector function never waits, so a host thread has at most one open.
    static inline thread_local VectorFunction* running = nullptr;

    Core* core = nullptr;
    BlockFootprint reads, writes;
    int64_t moved = 0, passes = 0, slowPasses = 0;
    Blocks unordered; // stored since the last barrier
    Box buffer;
    std::array<std::pair<const uint8_t*, Box>, 16> buffersByBase; // the latest
    std::vector<Store> stores;
    std::array<Load, 64> recent{};
    std::array<Stack, 64> sites;
    uint64_t loadCount = 0, usedWhole = 0;
};

} // namespace catemu
