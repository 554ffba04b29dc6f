// One cube or vector core: its memories, and the pipes that run its instructions.
#pragma once

#include <deque>
#include <functional>
#include <set>
#include <utility>

#include "checker/report.h"
#include "checker/scalar_cache.h"
#include "checker/values.h"
#include "machine/buffers.h"
#include "machine/fiber.h"
#include "machine/instruction.h"
#include "machine/recording.h"
#include "machine/settings.h"
#include "machine/sync_state.h"

namespace catemu {

constexpr int coresPerBlock = 3; // a cube core and two vector cores, of which a launch may use fewer

// What holds a pipe back.
struct Gate {
    std::function<bool()> isOpen;
    std::function<std::string()> describe;
};

// State that one family of instructions keeps on a core.
struct Extension {
    virtual ~Extension() = default;
    virtual void atExit(Core&) {}
};

// Scalar accesses that are checked together, before the core's next step.
struct Deferred {
    virtual void flush(Core&) = 0;
};

// Two cores' unordered stores to GM. The values decide how bad that is.
struct Clash {
    Memory* memory;
    Box bytes;
    Visit earlier, later;
    std::vector<uint8_t> before;
};

struct Counters {
    int64_t instructions = 0, ubBytes = 0, gmReadBytes = 0, gmWriteBytes = 0, l1ToL0Bytes = 0;
    int64_t scalarReadsOfResults = 0, mmads = 0, mmadFlops = 0;
};

class Core {
public:
    struct Step {
        uint64_t sequence;
        Stack site;
        Clock issuedAfter;
        Gate gate;
        std::function<void()> run;
    };
    struct PipeState {
        Clock clock; // what has finished before this pipe's next instruction starts
        uint32_t issued = 0;
        std::deque<Step> queue;
        std::optional<Visit> lastStore;

        // What has finished once this pipe has drained.
        Clock drained(Pipe self) const {
            Clock result = clock;
            result.own[self] = issued;
            return result;
        }
    };
    enum class State { Running, Finished, Stopped };

    Core(Launch& launch, int id, CoreInfo info);

    // Stops the program with a finding if host code calls it.
    static Core& current();
    static Core* running();

    // Runs `effect` in the pipe's turn, after the checker has seen the instruction. Most run at once, and copy nothing.
    template <class Effect>
    void issue(const Instruction& instruction, Effect&& effect) {
        record(instruction);
        if (entersAtOnce(instruction.pipe, true)) {
            site = stackHere();
            perform(instruction, effect);
        } else {
            enqueue(instruction.pipe, [=, effect = std::forward<Effect>(effect)] { perform(instruction, effect); }, {});
        }
    }
    // The same for a step that touches no memory. It does not set `site`.
    template <class Run>
    void schedule(Pipe which, Run run) {
        entersAtOnce(which, true) ? run() : enqueue(which, run, {});
    }
    // Such a step that waits until `isOpen`. `describe` says for what.
    template <class Run, class IsOpen, class Describe>
    void schedule(Pipe which, Run run, IsOpen isOpen, Describe describe) {
        flushDeferred();
        entersAtOnce(which, isOpen()) ? run() : enqueue(which, run, {isOpen, describe});
    }
    // For accesses of the scalar unit that have had their effect.
    void issueLate(const Instruction& instruction, const Stack& from);
    void flushDeferred() {
        if (deferred) {
            std::exchange(deferred, nullptr)->flush(*this);
        }
    }
    // Before anything that may order the scalar unit. Every step does this.
    void beginStep() {
        flushDeferred();
        ++begunSteps;
    }
    uint64_t stepCount() const { return begunSteps; }
    // Lets the other blocks run before this core goes on.
    void makeWay();
    // From another core's thread.
    void awaitEffectOf(const Moment& moment) const;
    // Returns once the pipe, or every pipe, has run all that it was given.
    void drain(Pipe pipe);

    // Whether this core has the unit that an instruction needs. In a mixed kernel the other core type skips it, as on
    // the device. In a kernel of one type it is an error.
    bool executes(CoreKind needed, const char* instruction);
    bool hasPipe(Pipe pipe) const;

    [[noreturn]] void stop(const char* kind, const std::string& message, const std::string& hint = "",
                           std::vector<Site> more = {});
    void warn(const char* kind, const std::string& message, const std::string& hint = "");
    Stack stackHere() const;
    // While it works for another core, that core's call stands for its own outermost `frames`.
    struct Errand {
        const Stack* caller = nullptr;
        int frames = 0;
    } errand;
    std::string name() const;

    PipeState& pipe(Pipe which) { return pipes[static_cast<int>(which)]; }
    const PipeState& pipe(Pipe which) const { return pipes[static_cast<int>(which)]; }
    Moment tick(Pipe which, bool finishesAtOnce);
    Memory& memory(Space space);
    Memory* memoryIfUsed(Space space) { return memories[static_cast<int>(space)].get(); }

    template <class T>
    T& extension() {
        static const size_t index = extensionKinds++;
        auto& slot = extensions.at(index);
        if (!slot) {
            slot = std::make_unique<T>();
        }
        return static_cast<T&>(*slot);
    }

    // For the launch.
    bool advance(); // false if it could do nothing
    std::pair<Pipe, const Step*> oldestBlockedStep() const;
    void release();

    Launch& launch;
    const int id;
    const CoreKind kind;
    const CoreInfo info;
    State state = State::Running;
    Stack site{}; // of the step that is running
    const char* instructionName = "";
    Modes modes;
    SyncState sync;
    Buffers buffers;
    ScalarCache cache;
    ScalarValues values;
    Deferred* deferred = nullptr;
    std::vector<Clash> clashes; // of the instruction that is running
    Counters counters;
    Recording recording;

private:
    template <class Effect>
    void perform(const Instruction& instruction, const Effect& effect) {
        if (start(instruction)) {
            effect();
        }
        finish();
    }
    static void runKernel();
    bool start(const Instruction& instruction); // false if the run skips its effect
    void finish();
    void enter(Pipe pipe, uint64_t sequence, const Clock& issuedAfter);
    bool entersAtOnce(Pipe pipe, bool isOpen);
    void enqueue(Pipe pipe, std::function<void()> run, Gate gate);
    bool runQueues();
    void waitUntil(const std::function<bool()>& done);
    void record(const Instruction& instruction);
    void noteCall(Pipe pipe);
    void checkExit();

    std::array<PipeState, 7> pipes;
    std::array<std::unique_ptr<Memory>, 7> memories;
    static inline std::atomic<size_t> extensionKinds = 0;
    std::array<std::unique_ptr<Extension>, 32> extensions;
    std::unique_ptr<Fiber> fiber;
    uint64_t steps = 0, progress = 0, runningStep = 0, begunSteps = 0;
    int64_t resumesInRound = 0;
    std::atomic<uint64_t> underWay = 0; // the instruction between its check and the end of its effect
    std::string trace;
};

} // namespace catemu
