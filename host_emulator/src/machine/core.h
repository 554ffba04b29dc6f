// One cube or vector core: its memories, and the pipes that run its instructions.
#pragma once

#include <deque>
#include <functional>
#include <set>
#include <typeindex>

#include "checker/report.h"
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

    // Runs `effect` in the pipe's turn, after the checker has seen the instruction.
    void issue(Instruction instruction, std::function<void()> effect, Gate gate = {});
    // The same for a step that touches no memory.
    void schedule(Pipe pipe, std::function<void()> run, Gate gate = {});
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
    std::string name() const;

    PipeState& pipe(Pipe which) { return pipes[static_cast<int>(which)]; }
    const PipeState& pipe(Pipe which) const { return pipes[static_cast<int>(which)]; }
    Moment tick(Pipe which, bool finishesAtOnce);
    Memory& memory(Space space);

    template <class T>
    T& extension() {
        auto& slot = extensions[typeid(T)];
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
    std::set<std::pair<Memory*, int64_t>> dirtyLines;
    std::map<std::string, int64_t> counters;
    Recording recording;

private:
    static void runKernel();
    void runStep(Pipe pipe, Step& step);
    bool runQueues();
    void waitUntil(const std::function<bool()>& done);
    void record(const Instruction& instruction);
    void checkExit();

    std::array<PipeState, 7> pipes;
    std::array<std::unique_ptr<Memory>, 7> memories;
    std::map<std::type_index, std::unique_ptr<Extension>> extensions;
    std::unique_ptr<Fiber> fiber;
    uint64_t steps = 0, progress = 0, runningStep = 0;
    std::string trace;
};

} // namespace catemu
