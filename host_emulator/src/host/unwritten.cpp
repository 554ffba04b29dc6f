#include "host/unwritten.h"

#include <xmmintrin.h>

#include <algorithm>
#include <utility>

#include "checker/report.h"
#include "host/process.h"

namespace catemu {

namespace {

constexpr greg_t singleStep = 0x100;
constexpr uint8_t signallingHalf = 0xfd; // the high byte: the poison's own makes a quiet NaN of a half
constexpr int mostTraps = 10000;         // a program's own NaNs trap too, at microseconds each

std::atomic<int> traps;
std::optional<Stack> copySite;
thread_local bool isStepping;
thread_local Stack steppedSite;

// As a float, from a float (in two forms), a bfloat16_t or a half. The sign and the quiet bit may have changed.
bool hasPayload(uint32_t bits) {
    const uint32_t rest = bits & 0x7fbfffff;
    return rest == 0x7fa5ffa5 || rest == 0x7fa5fda5 || rest == 0x7fa50000 || rest == 0x7fb4a000;
}

bool holdsUnwritten(const _libc_xmmreg& reg) {
    const uint32_t* lanes = reg.element;
    for (int lane = 0; lane < 4; ++lane) {
        // A copy of memory leaves the bytes in registers too, but unchanged, and in more than the first lane.
        const bool isChanged = (lanes[lane] & 0x80400000) != 0x80000000;
        const bool endsDouble = lane % 2 && (lanes[lane] & 0x7ff00000) == 0x7ff00000 && lanes[lane - 1] << 3 == 0;
        if ((hasPayload(lanes[lane]) && (isChanged || (lane == 0 && !(lanes[1] | lanes[2] | lanes[3])))) ||
            (endsDouble && hasPayload(lanes[lane] << 3 | lanes[lane - 1] >> 29))) {
            return true;
        }
    }
    return false;
}

} // namespace

void watchUnwritten(const Memory& memory, const Box& box, uint8_t* copy, const Stack& site) {
    if (!handlesFaults()) {
        return noteUnchecked("host code's use of bytes that nothing wrote, since a debugger or the program has taken "
                             "over its signals");
    }
    // Where the type is unknown, every other half signals, and floats still do.
    const unsigned types = memory.storedTypes;
    const int step = types == 1U << static_cast<int>(Type::F16) ? 2 : types == 0 ? 4 : 0;
    for (int64_t byte = roundUp(box.offset, 4) + 1; step && byte < box.end(); byte += step) {
        if (memory.undefined.get(byte, 1)) {
            copy[byte - box.offset] = signallingHalf;
        }
    }
    copySite = site;
    _mm_setcsr(_mm_getcsr() & ~_MM_MASK_INVALID);
}

bool watchesUnwritten() { return copySite.has_value(); }

void beginInvalidOperation(mcontext_t& context, bool isHostCode) {
    context.fpregs->mxcsr |= _MM_MASK_INVALID;
    if (isHostCode && ++traps >= mostTraps) {
        noteUnchecked("host code's use of bytes that nothing wrote, since it makes many NaNs of its own");
    } else if (isHostCode) {
        isStepping = true;
        steppedSite = unwindStack(context.gregs[REG_RIP]);
        context.gregs[REG_EFL] |= singleStep;
    }
}

bool endInvalidOperation(mcontext_t& context) {
    if (!std::exchange(isStepping, false)) {
        return false;
    }
    if (std::none_of(std::begin(context.fpregs->_xmm), std::end(context.fpregs->_xmm), holdsUnwritten)) {
        context.fpregs->mxcsr &= ~_MM_MASK_INVALID;
        return true;
    }
    report({"uninitialized",
            "host code computes with a number that nothing wrote on the device",
            {{steppedSite, "used here"}, {*copySite, "copied to the host here"}},
            "it is NaN here, which a check of the form `difference > tolerance` lets pass"});
    return true;
}

} // namespace catemu
