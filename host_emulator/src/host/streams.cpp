#include "host/streams.h"

#include <unistd.h>

#include <set>

#include "host/pinned.h"
#include "host/process.h"
#include "host/program.h"
#include "machine/device_memory.h"
#include "machine/settings.h"

namespace catemu {

namespace {

struct Pending {
    Moment moment;
    const char* name;
    Stack site;
    int64_t cubes = 0, vectors = 0;
    pid_t process = getpid(); // a fork does not answer for its parent's
};

std::map<const void*, History> histories;              // by allocation
std::map<std::pair<int, Severity>, Pending> lastTasks; // by stream
std::vector<Pending> meetings;
Knowledge given;
Task* runningTask;

// A name outlives the library of its kernel.
const char* kept(const std::string& name) {
    static std::set<std::string> names;
    return names.insert(name).first->c_str();
}

const char* verb(Use use) { return use == Use::Read ? "reads" : use == Use::Write ? "writes" : "accumulates into"; }

const Stream& streamOf(const Moment& moment) { return allStreams()[moment.core]; }

std::string actor(const char* name, const Moment& moment) {
    return format("%s on %s", name, streamOf(moment).name.c_str());
}

} // namespace

std::deque<Stream>& allStreams() {
    static std::deque<Stream> streams{{0, -1, "the host"}};
    return streams;
}

Stream& host() { return allStreams().front(); }

Stream& newStream(int device, std::string name) {
    return allStreams().emplace_back(Stream{int(allStreams().size()), device, std::move(name)});
}

const Knowledge& nextOn(Stream& stream) {
    if (!stream.holds.empty()) {
        abandon("unsupported",
                format("%s is given work while it waits for an event that has not been recorded. That is not emulated, "
                       "and it hangs on an NPU unless the record comes later: call aclrtRecordEvent first",
                       stream.name.c_str()));
    }
    join(stream.known, host().known);
    return stream.known;
}

bool hostKnows(const Knowledge& ended) { return includes(host().known, ended); }

void hostWaitsFor(const Knowledge& ended) {
    if (runningTask) {
        return;
    }
    join(host().known, ended);
    endWatches(host().known);
    if (hostKnows(given)) {
        histories.clear();
        meetings.clear();
    }
}

void hostWaitsFor(const Stream& stream) {
    if (!stream.holds.empty() && !runningTask) {
        report(
            {"deadlock",
             format("the host waits for %s, which waits for an event that nothing has recorded", stream.name.c_str()),
             {{unwindStack(), "the host waits here"}, {stream.holds.front().site, "the stream waits here"}},
             "call aclrtRecordEvent first"});
    }
    hostWaitsFor(stream.known);
}

void reportUnawaitedTasks() {
    for (const auto& [key, task] : lastTasks) {
        if (!knows(host().known, task.moment) && task.process == getpid() && !deviceHasFailed()) {
            report({"race",
                    format("the program ends, and nothing has waited for %s", actor(task.name, task.moment).c_str()),
                    {{task.site, "nothing waits for this"}},
                    "call aclrtSynchronizeStream after it",
                    key.second});
        }
    }
}

Task::Task(const std::string& name, Stream& stream)
    : stream(stream), site(unwindStack()), name(kept(name)), outer(runningTask),
      isChecked(!outer && settings.check && !deviceHasFailed()) {
    if (!outer) {
        clock = Clock::imported(stream.id, nextOn(stream));
        moment = {stream.id, Pipe::S, ++stream.known[stream.id][Pipe::S]};
        given[stream.id] = stream.known[stream.id];
        runningTask = this;
    }
}

Task::~Task() { runningTask = outer; }

Task* Task::running() { return runningTask; }

void Task::reportRace(const Visit& earlier, Use use, const std::string& bytes) {
    if (std::count(reported.begin(), reported.end(), earlier.site)) {
        return;
    }
    reported.push_back(earlier.site);
    const char *does = releases ? "frees" : verb(use), *theirs = streamOf(earlier.moment).name.c_str();
    const bool onHost = &stream == &host();
    report({releases ? "lifetime" : "race",
            format("%s %s %s, which %s %s, and nothing %s", onHost ? name : actor(name, moment).c_str(), does,
                   bytes.c_str(), actor(earlier.name, earlier.moment).c_str(), verb(earlier.use),
                   onHost ? "has waited for that" : "orders them"),
            {{site, format("%s %s it", name, does)},
             {earlier.site, format("%s %s it on %s", earlier.name, verb(earlier.use), theirs)}},
            onHost ? format("%s waits for nothing: call aclrtSynchronizeStream on the stream of %s first", name,
                            earlier.name)
                   : "call aclrtRecordEvent after the first and aclrtStreamWaitEvent before the second, or give both "
                     "to one stream"});
}

void Task::touch(const void* start, const std::string& title, const Box& box, Use use,
                 std::shared_ptr<const Marks> untouched) {
    if (!isChecked || box.empty() || (&stream == &host() && !histories.count(start))) {
        return;
    }
    Visit visit{box.normalised(), use, moment, Pipe::S, true, name, site};
    visit.untouched = std::move(untouched);
    histories[start].add(visit, clock, [&](const Visit& earlier, const Box& bytes) {
        reportRace(earlier, use,
                   releases ? title : format("bytes [%ld, %ld) of %s", bytes.offset, bytes.end(), title.c_str()));
    });
}

void Task::release(const void* start, const std::string& title, int64_t size) {
    releases = true;
    touch(start, title, {0, size}, Use::Write);
    histories.erase(start);
}

void Task::touchAsCoresDid() {
    if (!isChecked || deviceHasFailed()) {
        return;
    }
    for (const Memory* memory : liveDeviceMemory()) {
        std::map<Use, Footprint> runs;
        std::vector<std::tuple<int64_t, int64_t, int64_t, int64_t, Use>> tiles;
        const auto collect = [&](const Visit& visit) {
            const bool isAtomic = std::string_view(visit.name).substr(0, 6) == "Atomic";
            const Use use = isAtomic ? Use::Accumulate : visit.use;
            if (visit.untouched) {
                touch(memory->data, memory->name, visit.box, use, visit.untouched);
            } else if (visit.box.rows == 1) {
                runs[use].add(visit.box.offset, visit.box.bytes);
            } else {
                tiles.emplace_back(visit.box.offset, visit.box.bytes, visit.box.rows, visit.box.stride, use);
            }
        };
        memory->earlyReads->forEach(collect);
        memory->history.forEach(collect);
        std::sort(tiles.begin(), tiles.end());
        tiles.erase(std::unique(tiles.begin(), tiles.end()), tiles.end()); // many cores read one tile
        for (const auto& [offset, bytes, rows, stride, use] : tiles) {
            touch(*memory, {offset, bytes, rows, stride}, use);
        }
        for (auto& [use, footprint] : runs) {
            for (const Box& box : footprint.boxes()) {
                touch(*memory, box, use);
            }
        }
    }
}

void Task::needsAtOnce(int64_t cubes, int64_t vectors) {
    if (!isChecked) {
        return;
    }
    const Pending own{moment, name, site, cubes, vectors};
    std::map<int, Pending> rivals; // each stream runs one kernel at a time: its largest
    for (const Pending& other : meetings) {
        if (streamOf(other.moment).device == stream.device && !clock.knows(stream.id, other.moment)) {
            Pending& rival = rivals.try_emplace(other.moment.core, other).first->second;
            rival = other.cubes + other.vectors > rival.cubes + rival.vectors ? other : rival;
        }
    }
    const auto repeats = [&](const Pending& other) {
        return other.moment.core == stream.id && other.cubes == cubes && other.vectors == vectors;
    };
    meetings.erase(std::remove_if(meetings.begin(), meetings.end(), repeats), meetings.end());
    meetings.push_back(own);
    std::vector<Site> sites{{site, "launched on " + stream.name}};
    for (const auto& [id, rival] : rivals) {
        cubes += rival.cubes, vectors += rival.vectors;
        sites.push_back({rival.site, "launched on " + streamOf(rival.moment).name});
    }
    const bool lacksCubes = own.cubes && cubes > settings.chip.cubeCores;
    if (!rivals.empty() && (lacksCubes || (own.vectors && vectors > 2 * settings.chip.cubeCores))) {
        report({"deadlock",
                format("%s and %s each wait for all their blocks, and may each hold only a part of the cores: they "
                       "need %ld %s cores at once, and the chip has %d",
                       actor(name, moment).c_str(),
                       actor(rivals.begin()->second.name, rivals.begin()->second.moment).c_str(),
                       lacksCubes ? cubes : vectors, lacksCubes ? "cube" : "vector",
                       settings.chip.cubeCores * (lacksCubes ? 1 : 2)),
                sites, "declare them __schedmode__(1), or order them with an event", Severity::Warning});
    }
}

void Task::mustBeAwaited(Severity otherwise) {
    if (isChecked && &stream != &host()) {
        lastTasks.insert_or_assign({stream.id, otherwise}, Pending{moment, name, site});
    }
}

} // namespace catemu
