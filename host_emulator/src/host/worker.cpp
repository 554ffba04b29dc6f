// The runtime's side of a Python worker: the kernels that cppyy has compiled, and the calls that run them.
#include <dlfcn.h>

#include <cstdlib>

#include "checker/modes.h"
#include "host/contexts.h"
#include "host/process.h"
#include "host/program.h"
#include "machine/device_memory.h"

namespace catemu {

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

std::map<std::pair<int, std::string>, std::array<KernelBody, 2>> kernels;
Main programMain;
Entry programEntry;
bool linked;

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
    const bool isVector = !type.cubes && !type.vectors && !hasCubeCode();
    runKernel({"a kernel", {bodies[0], bodies[1]}, isVector ? KernelType{0, 1} : type, 0}, blocks, stream, arguments);
}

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
        if (!deviceHasFailed() && status == 0) {
            output->requireDefined({0, output->size}, "the caller", std::nullopt, unused);
        }
    }
    endRun(status);
    resetDeviceMemory();
}

} // namespace catemu
