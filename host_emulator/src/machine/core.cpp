#include "machine/core.h"

#include <thread>

#include "checker/modes.h"
#include "checker/races.h"
#include "host/debugger.h"
#include "host/process.h"
#include "machine/launch.h"

namespace catemu {

namespace {

constexpr Pipe allPipes[] = {Pipe::S, Pipe::V, Pipe::M, Pipe::MTE1, Pipe::MTE2, Pipe::MTE3, Pipe::FIX};
constexpr size_t queueDepth = 1024;

thread_local Core* runningCore = nullptr;

uint64_t numberOf(const Moment& moment) { return uint64_t{moment.tick} << 8 | static_cast<int>(moment.pipe); }

std::string asJson(const Instruction& instruction, bool reads) {
    std::string text;
    for (const Access& access : instruction.accesses) {
        if ((access.use == Use::Read) == reads) {
            const std::string& name = access.memory->name;
            text +=
                format("%s[%s,%ld,%ld]", text.empty() ? "" : ",", jsonString(name.substr(0, name.find(" ("))).c_str(),
                       access.box.offset, access.box.bytes * access.box.rows);
        }
    }
    return text;
}

} // namespace

Core::Core(Launch& launch, int id, CoreInfo info)
    : launch(launch), id(id), kind(id % coresPerBlock ? CoreKind::Vector : CoreKind::Cube), info(info) {}

// Never inlined: a fiber may move to another thread between two calls.
__attribute__((noipa)) Core* Core::running() { return runningCore; }

Core& Core::current() {
    Core* core = running();
    if (!core) {
        abandon("crash", "host code calls a device function");
    }
    return *core;
}

const ChipInfo& chipInfo() { return settings.chip; }
CoreInfo coreInfo() { return Core::current().info; }
bool onCubeCore() { return Core::current().kind == CoreKind::Cube; }
Modes& modes() { return Core::current().modes; }

std::string Core::name() const { return launch.coreName(id); }

Stack Core::stackHere() const {
    Stack stack = walkStack(fiber->top());
    if (errand.caller) {
        const int inner = std::max(depthOf(stack) - errand.frames, 0); // those of a callback
        std::copy_n(errand.caller->begin(), stack.size() - inner, stack.begin() + inner);
    }
    return stack;
}

Memory& Core::memory(Space space) {
    auto& memory = memories[static_cast<int>(space)];
    if (!memory) {
        memory = std::make_unique<Memory>(space, capacityOf(space));
    }
    return *memory;
}

bool Core::hasPipe(Pipe pipe) const {
    const bool cubeOnly = pipe == Pipe::M || pipe == Pipe::MTE1 || pipe == Pipe::FIX;
    return kind == CoreKind::Cube ? pipe != Pipe::V : !cubeOnly;
}

bool Core::executes(CoreKind needed, const char* instruction) {
    if (kind != needed && launch.typeIsStated && !launch.has(needed)) {
        stop("parameter", format("%s needs a %s core, and this kernel has none", instruction,
                                 needed == CoreKind::Cube ? "cube" : "vector"));
    }
    return kind == needed;
}

void Core::stop(const char* kind, const std::string& message, const std::string& hint, std::vector<Site> more) {
    more.insert(more.begin(), {stackHere(), ""});
    report({kind, message + ", on " + name(), std::move(more), hint, Severity::Error, id});
    state = State::Stopped;
    // The fiber is dropped and not unwound: destructors in the kernel would wait for flags.
    fiber->suspend();
    __builtin_unreachable();
}

void Core::warn(const char* kind, const std::string& message, const std::string& hint) {
    report({kind, message + ", on " + name(), {{stackHere(), ""}}, hint, Severity::Warning, id});
}

Moment Core::tick(Pipe which, bool finishesAtOnce) {
    if (which == Pipe::S && finishesAtOnce) {
        return {id, inProgramOrder, ++pipe(which).clock.own[inProgramOrder]};
    }
    return {id, which, ++pipe(which).issued};
}

void Core::record(const Instruction& instruction) {
    ++counters.instructions;
    for (const Access& access : instruction.accesses) {
        const Space space = access.memory->space;
        const bool reads = access.use == Use::Read;
        const int64_t bytes = access.box.bytes * access.box.rows;
        if (space == Space::UB) {
            counters.ubBytes += bytes;
        } else if (space == Space::GM) {
            (reads ? counters.gmReadBytes : counters.gmWriteBytes) += bytes;
        } else if (instruction.pipe == Pipe::MTE1 && !reads) {
            counters.l1ToL0Bytes += bytes;
        }
        if (instruction.pipe == Pipe::S && reads && (space != Space::GM || access.memory->storedTypes)) {
            ++counters.scalarReadsOfResults;
        }
    }
    if (instruction.pipe == Pipe::M) {
        ++counters.mmads;
        counters.mmadFlops += instruction.work;
    }
    if (settings.trace) {
        trace += format(R"(%s["%s","%s","%s",%ld,[%s],[%s]])", trace.empty() ? "" : ",", name().c_str(),
                        nameOf(instruction.pipe), instruction.name, instruction.work, asJson(instruction, true).c_str(),
                        asJson(instruction, false).c_str());
    }
}

bool Core::start(const Instruction& instruction) {
    const bool onlyReads = std::all_of(instruction.accesses.begin(), instruction.accesses.end(),
                                       [](const Access& access) { return access.use == Use::Read; });
    const Moment moment = tick(instruction.pipe, onlyReads);
    if (settings.check) {
        underWay.store(numberOf(moment), std::memory_order_relaxed);
        checkRaces(*this, instruction, moment);
    }
    if (settings.record) {
        recording.add(instruction, moment, pipe(instruction.pipe).clock, runningStep);
    }
    instructionName = instruction.name;
    return !settings.skipsData || instruction.pipe == Pipe::S;
}

void Core::finish() {
    underWay.store(0, std::memory_order_release);
    if (!clashes.empty()) {
        reportClashes(*this);
    }
}

// Two instructions of several accesses could wait for each other, so this gives up in the end.
void Core::awaitEffectOf(const Moment& moment) const {
    for (int tries = 0; tries < 2000 && underWay.load(std::memory_order_acquire) == numberOf(moment); ++tries) {
        std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
}

void Core::issueLate(const Instruction& instruction, const Stack& from) {
    record(instruction);
    site = from;
    noteCall(Pipe::S);
    runningStep = steps++;
    start(instruction);
    finish();
}

void Core::noteCall(Pipe which) {
    if (settings.record) {
        recording.call(id, which, pipe(Pipe::S).clock);
    }
}

void Core::makeWay() {
    beginStep();
    resumesInRound = launch.round + 1;
    ++progress;
    fiber->suspend();
}

void Core::enter(Pipe which, uint64_t sequence, const Clock& issuedAfter) {
    pipe(which).clock.join(issuedAfter);
    runningStep = sequence;
    ++progress;
}

bool Core::entersAtOnce(Pipe which, bool isOpen) {
    beginStep();
    noteCall(which);
    const bool free = !launch.runsAhead && isOpen;
    if (free) {
        enter(which, steps++, pipe(Pipe::S).clock);
    }
    return free;
}

// On the device only the waiting pipe stalls, and the scalar unit runs ahead. Stalling the whole core gives the same
// results with less work, so the launch switches to running ahead only when nothing else can move.
void Core::enqueue(Pipe which, std::function<void()> run, Gate gate) {
    auto& queue = pipe(which).queue;
    queue.push_back({steps++, stackHere(), pipe(Pipe::S).clock, std::move(gate), std::move(run)});
    runQueues();
    waitUntil([&] { return queue.empty() || (launch.runsAhead && which != Pipe::S && queue.size() < queueDepth); });
}

bool Core::runQueues() {
    const uint64_t start = progress;
    for (uint64_t before = ~progress; before != progress;) {
        before = progress;
        for (const Pipe which : allPipes) {
            auto& queue = pipe(which).queue;
            for (; !queue.empty() && (!queue.front().gate.isOpen || queue.front().gate.isOpen()); queue.pop_front()) {
                const Step& step = queue.front();
                enter(which, step.sequence, step.issuedAfter);
                site = step.site;
                step.run();
            }
        }
    }
    return progress != start;
}

void Core::waitUntil(const std::function<bool()>& done) {
    while (!done()) {
        if (!runQueues()) {
            fiber->suspend();
        }
    }
    ++progress;
}

void Core::drain(Pipe which) {
    beginStep();
    waitUntil([&] {
        return std::all_of(std::begin(allPipes), std::end(allPipes), [&](Pipe other) {
            return (which != Pipe::All && which != other) || pipe(other).queue.empty();
        });
    });
}

std::pair<Pipe, const Core::Step*> Core::oldestBlockedStep() const {
    std::pair<Pipe, const Step*> oldest{Pipe::All, nullptr};
    for (const Pipe which : allPipes) {
        const auto& queue = pipe(which).queue;
        if (!queue.empty() && (!oldest.second || queue.front().sequence < oldest.second->sequence)) {
            oldest = {which, &queue.front()};
        }
    }
    return oldest;
}

void Core::checkExit() {
    Clock known;
    for (const PipeState& state : pipes) {
        known.join(state.clock);
    }
    for (const PipeState& state : pipes) {
        if (const auto& store = state.lastStore; store && !known.knows(id, store->moment)) {
            report({"race",
                    format("%s returns while its %s to GM is still in flight on %s", name().c_str(), store->name,
                           nameOf(store->pipe)),
                    {{store->site, "nothing waits for this"}},
                    "end the kernel with PipeBarrier<PIPE_ALL>()",
                    Severity::Warning,
                    id});
        }
    }
    checkModesAtExit(*this);
    checkFlagsAtExit(*this);
    for (const auto& extension : extensions) {
        if (extension) {
            extension->atExit(*this);
        }
    }
}

void Core::runKernel() {
    Core& core = current();
    core.launch.body(core.kind)(core.launch.arguments);
    core.drain(Pipe::All);
    core.checkExit();
    core.state = State::Finished;
}

bool Core::advance() {
    if (state != State::Running || launch.round < resumesInRound) {
        return false;
    }
    const uint64_t before = progress;
    if (!fiber) {
        fiber = std::make_unique<Fiber>(runKernel);
    }
    runningCore = this;
    showCore(this);
    fiber->resume();
    runningCore = nullptr;
    showCore(nullptr);
    return progress != before || state != State::Running;
}

void Core::release() {
    addCounters({{"instructions", counters.instructions},
                 {"ub_bytes", counters.ubBytes},
                 {"gm_read_bytes", counters.gmReadBytes},
                 {"gm_write_bytes", counters.gmWriteBytes},
                 {"l1_to_l0_bytes", counters.l1ToL0Bytes},
                 {"scalar_reads_of_results", counters.scalarReadsOfResults},
                 {"mmad_count", counters.mmads},
                 {"mmad_flops", counters.mmadFlops}});
    addTrace(id, std::move(trace));
    counters = {};
    trace.clear();
    memories = {};
    deferred = nullptr;
    cache = {};
    extensions = {};
    fiber.reset();
}

} // namespace catemu
