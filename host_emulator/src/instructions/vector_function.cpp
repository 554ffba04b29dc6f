#include "instructions/vector_function.h"

#include <cstring>

#include "instructions/raw_targets.h"

namespace catemu {

namespace {

struct Nesting : Extension {
    int depth = 0;
};

// This and open() are never inlined, because a fiber may move to another thread between two vector functions.
__attribute__((noipa)) VectorFunction& onThisThread() {
    thread_local VectorFunction function;
    return function;
}

int64_t blocksUpTo(int64_t end) { return settings.check ? ceilDiv(end, VectorFunction::blockBytes) : 0; }

uint64_t bytesIn(int64_t block, int64_t offset, int64_t bytes) {
    const int64_t first = offset - block * VectorFunction::blockBytes;
    return lowBits(std::min<int64_t>(first + bytes, VectorFunction::blockBytes)) &
           ~lowBits(std::max<int64_t>(first, 0));
}

} // namespace

void beginVectorFunction() {
    Core& core = Core::current();
    if (core.extension<Nesting>().depth++ == 0) {
        core.drain(Pipe::V);
        onThisThread().open(core);
    }
}

void endVectorFunction() {
    if (--Core::current().extension<Nesting>().depth == 0) {
        onThisThread().close();
    }
}

void orderRegisterStores() { VectorFunction::current().orderStores(); }

void VectorFunction::refuseOutside() {
    Core::current().stop("parameter", "a register instruction is outside any __simd_vf__ function or __VEC_SCOPE__");
}

Core& VectorFunction::leave() {
    running = nullptr;
    return *core;
}

__attribute__((noipa)) void VectorFunction::open(Core& on) {
    ub = on.executes(CoreKind::Vector, "a vector function") ? &on.memory(Space::UB) : nullptr;
    core = &on;
    running = this;
    modes = &vectorModes();
    reads.clear();
    writes.clear();
    recent = {};
    loadCount = usedWhole = 0;
    moved = work = passes = slowPasses = 0;
    orderStores();
    if (ub) {
        stores.resize(ub->size / blockBytes);
        buffersByBase.fill({nullptr, buffer = {0, ub->size}});
    }
}

void VectorFunction::close() {
    Core& on = leave();
    if (!ub) {
        return;
    }
    for (uint64_t load = loadCount - std::min<uint64_t>(loadCount, recent.size()); load < loadCount; ++load) {
        retire(load % recent.size());
    }
    Instruction instruction("vector function", Pipe::V);
    instruction.work = work;
    instruction.passes = passes;
    instruction.slowPasses = slowPasses;
    const Place everything{ub, 0, 0, ub->size, "pointer"};
    instruction.access(everything, reads.take(), Use::Read);
    instruction.access(everything, writes.take(), Use::Write);
    for (const Access& access : instruction.accesses) {
        moved -= access.box.bytes * access.box.rows;
    }
    instruction.movedAgain = moved;
    on.counters.ubBytes += moved;
    on.issue(instruction, [] {});
}

void VectorFunction::refuseAddress(const char* name, int64_t offset, int64_t bytes, int64_t alignment) {
    if (offset < -ub->size || offset > 2 * ub->size) {
        leave().stop("out_of_bounds", format("%s is given a pointer that is not into UB", name));
    }
    if (offset < 0 || offset + bytes > ub->size) {
        leave().stop("out_of_bounds",
                     format("%s touches %s, which has %ld", name, ub->describe({offset, bytes}).c_str(), ub->size));
    }
    leave().stop("misaligned",
                 format("%s starts at byte %ld of UB, which is not a multiple of %ld", name, offset, alignment));
}

int64_t VectorFunction::searchStores(int64_t offset, int64_t bytes, const Register& to) const {
    for (int64_t block = offset / blockBytes, end = blocksUpTo(offset + bytes); block < end; ++block) {
        const Store& store = stores[block];
        const uint64_t shared = store.bytes & bytesIn(block, offset, bytes);
        if (unordered.has(block) && store.source != idOf(to) && shared) {
            return block * blockBytes + __builtin_ctzll(shared) - offset;
        }
    }
    return bytes;
}

void VectorFunction::reportUnordered(const Load& load, const Stack* site) {
    report({"race",
            format("LoadAlign on %s reads %s, which this vector function stored from another register, and "
                   "nothing orders them",
                   core->name().c_str(), ub->describe({load.offset, load.used}).c_str()),
            {{site ? *site : core->stackHere(), ""}},
            "add LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>() between them",
            Severity::Error,
            core->id});
}

void VectorFunction::use(uint64_t loads, const Predicate& mask, int laneWidth) {
    int64_t end = 0;
    for (int word = 0; word < registerBytes / 64; ++word) {
        if (const uint64_t active = mask.on.words[word] | mask.undefined.words[word]) {
            end = roundUp(64 * word + 64 - __builtin_clzll(active), std::max(laneWidth, 4));
        }
    }
    for (; loads; loads &= loads - 1) {
        Load& load = recent[__builtin_ctzll(loads)];
        load.used = std::max(load.used, ceilDiv(end * load.bytes, registerBytes));
    }
}

void VectorFunction::accessScalar(Use use, void* value, uint8_t* pointer, int64_t bytes, int64_t alignment) {
    if (!ub) {
        return;
    }
    const Box box{locate("a raw pointer", pointer, bytes, alignment), bytes};
    (use == Use::Read ? reads : writes).add(box.offset, bytes);
    moved += bytes;
    if (use == Use::Write) {
        std::memcpy(pointer, value, bytes);
        return ub->define(box);
    }
    std::memcpy(value, pointer, bytes);
    core->values.noteData(value, bytes);
    if (ub->anyUndefined(box)) {
        report(
            {"uninitialized",
             format("a raw load on %s reads %s, which are undefined", core->name().c_str(), ub->describe(box).c_str()),
             {{core->stackHere(), ""}},
             "",
             Severity::Error,
             core->id});
    }
}

void catemu_note_base(const uint8_t* base) {
    if (VectorFunction* function = VectorFunction::ifRunning(); function && function->ub) {
        function->addressFrom(base);
    }
}

void VectorFunction::addressFrom(const uint8_t* base) {
    auto& [known, around] = buffersByBase[uintptr_t(base) * 0x9e3779b97f4a7c15 >> 60];
    if (base != std::exchange(known, base)) {
        around = bufferAround(*core, base - ub->data);
    }
    buffer = around;
}

void VectorFunction::noteOverrun(const Stack* site) {
    noteUndefinedSource(site ? *site : core->stackHere(),
                        "this load runs past its buffer, and the lanes from beyond are undefined");
}

void VectorFunction::reportOverrun(int64_t offset, int64_t bytes) {
    report({"out_of_bounds",
            format("a register store writes %s, but its pointer's buffer is bytes [%ld, %ld), on %s",
                   ub->describe({offset, bytes}).c_str(), buffer.offset, buffer.end(), core->name().c_str()),
            {{core->stackHere(), ""}},
            "",
            Severity::Error,
            core->id});
}

void VectorFunction::noteRaggedStore(int64_t offset, int64_t bytes, const Register& from) {
    for (int64_t block = offset / blockBytes, end = blocksUpTo(offset + bytes); block < end; ++block) {
        const uint32_t earlier = unordered.has(block) ? stores[block].bytes : 0;
        stores[block] = {idOf(from), earlier | uint32_t(bytesIn(block, offset, bytes))};
    }
    unordered.add(offset, bytes);
}

} // namespace catemu
