#include "checker/stack.h"

#include <execinfo.h>

// The linker defines these at the start of this library and at the end of its code.
extern "C" __attribute__((visibility("hidden"))) const char __ehdr_start[], __etext[];

namespace catemu {

namespace {

struct Frames {
    Stack stack{};
    std::size_t depth = 0;

    void add(uintptr_t address) {
        const bool ours = address >= uintptr_t(__ehdr_start) && address < uintptr_t(__etext);
        if (address && !ours && depth < stack.size()) {
            stack[depth++] = address;
        }
    }
    void addCall(uintptr_t returnAddress) { add(returnAddress - 1); } // inside the call, not after it
};

} // namespace

Stack walkStack(const void* top) {
    Frames frames;
    uintptr_t at = uintptr_t(__builtin_frame_address(0));
    for (uintptr_t below = 0; at > below && at + 16 <= uintptr_t(top) && frames.depth < frames.stack.size();) {
        const auto* words = reinterpret_cast<const uintptr_t*>(at);
        frames.addCall(words[1]);
        below = at;
        at = words[0];
    }
    return frames.stack;
}

Stack unwindStack(uintptr_t innermost) {
    Frames frames;
    frames.add(innermost);
    void* addresses[64];
    for (int index = 0, count = backtrace(addresses, 64); index < count; ++index) {
        frames.addCall(uintptr_t(addresses[index]));
    }
    return frames.stack;
}

} // namespace catemu
