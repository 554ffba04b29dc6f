// The high-level functions that make elements.
#pragma once

#include "ascendc/copy.h"
#include "ascendc/pipe.h"
#include "ascendc/vector.h"
#include "catemu/scratch.h"
#include "highlevel/operands.h"

namespace AscendC {

template <class T>
void Arange(const LocalTensor<T>& dst, T firstValue, T diffValue, int32_t count) {
    using namespace catemu::library;
    CATEMU_ACCEPTS(Arange, basic, basic | i64);
    progression(array(dst), array(firstValue), array(diffValue), count);
}
template <class T>
void ArithProgression(const LocalTensor<T>& dst, T firstValue, T diffValue, int32_t count) {
    Arange(dst, firstValue, diffValue, count);
}

constexpr uint16_t PHILOX_KEY_SIZE = 2, PHILOX_COUNTER_SIZE = 4;
using PhiloxKey = uint32_t[PHILOX_KEY_SIZE];
using PhiloxCounter = uint32_t[PHILOX_COUNTER_SIZE];
struct PhiloxRandomParams {
    uint32_t stride, row, column;
};

template <uint16_t Rounds = 7, class T>
void PhiloxRandom(const LocalTensor<T>& dst, const PhiloxKey& key, const PhiloxCounter& counter,
                  const PhiloxRandomParams& p) {
    CATEMU_ACCEPTS(PhiloxRandom, none, b32 | f32);
    static_assert(Rounds == 7 || Rounds == 10, "PhiloxRandom has 7 rounds or 10");
    catemu::library::philox(catemu::library::array(dst), key, counter, Rounds, p.row, p.column, p.stride);
}
template <uint16_t Rounds = 7, class T>
void PhiloxRandom(const LocalTensor<T>& dst, const PhiloxKey& key, const PhiloxCounter& counter, uint16_t count) {
    PhiloxRandom<Rounds>(dst, key, counter, PhiloxRandomParams{count, 1, count});
}

// It fills the stack buffer, and copies that out. Nothing waits for the copies but later ones.
template <class T>
void Fill(GlobalTensor<T>& dst, uint64_t size, T value) {
    using namespace catemu::library;
    CATEMU_ACCEPTS(Fill, b16 | b32 | real | bf16, all);
    if (catemu::onCubeCore() || size == 0) {
        return;
    }
    LocalTensor<T> pattern;
    PopStackBuffer<T, TPosition::LCM>(pattern);
    const uint64_t room = Std::min(uint64_t{pattern.GetLength()}, uint64_t{255 * repeatBytes}) / sizeof(T);
    const uint64_t piece = Std::min(room, uint64_t(inBlocks(size, sizeof(T))));
    if (piece == 0) {
        catemu::brokenRule("Fill works in the stack buffer, and TPipe has left none: call it before InitBuffer");
    }
    // Its page lets calls with one value follow each other with no flag, so those bytes must not count as written.
    if (const uint64_t held = bytesThatHold(pattern.address, piece * sizeof(T), array(value)) / sizeof(T);
        held < piece) {
        Duplicate(pattern[held], value, piece - held);
    }
    const int event = catemu::reserveEvent(catemu::Pipe::V, catemu::Pipe::MTE3, false);
    SetFlag<HardEvent::V_MTE3>(event);
    WaitFlag<HardEvent::V_MTE3>(event);
    for (uint64_t done = 0; done < size; done += piece) {
        DataCopyPad(dst[done], pattern, DataCopyExtParams(1, Std::min(piece, size - done) * sizeof(T), 0, 0, 0));
    }
    PipeBarrier<PIPE_MTE3>();
}
template <class T>
void InitGlobalMemory(GlobalTensor<T>& dst, uint64_t size, T value) {
    Fill(dst, size, value);
}

} // namespace AscendC
