// Starts the runtime in a program that is linked to it. `catgen run` passes its settings in the environment.
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "checker/report.h"
#include "host/process.h"
#include "machine/chips.h"
#include "machine/settings.h"

namespace catemu {

namespace {

int chosenArchitecture;
char askedSoc[64];
int askedCores;

void setChip(int architecture) {
    settings.chip = *std::find_if(std::begin(chips), std::end(chips),
                                  [&](const ChipInfo& chip) { return chip.architecture == architecture; });
    if (askedCores) {
        settings.chip.soc = askedSoc;
        settings.chip.cubeCores = askedCores;
    }
}

int threadCount() {
    const char* chosen = getenv("CATGEN_THREADS");
    cpu_set_t usable;
    sched_getaffinity(0, sizeof usable, &usable);
    return chosen && std::atoi(chosen) > 0 ? std::atoi(chosen) : CPU_COUNT(&usable);
}

__attribute__((constructor)) void start() {
    if (getenv("CATEMU_WORKER")) { // each of its runs brings its own settings
        return;
    }
    settings.threads = threadCount();
    settings.check = true;
    const char *directory = getenv("CATEMU_REPORTS"), *given = getenv("CATEMU_SETTINGS");
    double timeout = 0;
    if (directory && given) { // as catgen/emulator/native/executable.py writes them
        int caller = 0, hints = 0, autoSync = 0, record = 0, skipsData = 0;
        std::sscanf(given, "%d %d %lf %d %d %d %d %d %63s", &caller, &settings.threads, &timeout, &hints, &autoSync,
                    &record, &skipsData, &askedCores, askedSoc);
        settings.hints = hints, settings.record = record, settings.check = !record, settings.skipsData = skipsData;
        settings.autoSync = AutoSync(autoSync);
        if (getppid() == caller) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
        }
    } else {
        std::fprintf(stderr, "catgen: %s is " CATEMU_NOTICE "\n", program_invocation_short_name);
    }
    const char* architecture = getenv("CATEMU_ARCHITECTURE");
    setChip(architecture ? std::atoi(architecture) : chips[0].architecture);
    beginProgram(directory, timeout);
}

} // namespace

// The linker sends this library's own registrations of destructors here.
extern "C" int __wrap___cxa_atexit(void (*)(void*), void*, void*) { return 0; }

extern "C" void catemu_use_chip(int architecture) {
    if (getenv("CATEMU_WORKER")) {
        return;
    }
    if (chosenArchitecture && chosenArchitecture != architecture) {
        abandon("parameter", format("the program has kernels for both dav-%d and dav-%d, and there is one device",
                                    chosenArchitecture, architecture));
    }
    chosenArchitecture = architecture;
    if (getenv("CATEMU_REPORTS")) {
        appendToFile(format("dav-%d", architecture), "", 0);
    }
    setChip(architecture);
}

} // namespace catemu
