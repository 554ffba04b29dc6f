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

} // namespace

bool launchIsMixed() { return Core::current().launch.type.cubes && Core::current().launch.type.vectors; }

void runOnCube(void (*job)(void*), void* argument) {
    Core& core = Core::current();
    core.drain(Pipe::MTE3);
    Clock sent = core.pipe(Pipe::MTE3).drained(Pipe::MTE3);
    sent.join(core.pipe(Pipe::S).clock);
    Request request{job, argument, sent.exported(core.id)};
    core.launch.coresOf(core, CoreKind::Cube).front()->extension<Mailbox>().requests.push_back(&request);
    core.schedule(
        Pipe::S, [&] { core.pipe(Pipe::S).clock.join(Clock::imported(core.id, request.knowledge)); },
        {[&] { return request.done; }, [] { return "the cube core, which must have called REGIST_MATMUL_OBJ"; }});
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
        core.pipe(Pipe::S).clock.join(Clock::imported(core.id, request.knowledge));
        request.job(request.argument);
        barrier(Pipe::All);
        request.knowledge = core.pipe(Pipe::S).clock.exported(core.id);
        request.done = true;
    }
}

} // namespace catemu
