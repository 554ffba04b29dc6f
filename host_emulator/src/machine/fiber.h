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

    explicit Fiber(void (*body)());
    ~Fiber();
    Fiber(const Fiber&) = delete;

    void resume() { swapcontext(&caller, &context); }
    void suspend() { swapcontext(&context, &caller); }
    const void* top() const { return stack + stackBytes; }

private:
    uint8_t* stack;
    ucontext_t context, caller;
};

} // namespace catemu
