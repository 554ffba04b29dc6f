#include "checker/stack.h"

// The linker defines these at the start of this library and at the end of its code.
extern "C" __attribute__((visibility("hidden"))) const char __ehdr_start[], __etext[];

namespace catemu {

Stack walkStack(const void* frame, const void* limit, uintptr_t innermost) {
    Stack stack{};
    std::size_t depth = 0;
    const auto keep = [&](uintptr_t address) {
        const bool ours = address >= uintptr_t(__ehdr_start) && address < uintptr_t(__etext);
        if (address && !ours && depth < stack.size()) {
            stack[depth++] = address;
        }
    };
    keep(innermost);
    // After a crash the first frame pointer may be anything. No stack here is deeper than this.
    const uintptr_t top = uintptr_t(limit);
    uintptr_t floor = top - (uintptr_t{8} << 20);
    for (uintptr_t at = uintptr_t(frame); at > floor && at + 16 <= top && at % 8 == 0;) {
        const auto* words = reinterpret_cast<const uintptr_t*>(at);
        keep(words[1] - 1); // inside the call, not after it
        floor = at;
        at = words[0];
    }
    return stack;
}

} // namespace catemu
