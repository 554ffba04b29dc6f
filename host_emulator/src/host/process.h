// The process that runs a program once: how it ends, on purpose or by a signal.
#pragma once

#include <signal.h>

#include <memory>
#include <string>

#include "checker/stack.h"

namespace catemu {

// Arranges for the report to reach `directory` however the process ends. `jitObjects` is the compiler's list of the
// object files in memory, which hold the line tables.
void superviseProcess(const char* directory, const void* jitObjects, double timeoutSeconds);

// Ends the program with a finding at the caller's line.
[[noreturn]] void abandon(const char* kind, const std::string& message);

// While one exists, its thread can report a stack overflow.
class SignalStack {
public:
    SignalStack();
    ~SignalStack();

private:
    std::unique_ptr<char[]> memory;
    stack_t previous;
};

// While one exists, a timeout is left to another thread, which can say where the program is stuck.
class Idle {
public:
    Idle();
    ~Idle();

private:
    sigset_t previous;
};

} // namespace catemu
