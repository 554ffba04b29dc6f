#include "catemu/cube_service.h"

#include "machine/launch.h"

namespace catemu {

namespace {

struct Request {
    void (*job)(void*);
    void* argument;
    Knowledge knowledge; // the client's, and once it is done the cube core's
    bool done = false;
};

struct Mailbox : Extension {
    std::deque<Request*> requests;
};

struct Client : Extension {
    Knowledge afterLastJob;
    std::deque<Signal> flags;

    void atExit(Core& core) override {
        if (!flags.empty()) {
            report({"flag",
                    core.name() + " returns and has not waited for an asynchronous IterateAll",
                    {{flags.front().site, "this asks the cube core for a flag"}},
                    "call WaitIterateAll, or the next kernel finds that flag set",
                    Severity::Error,
                    core.id});
        }
    }
};

void orderAfter(Core& core, const Knowledge& knowledge) {
    core.pipe(Pipe::S).clock.join(Clock::imported(core.id, knowledge));
}

} // namespace

bool launchIsMixed() { return Core::current().launch.type.cubes && Core::current().launch.type.vectors; }

void runOnCube(void (*job)(void*), void* argument, bool waits) {
    Core& core = Core::current();
    core.drain(Pipe::MTE3);
    Clock sent = core.pipe(Pipe::MTE3).drained(Pipe::MTE3);
    sent.join(core.pipe(Pipe::S).clock);
    Request request{job, argument, sent.exported(core.id)};
    core.launch.coresOf(core, CoreKind::Cube).front()->extension<Mailbox>().requests.push_back(&request);
    core.schedule(
        Pipe::S, [] {},
        {[&] { return request.done; }, [] { return "the cube core, which must have called REGIST_MATMUL_OBJ"; }});
    if (waits) {
        orderAfter(core, request.knowledge);
    }
    core.extension<Client>().afterLastJob = std::move(request.knowledge);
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
        core.stop("deadlock", "WaitIterateAll would wait for ever",
                  "it needs an IterateAll<false> before it, with waitIterateAll set to true");
    }
    orderAfter(core, flags.front().knowledge);
    flags.pop_front();
}

void serveVectorCores() {
    Core& core = Core::current();
    auto& requests = core.extension<Mailbox>().requests;
    const std::vector<Core*> clients = core.launch.coresOf(core, CoreKind::Vector);
    const auto hasReturned = [](const Core* client) { return client->state != Core::State::Running; };
    while (true) {
        core.schedule(Pipe::S, [] {},
                      {[&] { return !requests.empty() || std::all_of(clients.begin(), clients.end(), hasReturned); },
                       [] { return "a Matmul call of its vector cores"; }});
        if (requests.empty()) {
            return;
        }
        Request& request = *requests.front();
        requests.pop_front();
        orderAfter(core, request.knowledge);
        request.job(request.argument);
        barrier(Pipe::All);
        request.knowledge = core.pipe(Pipe::S).clock.exported(core.id);
        request.done = true;
    }
}

} // namespace catemu
