#include "host/program.h"

#include <malloc.h>

#include <cctype>
#include <cstdlib>
#include <cstring>

#include "host/process.h"
#include "machine/device_memory.h"
#include "machine/launch.h"

namespace catemu {

Settings settings;

namespace {

std::map<std::pair<int, std::string>, std::array<KernelBody, 2>> kernels;
Main programMain;
Entry programEntry;
bool linked, programHasCubeCode, failed;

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

bool registerKernel(int site, const char* instance, CoreKind kind, KernelBody body) {
    kernels[{site, instanceKey(instance)}][static_cast<int>(kind)] = body;
    return true;
}

bool registerProgram(Main main, Entry entry) {
    programMain = main;
    programEntry = entry;
    return linked = true;
}

void launch(int site, const char* instance, KernelType type, int64_t blocks, const void* arguments) {
    if (blocks < 1 || blocks > 65535) {
        abandon("parameter", format("a kernel is launched on %ld blocks, outside the range of 1 to 65535", blocks));
    }
    const std::array<KernelBody, 2> bodies = kernels[{site, instanceKey(instance)}];
    if (!bodies[0] || !bodies[1]) {
        unsupported("a launch that only one core type's compilation can see");
    }
    const bool stated = type.cubes || type.vectors;
    const KernelType inferred = programHasCubeCode ? KernelType{1, 2} : KernelType{0, 1};
    if (!failed) {
        failed = !Launch(stated ? type : inferred, stated, blocks, bodies, arguments, {unwindStack(), "launched here"})
                      .run();
        forgetDeviceHistory();
    }
}

// What the worker passes; catgen/emulator/worker.py declares the same fields.
struct Request {
    const char* soc;
    int64_t architecture, cubeCores, capacity[7], threads, check, trace, record, skipsData, hints;
    double timeout;
    const char* reportDirectory;
    const void* jitObjects;
};

struct CallArgument {
    Argument value;
    const char* name; // null for a number
    int64_t bytes, isOutput;
};

namespace {

void begin(const Request& request) {
    settings = {{request.soc, int(request.architecture), int(request.cubeCores), {}},
                int(request.threads),
                request.check != 0,
                request.trace != 0,
                request.record != 0,
                request.skipsData != 0,
                request.hints != 0};
    std::copy_n(request.capacity, 7, settings.chip.capacity);
    // One block's on-chip memories then become the next one's, still in the cache.
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_TRIM_THRESHOLD, 256 << 20);
    beginRun(request.reportDirectory, request.jitObjects, request.timeout);
}

} // namespace

extern "C" CATEMU_API int catemu_is_linked() { return linked; }

extern "C" CATEMU_API void catemu_run_main(const Request* request, int argc, char** argv) {
    begin(*request);
    std::exit(programMain(argc, argv));
}

extern "C" CATEMU_API void catemu_call(const Request* request, int count, const CallArgument* given) {
    begin(*request);
    [[maybe_unused]] static const int once = on_exit(
        [](int status, void*) { abandon("crash", format("a call ends its process with exit(%d)", status)); }, nullptr);
    std::vector<Argument> arguments;
    std::vector<Memory*> outputs;
    for (const CallArgument* argument = given; argument != given + count; ++argument) {
        arguments.push_back(argument->value);
        if (argument->name) {
            Memory* memory = adoptDevice(argument->name, argument->value.pointer, argument->bytes, !argument->isOutput);
            outputs.insert(outputs.end(), argument->isOutput, memory);
        }
    }
    const int status = programEntry(arguments.data());
    for (Memory* output : outputs) {
        if (!failed && status == 0) {
            output->requireDefined({0, output->size}, "the caller", std::nullopt);
        }
    }
    endRun(status);
    resetDeviceMemory();
}

} // namespace catemu
