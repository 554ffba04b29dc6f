#include "host/program.h"

#include <dlfcn.h>

#include <cctype>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "checker/modes.h"
#include "host/contexts.h"
#include "host/process.h"
#include "host/tiling_key.h"
#include "machine/device_memory.h"
#include "machine/launch.h"

namespace catemu {

Settings settings;

namespace {

constexpr int batchMode = 1;

std::map<std::pair<int, std::string>, std::array<KernelBody, 2>> kernels;
Main programMain;
Entry programEntry;
bool linked, programHasCubeCode, failed;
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

// Every launch comes here. One with no stated type is a mixed one.
void run(const Kernel& kernel, Configuration configuration, const void* arguments) {
    const int64_t blocks = configuration.blocks;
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
    Stream* stream = call.stream(configuration.stream);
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

// As CANN's framework launches an operator.
void runWithWorkspace(const Kernel& kernel, int64_t blocks, const void* arguments) {
    if (!(workspace = allocateZeros(systemWorkspaceBytes, "the system workspace"))) {
        abandon("parameter", "this machine has no room for the system workspace");
    }
    run(kernel, {blocks, nullptr}, arguments);
    freeDevice(*std::exchange(workspace, nullptr), {});
}

// A launch's mangled lambda type, less what differs between the two passes: the namespace and the lambda's number.
std::string instanceKey(std::string name) {
    for (size_t at; (at = name.find("catemu_vect")) != std::string::npos;) {
        name.replace(at, 11, "catemu_cube");
    }
    for (size_t at; (at = name.find("$_")) != std::string::npos;) {
        name.erase(at - 1, name.find_first_not_of("0123456789", at + 2) - at + 1);
    }
    return name;
}

} // namespace

bool deviceHasFailed() { return failed; }
const ChipInfo& chipInfo() { return settings.chip; }
CoreInfo coreInfo() { return Core::current().info; }
bool onCubeCore() { return Core::current().kind == CoreKind::Cube; }
Modes& modes() { return Core::current().modes; }
bool noteCubeCode() { return programHasCubeCode = true; }

uint8_t* suppliedWorkspace() { return workspace ? workspace->data : nullptr; }

std::string faultOfBlocks(int64_t blocks) {
    const bool fits = blocks >= 1 && blocks <= 65535;
    return fits ? "" : format("a kernel is launched on %ld blocks, outside the range of 1 to 65535", blocks);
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

bool registerKernel(int site, const char* instance, CoreKind kind, KernelBody body) {
    kernels[{site, instanceKey(instance)}][static_cast<int>(kind)] = body;
    return true;
}

bool registerProgram(Main main, Entry entry) {
    programMain = main;
    programEntry = entry;
    return linked = true;
}

void launch(int site, const char* instance, KernelType type, int64_t blocks, void* stream, const void* arguments) {
    const std::array<KernelBody, 2> bodies = kernels[{site, instanceKey(instance)}];
    const bool isVector = !type.cubes && !type.vectors && !programHasCubeCode;
    run({"a kernel", {bodies[0], bodies[1]}, isVector ? KernelType{0, 1} : type, 0}, {blocks, stream}, arguments);
}

extern "C" void catemu_configure(int64_t blocks, void* stream) { configurations.push_back({blocks, stream}); }

extern "C" void catemu_launch(const Kernel* kernel, const void* slots) {
    if (configurations.empty()) {
        abandon("parameter", format("%s is called as a function; launch it with <<<...>>>", kernel->name));
    }
    const Configuration configuration = configurations.back();
    configurations.pop_back();
    run(*kernel, configuration, slots);
}

extern "C" void catemu_set_system_workspace(uint8_t* const* parameter) { modes().systemWorkspace = *parameter; }

// What the worker passes; catgen/emulator/worker.py declares the same fields.
struct Request {
    const char* soc;
    int64_t architecture, cubeCores, capacity[7], threads, check, trace, record, skipsData;
    double timeout;
    const char* reportDirectory;
    const void* jitObjects;
};

struct CallArgument {
    Argument value;
    const char* name;                  // null for a number
    int64_t bytes, isOutput, isResult; // a result need not be filled, but gets no undefined data
};

namespace {

void begin(const Request& request) {
    settings = {{request.soc, int(request.architecture), int(request.cubeCores), {}},
                int(request.threads),
                request.check != 0,
                request.trace != 0,
                request.record != 0,
                request.skipsData != 0,
                false};
    std::copy_n(request.capacity, 7, settings.chip.capacity);
    handOnModes(); // each call from Python starts on a fresh chip
    beginRun(request.reportDirectory, request.jitObjects, request.timeout);
}

int launchByName(const char* symbol, int64_t blocks, const std::vector<Argument>& arguments) {
    std::vector<std::array<int64_t, slotBytes / 8>> slots;
    for (const Argument& argument : arguments) {
        slots.push_back({argument.pointer ? reinterpret_cast<int64_t>(argument.pointer) : argument.integer});
    }
    runWithWorkspace(*static_cast<const Kernel*>(dlsym(RTLD_DEFAULT, symbol)), blocks, slots.data());
    return 0;
}

} // namespace

extern "C" CATEMU_API int catemu_is_linked() { return linked; }

extern "C" CATEMU_API void catemu_run_main(const Request* request, int argc, char** argv) {
    begin(*request);
    std::exit(programMain(argc, argv));
}

// Calls the program's entry, or else launches the loaded library's `kernel`, with the arguments as its slots.
extern "C" CATEMU_API void catemu_call(const Request* request, int count, const CallArgument* given, const char* kernel,
                                       int64_t blocks) {
    begin(*request);
    beginDirectCall();
    [[maybe_unused]] static const int once = on_exit(
        [](int status, void*) { abandon("crash", format("a call ends its process with exit(%d)", status)); }, nullptr);
    std::vector<Argument> arguments;
    std::vector<std::pair<Memory*, Memory::MayPassOver>> outputs;
    for (const CallArgument* argument = given; argument != given + count; ++argument) {
        arguments.push_back(argument->value);
        if (argument->name) {
            Memory* memory = adoptDevice(argument->name, argument->value.pointer, argument->bytes, !argument->isOutput);
            if (argument->isOutput || argument->isResult) {
                outputs.emplace_back(memory,
                                     argument->isOutput ? Memory::MayPassOver::Nothing : Memory::MayPassOver::Padding);
            }
        }
    }
    const int status = kernel ? launchByName(kernel, blocks, arguments) : programEntry(arguments.data());
    endDirectCall();
    for (const auto& [output, unused] : outputs) {
        if (!failed && status == 0) {
            output->requireDefined({0, output->size}, "the caller", std::nullopt, unused);
        }
    }
    endRun(status);
    resetDeviceMemory();
}

} // namespace catemu
