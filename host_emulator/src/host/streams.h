// What orders the host's work and its streams'. A task runs as soon as it is given, and is judged by happens-before as
// if it could run at any time until something waits for it.
#pragma once

#include <deque>

#include "checker/report.h"
#include "machine/memory.h"

namespace catemu {

// A queue of tasks. In a Moment its id stands where a core's does. The host is one too, whose tasks end at once.
struct Stream {
    int id, device;
    std::string name;
    Knowledge known = {}; // what has ended before its next task starts
    // A wait for an event that has not been recorded yet.
    struct Hold {
        const void* event;
        Stack site;
    };
    std::vector<Hold> holds = {};
};

Stream& newStream(int device, std::string name);
std::deque<Stream>& allStreams();
Stream& host();

// What a task or an event that is given to the stream now comes after.
const Knowledge& nextOn(Stream& stream);
bool hostKnows(const Knowledge& ended);
void hostWaitsFor(const Knowledge& ended);
void hostWaitsFor(const Stream& stream);
// As the program ends.
void reportUnawaitedTasks();

// A launch, a copy or the like. One that begins inside another is a part of that, as an operator's own launches are.
class Task {
public:
    Task(const std::string& name, Stream& stream);
    ~Task();
    Task(const Task&) = delete;
    static Task* running();

    // `start` and `title` are those of an allocation, on the device or pinned.
    void touch(const void* start, const std::string& title, const Box& box, Use use,
               std::shared_ptr<const Marks> untouched = nullptr);
    void touch(const Memory& memory, const Box& box, Use use) { touch(memory.data, memory.name, box, use); }
    void release(const void* start, const std::string& title, int64_t size);
    // After a launch: all that its cores have touched.
    void touchAsCoresDid();
    // Its blocks wait for each other, so they need all these cores at once, and nothing reserves them.
    void needsAtOnce(int64_t cubes, int64_t vectors);
    // The program may not end before that.
    void mustBeAwaited(Severity otherwise);

    Stream& stream;
    const Stack site;
    const char* const name;
    Moment moment{};

private:
    void reportRace(const Visit& earlier, Use use, const std::string& bytes);

    Task* const outer;
    const bool isChecked;
    bool releases = false;
    Clock clock;
    std::vector<Stack> reported;
};

} // namespace catemu
