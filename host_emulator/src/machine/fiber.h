// A stack of its own, so that a core can wait in the middle of its kernel.
#pragma once

#include <ucontext.h>

#include <cstdint>

namespace catemu {

class Fiber {
public:
    static constexpr int64_t stackBytes = 8 << 20;

    // Each stack starts at a multiple of its size.
    static bool shareStack(const void* a, const void* b) { return (uintptr_t(a) ^ uintptr_t(b)) < stackBytes; }

    // A word at the top of the running fiber's stack, null at first. It is quicker to reach than a thread's own.
    static void*& ownWord() {
        return *reinterpret_cast<void**>((uintptr_t(__builtin_frame_address(0)) | (stackBytes - 1)) + 1 - keptBytes);
    }

    explicit Fiber(void (*body)());
    ~Fiber();
    Fiber(const Fiber&) = delete;

    void resume() { swapcontext(&caller, &context); }
    void suspend() { swapcontext(&context, &caller); }
    const void* top() const { return stack + stackBytes - keptBytes; }

private:
    static constexpr int64_t keptBytes = 64;

    uint8_t* stack;
    ucontext_t context, caller;
};

} // namespace catemu
