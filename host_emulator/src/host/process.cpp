#include "host/process.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sysexits.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <exception>

#include "host/division.h"
#include "host/helper.h"
#include "host/pinned.h"
#include "host/streams.h"
#include "host/unwritten.h"
#include "machine/core.h"
#include "machine/device_memory.h"

namespace catemu {

namespace {

// The list that JIT compilers keep for debuggers.
struct JitObject {
    const JitObject *next, *previous;
    const char* bytes;
    uint64_t size;
};
struct JitDescriptor {
    uint32_t version, action;
    const JitObject *relevant, *first;
};

constexpr size_t signalStackBytes = 256 << 10;

const char* reportDirectory;
bool* familyHasErrors; // shared with every fork
const JitDescriptor* jit;
double timeout;

void startTimer(double seconds) {
    const itimerval timer{{}, {time_t(seconds), suseconds_t((seconds - time_t(seconds)) * 1e6)}};
    setitimer(ITIMER_REAL, &timer, nullptr);
}

void writeFile(const std::string& name, const char* mode, const void* bytes, size_t size) {
    std::FILE* file = std::fopen(format("%s/%s", reportDirectory, name.c_str()).c_str(), mode);
    if (!file || std::fwrite(bytes, 1, size, file) != size || std::fclose(file) != 0) {
        _exit(EX_IOERR);
    }
}

void printNewFindings() {
    if (!hasNewFindings()) {
        return;
    }
    const std::string json = reportAsJson(true), verdict = askCatgen("catgen.cli.program_findings", json);
    if (verdict.empty()) {
        std::fprintf(stderr, "catgen cannot be started to print these findings: %s\n", json.c_str());
    }
    *familyHasErrors |= verdict.empty() ? hasErrors() : verdict != "passes\n";
}

void saveReport() {
    if (!reportDirectory) {
        return printNewFindings();
    }
    int count = 0;
    for (const JitObject* object = jit ? jit->first : nullptr; object && hasFindings(); object = object->next) {
        writeFile(format("%d.o", count++), "wb", object->bytes, object->size);
    }
    const std::string json = reportAsJson();
    writeFile(format("report-%d.json", getpid()), "wb", json.data(), json.size());
}

[[noreturn]] void finish(int status) {
    static std::atomic_flag finishing = ATOMIC_FLAG_INIT;
    while (finishing.test_and_set()) {
        pause(); // another thread has crashed too, and is about to end the process
    }
    signal(SIGALRM, SIG_DFL); // a crash inside malloc leaves its lock held
    alarm(20);
    std::fflush(nullptr);
    saveReport();
    _exit(status);
}

[[noreturn]] void finishWith(const char* kind, const std::string& message, const Stack& stack,
                             std::vector<Site> more = {}, const char* hint = "") {
    const Core* core = Core::running();
    more.insert(more.begin(), {stack, ""});
    report({kind, message + (core ? ", on " + core->name() : ""), std::move(more), hint});
    noteCutShort("the rest of the program, which an error ended");
    finish(1);
}

void onSignal(int number, siginfo_t* info, void* context) {
    mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
    greg_t* registers = machine.gregs;
    constexpr greg_t singleStep = 0x100, wasWrite = 2;
    const Use use = registers[REG_ERR] & wasWrite ? Use::Write : Use::Read;
    if (number == SIGSEGV && !Core::running() && beginStep(info->si_addr, use, registers[REG_RIP])) {
        registers[REG_EFL] |= singleStep;
        return;
    }
    if (number == SIGFPE && info->si_code == FPE_FLTINV && watchesUnwritten()) {
        return beginInvalidOperation(machine, !Core::running());
    }
    if (number == SIGTRAP && endStep() + endInvalidOperation(machine)) { // one instruction may be in both
        registers[REG_EFL] &= ~singleStep;
        return;
    }
    const Stack stack = unwindStack(registers[REG_RIP]);
    if (number == SIGALRM) {
        finishWith("deadlock", format("the program is still running after its time limit of %g s", timeout), stack);
    }
    if (const Core* core = Core::running(); number == SIGFPE && core && skipDivision(registers)) {
        report({"parameter",
                "an integer is divided by zero, on " + core->name(),
                {{stack, ""}},
                "an NPU carries on, so this is harmless only if nothing uses the result",
                Severity::Warning,
                core->id});
        return;
    }
    if (number == SIGSEGV) {
        endIfAclMemory(info->si_addr, stack);
    }
    finishWith("crash", format("the program crashes: %s", strsignal(number)), stack);
}

void onTerminate() {
    try {
        if (const auto error = std::current_exception()) {
            std::rethrow_exception(error);
        }
    } catch (const std::exception& error) {
        abandon("crash", format("nothing catches an exception: %s", error.what()));
    } catch (...) {
    }
    abandon("crash", "the program terminates");
}

void catchSignal(int number) {
    struct sigaction action = {};
    action.sa_sigaction = onSignal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(number, &action, nullptr);
}

void catchCrashes() {
    new SignalStack;
    for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP}) {
        catchSignal(number);
    }
    std::set_terminate(onTerminate);
    pthread_atfork(nullptr, nullptr, forgetReport); // each process reports its own findings
    // One block's on-chip memories then become the next one's, still in the cache.
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_TRIM_THRESHOLD, 256 << 20);
}

