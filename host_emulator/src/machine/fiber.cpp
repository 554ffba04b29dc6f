#include "machine/fiber.h"

#include <sys/mman.h>

#include <new>
#include <vector>

namespace catemu {

namespace {
struct SpareStacks : std::vector<uint8_t*> {
    ~SpareStacks() {
        for (uint8_t* stack : *this) {
            munmap(stack, Fiber::stackBytes);
        }
    }
};
thread_local SpareStacks spareStacks;
} // namespace

Fiber::Fiber(void (*body)()) {
    if (spareStacks.empty()) {
        void* room = mmap(nullptr, 2 * stackBytes, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
        if (room == MAP_FAILED) {
            throw std::bad_alloc();
        }
        const int64_t skipped = -uintptr_t(room) % stackBytes;
        uint8_t* fresh = static_cast<uint8_t*>(room) + skipped;
        munmap(room, skipped);
        munmap(fresh + stackBytes, stackBytes - skipped);
        madvise(fresh, stackBytes, MADV_NOHUGEPAGE);
        mprotect(fresh, 64 << 10, PROT_NONE); // an overflow faults
        spareStacks.push_back(fresh);
    }
    stack = spareStacks.back();
    spareStacks.pop_back();
    getcontext(&context);
    context.uc_stack = {stack, 0, stackBytes - keptBytes};
    *reinterpret_cast<void**>(stack + stackBytes - keptBytes) = nullptr;
    context.uc_link = &caller;
    makecontext(&context, body, 0);
}

Fiber::~Fiber() { spareStacks.push_back(stack); }

} // namespace catemu
