// tikicpulib.h's memory and launches.
#include "catemu/unit_tests.h"

#include "checker/report.h"
#include "host/contexts.h"
#include "host/process.h"
#include "host/program.h"
#include "machine/device_memory.h"

namespace catemu {

namespace {

std::vector<Memory*> shared;

// A test's own loads and stores are not followed. So it may use any of its memory, and may have refilled all of it by
// the next launch. Memory with room for the system's workspace is taken to be a workspace.
void handOverToTest(bool hasFailed) {
    for (Memory* memory : shared) {
        const Box all{0, memory->size};
        if (memory->anyUndefined(all)) {
            if (!hasFailed && memory->size < systemWorkspaceBytes) {
                memory->requireDefined(all, "the test", std::nullopt, Memory::MayPassOver::Anything);
            }
            memory->define(all);
        }
    }
}

} // namespace

void* allocateShared(size_t bytes) {
    beginDirectCall();
    Memory* memory = bytes < size_t{1} << 40 ? allocateZeros(bytes) : nullptr;
    if (!memory) {
        abandon("parameter", format("GmAlloc is asked for %zu bytes, which this machine does not have", bytes));
    }
    shared.push_back(memory);
    return memory->data;
}

void freeShared(void* pointer) {
    Memory* memory = findDevice(pointer);
    if (!memory || memory->data != pointer) {
        abandon("parameter", "GmFree is given an address that no GmAlloc returned");
    }
    if (memory->freedAt) {
        abandon("lifetime", format("GmFree is given %s, which was freed", memory->name.c_str()));
    }
    shared.erase(std::remove(shared.begin(), shared.end(), memory), shared.end());
    freeDevice(*memory, unwindStack());
}

const char* runTestedKernel(const char* name, KernelType type, int64_t blocks, KernelBody body, const void* call) {
    static std::string error;
    beginDirectCall();
    takeFirstError();
    if (const std::string fault = faultOfBlocks(blocks); fault.empty()) {
        runAlone({name, {body, body}, type, 0}, blocks, call);
    } else {
        report({"parameter", fault, {{unwindStack(), ""}}});
    }
    error = takeFirstError();
    handOverToTest(!error.empty());
    if (error.empty()) {
        error = takeFirstError(); // under --strict
    }
    return error.empty() ? nullptr : error.c_str();
}

} // namespace catemu