void onProgramExit(int status, void*) {
    std::fflush(nullptr);
    if (status == 0) { // one that gives up need not wait
        reportUnawaitedTasks();
    } else {
        noteProgramFails();
    }
    if (!reportDirectory || hasFindings() || hasUnchecked() || settings.record) {
        saveReport();
    }
    if (*familyHasErrors || (!reportDirectory && isCutShort())) {
        _exit(1);
    }
}

} // namespace

void abandon(const char* kind, const std::string& message) { finishWith(kind, message, unwindStack()); }

void endIfAclMemory(const void* address, const Stack& stack) {
    if (const Pinned* memory = findPinned(address); memory && memory->freedAt) {
        finishWith("lifetime", "a pointer reaches " + memory->name + ", which was freed", stack,
                   {{*memory->freedAt, "freed here"}});
    }
    const Memory* memory = findDevice(address);
    if (!memory) {
        return;
    }
    const std::string byte = memory->describe({static_cast<const uint8_t*>(address) - memory->data, 1});
    if (memory->freedAt) {
        finishWith("lifetime", "a raw pointer reaches " + byte + ", which was freed", stack,
                   {{*memory->freedAt, "freed here"}});
    }
    if (Core::running()) {
        finishWith("out_of_bounds", "a raw pointer reaches " + byte, stack);
    }
    finishWith("out_of_bounds", "host code touches " + byte + ", which is device memory", stack, {},
               "the host has no access to it: use aclrtMemcpy or aclrtMemset");
}

bool handlesFaults() {
    const auto isOurs = [](int number) {
        struct sigaction action;
        return sigaction(number, nullptr, &action) == 0 && action.sa_sigaction == onSignal;
    };
    return isOurs(SIGSEGV) && isOurs(SIGTRAP) && isOurs(SIGFPE) && !getenv("CATEMU_DEBUGGED");
}

void appendToFile(const std::string& name, const void* bytes, size_t size) { writeFile(name, "ab", bytes, size); }

void beginRun(const char* directory, const void* jitObjects, double timeoutSeconds) {
    if (!reportDirectory) {
        catchCrashes();
        catchSignal(SIGALRM);
        signal(SIGPIPE, SIG_DFL);
        // Registered last, so it runs first: the compiler's own exit handlers must not run in a forked process.
        on_exit([](int status, void*) { finish(status); }, nullptr);
    }
    reportDirectory = directory;
    jit = static_cast<const JitDescriptor*>(jitObjects);
    startTimer(timeout = timeoutSeconds);
}

void beginProgram(const char* directory, double timeoutSeconds) {
    familyHasErrors = static_cast<bool*>(mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    catchCrashes();
    on_exit(onProgramExit, nullptr); // registered before the program's own, so it runs after them
    if (directory) {
        reportDirectory = strdup(directory);
        appendToFile("started", "", 0);
    }
    if ((timeout = timeoutSeconds) > 0) {
        catchSignal(SIGALRM);
        startTimer(timeout);
    }
}

void noteLaunch(const std::string& kernel) {
    static std::set<std::string> noted;
    if (familyHasErrors && reportDirectory && noted.insert(kernel).second) {
        appendToFile("launched", kernel.c_str(), kernel.size() + 1);
    }
}

void publishFindings() {
    if (familyHasErrors && hasNewFindings()) {
        std::fflush(stdout);
        saveReport();
    }
}

void endRun(int status) {
    if (status != 0 || hasFindings() || settings.record) {
        finish(status);
    }
    startTimer(0);
    std::fflush(nullptr);
    saveReport();
    forgetReport();
}

SignalStack::SignalStack() : memory(new char[signalStackBytes]) {
    const stack_t stack{memory.get(), 0, signalStackBytes};
    sigaltstack(&stack, &previous);
}

SignalStack::~SignalStack() { sigaltstack(&previous, nullptr); }

Idle::Idle() {
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm, &previous);
}

Idle::~Idle() { pthread_sigmask(SIG_SETMASK, &previous, nullptr); }

void unsupported(const char* what) {
    const std::string message = format("%s is not emulated", what);
    if (Core* core = Core::running()) {
        core->stop("unsupported", message);
    }
    abandon("unsupported", message);
}

void assertionFailed(const char* condition) {
    const std::string message = format("an assertion fails: %s", condition);
    if (Core* core = Core::running()) {
        core->stop("crash", message);
    }
    abandon("crash", message);
}

void brokenRule(const char* rule) { Core::current().stop("parameter", rule); }

} // namespace catemu
