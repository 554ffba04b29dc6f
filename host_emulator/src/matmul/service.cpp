#include "matmul/service.h"

#include "machine/launch.h"

namespace catemu::matmul {

namespace {

struct Request {
    const std::function<void()>& job;
    const Core* client;
    Stack site;
    bool paired;
    Knowledge knowledge; // the client's, and once it is done the cube core's
    bool done = false;
};

struct Mailbox : Extension {
    std::deque<Request*> requests;
};

struct Client : Extension {
    bool isRegistered = false;
    uint8_t* workspace = nullptr;
    Knowledge afterLastJob;
    std::deque<Signal> flags;

    void atExit(Core& core) override {
        if (!flags.empty()) {
            report({"flag",
                    core.name() + " returns and has not waited for an asynchronous call of the Matmul API",
                    {{flags.front().site, "this asks the cube core for a flag"}},
                    "call WaitIterateAll or WaitIterateBatch, or the next kernel finds that flag set",
                    Severity::Error,
                    core.id});
        }
    }
};

void orderAfter(Core& core, const Knowledge& knowledge) {
    core.pipe(Pipe::S).clock.join(Clock::imported(core.id, knowledge));
}

Address inWorkspace(int64_t offset, int64_t bytes) {
    Core& core = Core::current();
    uint8_t* workspace = core.extension<Client>().workspace;
    require(workspace, "Matmul passes a tensor in UB through the system workspace, so it needs a mixed kernel with a "
                       "__kfc_workspace__ argument");
    const int64_t share = systemWorkspaceBytes / (core.info.blockCount * core.info.subBlockCount) / 512 * 512;
    if (offset + bytes > share) {
        unsupported("a Matmul tensor in UB, in a launch of more blocks than the chip has cores,");
    }
    return {Space::GM, -1, 0, workspace, core.info.blockIndex * share + offset};
}

void copyBytes(const Address& to, const Address& from, int64_t bytes) {
    copyBlocks({to, from, Type::U8, Type::U8, 1, exactly(1), exactly(ceilDiv(bytes, 32)), exactly(0), exactly(0)});
}

} // namespace

Role chooseRole(bool cubeOnly, bool dualMaster, bool hasChannel, uint8_t* workspace) {
    Core& core = Core::current();
    if (cubeOnly || !core.launch.type.cubes || !core.launch.type.vectors) {
        return Role::Direct;
    }
    if (dualMaster) {
        return Role::DualMaster;
    }
    require(workspace || hasChannel, // the cores pass their messages through one or the other
            "in a mixed kernel, REGIST_MATMUL_OBJ needs the system workspace: mark the kernel's argument "
            "__kfc_workspace__, or pass it to SetSysWorkspace first");
    Client& client = core.extension<Client>();
    client.isRegistered = core.kind == CoreKind::Vector;
    client.workspace = workspace;
    return Role::Client;
}

void runOnCube(const std::function<void()>& job, bool waits, bool paired) {
    Core& core = Core::current();
    core.drain(Pipe::MTE3);
    Clock sent = core.pipe(Pipe::MTE3).drained(Pipe::MTE3);
    sent.join(core.pipe(Pipe::S).clock);
    Request request{job, &core, core.stackHere(), paired, sent.exported(core.id)};
    core.launch.coresOf(core, CoreKind::Cube).front()->extension<Mailbox>().requests.push_back(&request);
    core.schedule(
        Pipe::S, [] {}, [&] { return request.done; },
        [paired] {
            return paired ? "the same Matmul call of the other vector core, which shares A and B"
                          : "the cube core, which must have called REGIST_MATMUL_OBJ";
        });
    core.extension<Client>().afterLastJob = std::move(request.knowledge);
    if (waits) {
        awaitLastJob();
    }
}

void awaitLastJob() {
    Core& core = Core::current();
    orderAfter(core, core.extension<Client>().afterLastJob);
}

void askCubeForFlag() {
    Core& core = Core::current();
    Client& client = core.extension<Client>();
    client.flags.push_back({client.afterLastJob, core.stackHere()});
}

void waitForCubeFlag() {
    Core& core = Core::current();
    auto& flags = core.extension<Client>().flags;
    if (flags.empty()) {
        core.stop("deadlock", "WaitIterateAll or WaitIterateBatch would wait for ever",
                  "it needs an asynchronous call before it, with waitIterateAll or waitIterateBatch set to true");
    }
    orderAfter(core, flags.front().knowledge);
    flags.pop_front();
}

void serveVectorCores() {
    Core& core = Core::current();
    auto& requests = core.extension<Mailbox>().requests;
    const std::vector<Core*> clients = core.launch.coresOf(core, CoreKind::Vector);
    const auto running = [&] {
        return size_t(std::count_if(clients.begin(), clients.end(),
                                    [](const Core* client) { return client->state == Core::State::Running; }));
    };
    const auto alone = [&] {
        return std::find_if(requests.begin(), requests.end(), [](const Request* each) { return !each->paired; });
    };
    while (true) {
        core.schedule(
            Pipe::S, [] {}, [&] { return alone() != requests.end() || requests.size() == running(); },
            [] { return "a Matmul call of its vector cores"; });
        if (requests.empty()) {
            return;
        }
        std::deque<Request*> served;
        if (const auto one = alone(); one != requests.end()) {
            served.push_back(*one);
            requests.erase(one);
        } else {
            served.swap(requests);
        }
        for (const Request* request : served) {
            orderAfter(core, request->knowledge);
        }
        const Request* first = served.front()->client->id < served.back()->client->id ? served.front() : served.back();
        core.errand = {&first->site, depthOf(core.stackHere())};
        first->job();
        barrier(Pipe::All);
        core.errand = {};
        for (Request* request : served) {
            request->knowledge = core.pipe(Pipe::S).clock.exported(core.id);
            request->done = true;
        }
    }
}

Address mirrorInWorkspace(const Address& inUb, int64_t bytes) {
    bytes = std::min(bytes, capacityOf(Space::UB) - inUb.offset);
    const Address mirror = inWorkspace(inUb.offset, bytes);
    handOver(Pipe::V, Pipe::MTE3);
    barrier(Pipe::MTE3);
    copyBytes(mirror, inUb, bytes);
    return mirror;
}

Address resultInWorkspace(int64_t bytes) { return inWorkspace(capacityOf(Space::UB), bytes); }

bool copiesThroughCube(const Address& to, const Address& from) {
    return to.space == Space::L1 && (from.space == Space::GM || !chipHas(Feature::PathsBetweenCores)) &&
           Core::current().extension<Client>().isRegistered;
}

} // namespace catemu::matmul
