#include "host/program.h"

#include <utility>

#include "checker/modes.h"
#include "host/contexts.h"
#include "host/process.h"
#include "host/tiling_key.h"
#include "machine/device_memory.h"
#include "machine/launch.h"

namespace catemu {

namespace {

constexpr int batchMode = 1;

bool programHasCubeCode, failed;
Memory* workspace;

struct Configuration {
    int64_t blocks;
    void* stream;
};
thread_local std::vector<Configuration> configurations; // a launch's arguments may launch kernels themselves

// CATLASS's template arguments run to thousands of letters.
std::string shortName(const Kernel& kernel) {
    const std::string name = kernel.name;
    return name.size() > 60 && name.find('<') != std::string::npos ? name.substr(0, name.find('<')) + "<...>" : name;
}

} // namespace

bool deviceHasFailed() { return failed; }
bool hasCubeCode() { return programHasCubeCode; }
bool noteCubeCode() { return programHasCubeCode = true; }

uint8_t* suppliedWorkspace() { return workspace ? workspace->data : nullptr; }

std::string faultOfBlocks(int64_t blocks) {
    const bool fits = blocks >= 1 && blocks <= 65535;
    return fits ? "" : format("a kernel is launched on %ld blocks, outside the range of 1 to 65535", blocks);
}

void runKernel(const Kernel& kernel, int64_t blocks, void* streamHandle, const void* arguments) {
    if (const std::string fault = faultOfBlocks(blocks); !fault.empty()) {
        abandon("parameter", fault);
    }
    const bool stated = kernel.type.cubes || kernel.type.vectors;
    const KernelType type = stated ? kernel.type : KernelType{1, 2};
    const std::array<KernelBody, 2> bodies = {kernel.bodies[0], kernel.bodies[1]};
    if ((type.cubes && !bodies[0]) || (type.vectors && !bodies[1])) {
        abandon("parameter", format("%s is launched on a core type whose compilation does not define it", kernel.name));
    }
    const std::string name = shortName(kernel), callName = "the launch of " + name;
    Call call(callName.c_str());
    Stream* stream = call.stream(streamHandle);
    if (!stream || failed) {
        return noteCutShort(format("a launch of %s, which did not run after an earlier error", name.c_str()));
    }
    Task task(name, *stream);
    const DeviceAccess access;
    Launch launch(type, stated, blocks, bodies, arguments, {task.site, "launched here"});
    launch.autoSync = settings.autoSync == AutoSync::Unstated ? kernel.autoSync : settings.autoSync;
    noteLaunch(kernel.name);
    if ((failed = !launch.run())) {
        noteCutShort(format("the rest of %s, which an error stopped", name.c_str()));
    }
    reportUnlistedKey(name, failed);
    task.touchAsCoresDid();
    task.mustBeAwaited(Severity::Warning); // a use of its results is an error already
    if (launch.blocksMeet && blocks > 1 && kernel.scheduleMode != batchMode) {
        task.needsAtOnce(blocks * type.cubes, blocks * type.vectors);
    }
    forgetDeviceHistory();
}

void runWithWorkspace(const Kernel& kernel, int64_t blocks, const void* arguments) {
    if (!(workspace = allocateZeros(systemWorkspaceBytes, "the system workspace"))) {
        abandon("parameter", "this machine has no room for the system workspace");
    }
    runKernel(kernel, blocks, nullptr, arguments);
    freeDevice(*std::exchange(workspace, nullptr), {});
}

void runAlone(Kernel kernel, int64_t blocks, const void* arguments) {
    if (!kernel.type.cubes && !kernel.type.vectors) {
        kernel.type = {programHasCubeCode, programHasCubeCode ? 2 : 1};
    }
    handOnModes();
    runWithWorkspace(kernel, blocks, arguments);
    endDirectCall();
    failed = false;
}

extern "C" void catemu_configure(int64_t blocks, void* stream) { configurations.push_back({blocks, stream}); }

extern "C" void catemu_launch(const Kernel* kernel, const void* slots) {
    if (configurations.empty()) {
        abandon("parameter", format("%s is called as a function; launch it with <<<...>>>", kernel->name));
    }
    const auto [blocks, stream] = configurations.back();
    configurations.pop_back();
    runKernel(*kernel, blocks, stream, slots);
}

extern "C" void catemu_set_system_workspace(uint8_t* const* parameter) { modes().systemWorkspace = *parameter; }

} // namespace catemu
