// TPipe and its queues. A queue is made of ordinary flags, so the checker needs to know nothing of it.
#include "machine/core.h"

namespace catemu {

namespace {

using State = Buffers::Slot::State;

constexpr int buffersPerKernel = 64;
constexpr int eventsHeldByTheCube = 3; // TPipe keeps M_MTE1 0 to 2 set for the Matmul API

Buffers::Queue& findQueue(Core& core, int index, const char* call) {
    if (index < 0 || size_t(index) >= core.buffers.queues.size()) {
        core.stop("lifetime", format("%s is called on a queue that has no buffers", call), "call InitBuffer first");
    }
    return core.buffers.queues[index];
}

Buffers::Slot& heldSlot(Core& core, int queue, const Address& tensor, const char* call) {
    core.buffers.requireLive(tensor, call);
    if (tensor.slot < 0 || core.buffers.slots[tensor.slot].queue != queue) {
        core.stop("lifetime", format("%s is given a tensor that is not from this queue", call));
    }
    return core.buffers.slots[tensor.slot];
}

void raise(Buffers::Slot& slot, Pipe from, Pipe to) {
    slot.event = reserveEvent(from, to, true);
    slot.from = from;
    slot.to = to;
    setFlag(from, to, slot.event);
}

void consume(Buffers::Slot& slot) {
    if (slot.event >= 0) {
        waitFlag(slot.from, slot.to, slot.event);
        releaseEvent(slot.from, slot.to, slot.event);
        slot.event = -1;
    }
}

template <class Condition>
void settle(Condition applies) {
    for (Buffers::Slot& slot : Core::current().buffers.slots) {
        if (slot.state == State::Idle && applies(slot)) {
            consume(slot);
        }
    }
}

} // namespace

void Buffers::requireLive(const Address& address, const char* user) const {
    if (address.slot >= 0 && slots[address.slot].address.generation != address.generation) {
        Core::current().stop("lifetime", format("%s uses a tensor after FreeTensor", user), "",
                             {{slots[address.slot].freedAt, "freed here"}});
    }
}

void openPipe() {
    Core& core = Core::current();
    if (core.buffers.open) {
        core.stop("lifetime", "a second TPipe is made while one is in use", "call Destroy on the first");
    }
    core.buffers.open = core.modes.hasOwnMask = true;
    for (auto& [space, reservations] : core.buffers.reservations) {
        reservations.resize(core.buffers.lasting[space]);
    }
    core.buffers.topOfL1 = 0;
    for (int count = 0; count < eventsHeldByTheCube && core.kind == CoreKind::Cube; ++count) {
        setFlag(Pipe::M, Pipe::MTE1, reserveEvent(Pipe::M, Pipe::MTE1, true));
    }
}

void closePipe(bool drain) {
    Core& core = Core::current();
    Buffers& buffers = core.buffers;
    settle([](const Buffers::Slot&) { return true; });
    for (int id = 0; id < eventsHeldByTheCube && core.kind == CoreKind::Cube && buffers.open; ++id) {
        waitFlag(Pipe::M, Pipe::MTE1, id);
    }
    buffers.eventsInUse.clear();
    buffers.open = false;
    if (drain) {
        barrier(Pipe::All);
    }
}

void settleQueue(int queue) {
    settle([=](const Buffers::Slot& slot) { return slot.queue == queue; });
}

void settlePool(const Address& pool) {
    settle([&](const Buffers::Slot& slot) {
        return slot.address.space == pool.space && slot.address.begin >= pool.begin && slot.address.end <= pool.end;
    });
}

int createQueue(Pipe producer, Pipe consumer, int depth) {
    auto& queues = Core::current().buffers.queues;
    queues.push_back({producer, consumer, depth, {}, 0, {}});
    return queues.size() - 1;
}

void addQueueBuffers(int index, const Address& memory, int64_t count) {
    Core& core = Core::current();
    Buffers::Queue& queue = findQueue(core, index, "InitBufHandle");
    Instruction("InitBuffer", Pipe::S).ranged("the number of buffers", exactly(count), 1, buffersPerKernel);
    const int64_t size = (memory.end - memory.begin) / count;
    for (int64_t at = memory.begin; count--; at += size) {
        queue.slots.push_back(core.buffers.slots.size());
        core.buffers.slots.push_back({{memory.space, queue.slots.back(), 0, nullptr, at, at, at + size}, index});
    }
}

Address allocateTensor(int index) {
    Core& core = Core::current();
    Buffers::Queue& queue = findQueue(core, index, "AllocTensor");
    for (size_t tries = 0; tries < queue.slots.size(); ++tries) {
        Buffers::Slot& slot = core.buffers.slots[queue.slots[queue.nextSlot++ % queue.slots.size()]];
        if (slot.state == State::Idle) {
            slot.state = State::Held;
            consume(slot);
            return slot.address;
        }
    }
    core.stop("deadlock",
              format("AllocTensor waits for one of its queue's %zu buffers, and all are in use", queue.slots.size()),
              "call FreeTensor first, or give the queue more buffers");
}

void enqueueTensor(int index, const Address& tensor, Pipe from, Pipe to) {
    Core& core = Core::current();
    Buffers::Queue& queue = findQueue(core, index, "EnQue");
    Buffers::Slot& slot = heldSlot(core, index, tensor, "EnQue");
    if (slot.state == State::Queued) {
        core.stop("lifetime", "EnQue is given a tensor that is queued already");
    }
    if (queue.depth > 0 && queue.queued.size() >= size_t(queue.depth)) {
        core.stop("capacity", format("EnQue overfills a queue of depth %d", queue.depth));
    }
    slot.state = State::Queued;
    queue.queued.push_back(tensor.slot);
    raise(slot, from == Pipe::All ? queue.producer : from, to == Pipe::All ? queue.consumer : to);
}

Address dequeueTensor(int index, const Address* wanted) {
    Core& core = Core::current();
    Buffers::Queue& queue = findQueue(core, index, "DeQue");
    const auto next = wanted ? std::find(queue.queued.begin(), queue.queued.end(), wanted->slot) : queue.queued.begin();
    if (next == queue.queued.end()) {
        core.stop("deadlock", wanted ? "DeQue waits for a tensor that is not queued" : "DeQue waits on an empty queue",
                  "each DeQue needs an EnQue before it");
    }
    Buffers::Slot& slot = core.buffers.slots[*next];
    queue.queued.erase(next);
    slot.state = State::Held;
    consume(slot);
    return slot.address;
}

void freeTensor(int index, const Address& tensor) {
    Core& core = Core::current();
    Buffers::Queue& queue = findQueue(core, index, "FreeTensor");
    Buffers::Slot& slot = heldSlot(core, index, tensor, "FreeTensor");
    if (slot.state == State::Queued) {
        core.stop("lifetime", "FreeTensor is given a tensor that is still queued", "call DeQue first");
    }
    slot.state = State::Idle;
    slot.freedAt = core.stackHere();
    ++slot.address.generation;
    raise(slot, queue.consumer, queue.producer);
}

QueueState queueState(int index) {
    Core& core = Core::current();
    const Buffers::Queue& queue = findQueue(core, index, "a query");
    const auto idle = [&](int slot) { return core.buffers.slots[slot].state == State::Idle; };
    return {int(queue.queued.size()), int(std::count_if(queue.slots.begin(), queue.slots.end(), idle))};
}

} // namespace catemu
