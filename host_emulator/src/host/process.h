// The process that runs a program: how a run ends, on purpose or by a signal.
#pragma once

#include <signal.h>

#include <memory>
#include <string>

#include "checker/stack.h"

namespace catemu {

// Arranges for the report to reach `directory` however the process ends. `jitObjects` is the compiler's list of the
// object files in memory, which hold the line tables.
void beginRun(const char* directory, const void* jitObjects, double timeoutSeconds);
// The same for a program that is linked to the runtime. With no directory, it prints its findings itself.
void beginProgram(const char* directory, double timeoutSeconds);
// So that a report can name the kernels that never ran.
void noteLaunch(const std::string& kernel);
// Saves or prints what has been found so far, since a process can end in ways that nothing catches.
void publishFindings();
// Saves the report. Returns only after a plain, clean run: any other may have left the process in any state.
void endRun(int status);

// The file is in the run's directory. If the disk is full, the process ends without a report.
void appendToFile(const std::string& name, const void* bytes, size_t size);

// Ends the program with a finding at the caller's line.
[[noreturn]] void abandon(const char* kind, const std::string& message);

// The same if an address that could not be touched is in device memory, or in pinned memory that was freed.
void endIfAclMemory(const void* address, const Stack& stack);
// Whether a fault on a closed page comes to the runtime, and not to a debugger or a handler of the program's.
bool handlesFaults();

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
