#include "instructions/shuffle.h"

#include <cstring>

#include "instructions/transfer.h"

namespace catemu {

namespace {

Place shifted(Place place, int64_t bytes) {
    place.offset += bytes;
    return place;
}

} // namespace

int Shuffle::source(const Address& address, int64_t alignment, Space space) {
    tensors.push_back({instruction.locate(address, "source", alignment, space), Use::Read, {}});
    return tensors.size() - 1;
}

int Shuffle::destination(const Address& address, int64_t alignment, Space space) {
    const Place place = instruction.locate(address, "destination", alignment, space);
    tensors.push_back({place, StoreMode::of(Core::current(), place).use(), {}});
    return tensors.size() - 1;
}

void Shuffle::move(int to, int64_t toOffset, int from, int64_t fromOffset, int64_t bytes) {
    tensors[to].footprint.add(toOffset, bytes);
    tensors[from].footprint.add(fromOffset, bytes);
    const Move next{shifted(tensors[to].place, toOffset), shifted(tensors[from].place, fromOffset), bytes, 0};
    Move* last = moves.empty() ? nullptr : &moves.back();
    if (last && last->from.memory == next.from.memory && last->to.offset + last->bytes == next.to.offset &&
        last->from.offset + last->bytes == next.from.offset) {
        last->bytes += bytes;
    } else {
        moves.push_back(next);
    }
}

void Shuffle::fill(int to, int64_t offset, uint64_t bits, int64_t bytes) {
    tensors[to].footprint.add(offset, bytes);
    moves.push_back({shifted(tensors[to].place, offset), {}, bytes, bits});
}

uint64_t Shuffle::steer(int from, int64_t offset, int bytes) {
    Core& core = Core::current();
    const Place& place = tensors[from].place;
    Instruction(instruction.name, instruction.pipe).access(place, {offset, bytes}, Use::Read);
    tensors[from].footprint.add(offset, bytes);
    core.drain(Pipe::V);
    if (const Box box{place.offset + offset, bytes}; place.memory->anyUndefined(box)) {
        core.stop("uninitialized", format("what %s moves depends on %s, which are undefined", instruction.name,
                                          place.memory->describe(box).c_str()));
    }
    uint64_t value = 0;
    // Where data is skipped, no instruction has computed the table, and its bytes are leftovers.
    std::memcpy(&value, place.at(offset), settings.skipsData ? 0 : bytes);
    return value;
}

void Shuffle::issue(bool mayOverlap) {
    Core& core = Core::current();
    for (Tensor& tensor : tensors) {
        instruction.access(tensor.place, tensor.footprint, tensor.use);
    }
    for (const Access& written : instruction.accesses) {
        for (size_t index = 0; !mayOverlap && written.use != Use::Read && index < instruction.accesses.size();
             ++index) {
            const Access& read = instruction.accesses[index];
            instruction.require(read.use != Use::Read || read.memory != written.memory ||
                                    !written.box.firstOverlap(read.box),
                                "the source and the destination must not overlap");
        }
    }
    if (moves.empty()) {
        return;
    }
    int64_t total = 0;
    for (const Move& move : moves) {
        total += move.bytes;
    }
    const StoreMode mode = StoreMode::of(core, moves.front().to);
    core.issue(instruction, [moves = std::move(moves), total, mode] {
        Memory staging(Space::UB, total);
        Place at{&staging};
        for (const Move& move : moves) {
            if (move.from.memory) {
                transfer(at, {0, move.bytes}, move.from, {0, move.bytes});
            } else {
                std::memcpy(at.at(0), &move.bits, move.bytes);
                staging.define({at.offset, move.bytes});
            }
            at.offset += move.bytes;
        }
        at.offset = 0;
        for (const Move& move : moves) {
            transfer(move.to, {0, move.bytes}, at, {0, move.bytes}, mode);
            at.offset += move.bytes;
        }
    });
}

} // namespace catemu
