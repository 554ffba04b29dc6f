// A running __simd_vf__ function. Its loads and stores act at once; the checker sees them as one instruction at its
// end.
#pragma once

#include "catemu/registers.h"
#include "machine/core.h"

namespace catemu {

class VectorFunction {
public:
    static constexpr int blockBytes = 32;

    // Stops the core if it is not in one.
    static VectorFunction& current() {
        if (!running) {
            refuseOutside();
        }
        return *running;
    }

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
        reads.addInTurn(offset, bytes);
        moved += bytes;
        if (offset < unorderedEnd && offset + bytes > unorderedFrom) {
            checkLoad(offset, bytes, to);
        }
    }
    void noteStore(int64_t offset, int64_t bytes, const Register& from);
    void orderStores() {
        ++barriers;
        unorderedFrom = INT64_MAX;
        unorderedEnd = 0;
    }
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
    // The last store to a block of UB.
    struct Store {
        uint64_t barriers = 0;
        const Register* source = nullptr;
        uint64_t bytes = 0; // a bit for each
    };

    [[noreturn]] static void refuseOutside();
    [[noreturn]] void refuseAddress(const char* name, int64_t offset, int64_t bytes, int64_t alignment);
    void checkLoad(int64_t offset, int64_t bytes, const Register& to);
    Core& leave();

    // A vector function never waits, so a host thread has at most one open.
    static inline thread_local VectorFunction* running = nullptr;

    Core* core = nullptr;
    Footprint reads, writes;
    int64_t moved = 0, passes = 0, slowPasses = 0;
    uint64_t barriers = 0;
    int64_t unorderedFrom = 0, unorderedEnd = 0; // around the stores since the last barrier
    std::vector<Store> stores;
};

} // namespace catemu
