// Host code's use of bytes that nothing wrote on the device.
//
// Host code is not instrumented. But as floats those bytes are signalling NaNs with a payload of their own, so the
// processor is asked to trap on invalid operations, and each result is searched for that payload.
#pragma once

#include <ucontext.h>

#include "machine/memory.h"

namespace catemu {

// The host has just got `box` of `memory` at `copy`.
void watchUnwritten(const Memory& memory, const Box& box, uint8_t* copy, const Stack& site);
bool watchesUnwritten();

// For the signal handler. The first lets the operation run, and the second looks at it after that. The second returns
// false if the signal is not its own.
void beginInvalidOperation(mcontext_t& context, bool isHostCode);
bool endInvalidOperation(mcontext_t& context);

} // namespace catemu
