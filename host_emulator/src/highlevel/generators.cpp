// The functions that make elements: Arange and PhiloxRandom, and what Fill asks.
#include <cstring>

#include "highlevel/call.h"

namespace catemu::library {

namespace {

using Words = std::array<uint32_t, 4>;

// Philox 4x32, of Salmon and others, "Parallel random numbers: as easy as 1, 2, 3".
Words philoxWords(__uint128_t counter, uint32_t key0, uint32_t key1, int rounds) {
    Words words = __builtin_bit_cast(Words, counter);
    for (int round = 0; round < rounds; ++round, key0 += 0x9e3779b9, key1 += 0xbb67ae85) {
        const uint64_t first = uint64_t{0xd2511f53} * words[0], second = uint64_t{0xcd9e8d57} * words[2];
        words = {uint32_t(second >> 32) ^ words[1] ^ key0, uint32_t(second), uint32_t(first >> 32) ^ words[3] ^ key1,
                 uint32_t(first)};
    }
    return words;
}

void writeProgression(Pipe pipe, const Array& result, const Array& start, const Array& stride, int64_t count) {
    Call call("Arange", pipe);
    const Matrix first = call.read(start, "first value", line(1)), step = call.read(stride, "step", line(1));
    const Matrix to = call.write(result, "destination", line(count), pipe == Pipe::S ? widthOf(result) : blockBytes);
    call.run(InPlace::Allowed, {2}, [=] {
        for (int64_t index = 0; index < count; ++index) {
            to[index] = first[0] + step[0] * index;
        }
    });
}

} // namespace

void progression(const Array& to, const Array& first, const Array& step, int64_t count) {
    if (!Call::runsHere()) {
        return;
    }
    if (worksInRegisters()) {
        writeProgression(Pipe::V, to, first, step, count);
        return;
    }
    // The scalar unit writes the first block, and the vector unit makes whole blocks from that.
    const int64_t perBlock = blockBytes / widthOf(to);
    if (count <= perBlock) {
        handOver(Pipe::V, Pipe::S);
    }
    writeProgression(Pipe::S, to, first, step, std::min(count, perBlock));
    if (count > perBlock) {
        writeProgression(Pipe::V, to, first, step, roundUp(count, perBlock));
    }
}

void philox(const Array& result, const uint32_t* key, const uint32_t* counter, int rounds, int64_t rows,
            int64_t columns, int64_t stride) {
    if (!Call::runsHere()) {
        return;
    }
    Call call("PhiloxRandom");
    call.require(rows * columns > 0, "it makes one number at least");
    call.require(rows == 1 || (columns % 4 == 0 && stride % 4 == 0 && stride >= columns),
                 "column and stride are multiples of 4, and stride is at least column");
    const Matrix to = call.write(result, "destination", {rows, columns});
    __uint128_t first;
    std::memcpy(&first, counter, sizeof(first));
    call.run(InPlace::Allowed, {2 * rounds}, [=, key0 = key[0], key1 = key[1]] {
        for (int64_t row = 0; row < rows; ++row) {
            for (int64_t column = 0; column < columns; ++column) {
                const uint32_t word = philoxWords(first + (row * stride + column) / 4, key0, key1, rounds)[column % 4];
                to(row, column) = result.type == Type::F32 ? (word & 0x7fffff) * 0x1p-23L : Real(word);
            }
        }
    });
}

int64_t bytesThatHold(const Address& address, int64_t bytes, const Array& value) {
    Core& core = Core::current();
    core.drain(Pipe::V);
    Memory& ub = core.memory(Space::UB);
    ub.poisonUpTo(address.offset + bytes);
    int64_t held = 0;
    for (const int64_t width = widthOf(value); held < bytes; held += width) {
        const int64_t at = address.offset + held;
        if (ub.undefined.get(at, width) || std::memcmp(ub.data + at, &value.bits, width) != 0) {
            break;
        }
    }
    return held / blockBytes * blockBytes;
}

} // namespace catemu::library
