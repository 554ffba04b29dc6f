// What every form of LoadData comes down to: a list of fractals to copy, or of squares to transpose.
#pragma once

#include "catemu/cube.h"
#include "instructions/transfer.h"

namespace catemu {

constexpr int64_t fractal = 512;

// A fractal is 16 rows of 32 bytes. A square of 16-bit elements is one fractal; of 32-bit elements, two side by side;
// of narrower ones, two or four stacked.
class Load {
public:
    struct Move {
        int64_t to, from;
    };

    Load(const char* name, const Address& toAddress, const Address& fromAddress, int elementBits, bool transposes);

    void declare(const Place& place, int64_t Move::* side, int64_t step, Use use);
    // Declares the accesses of `moves`, and runs them in the pipe's turn.
    void issue();
    // The same where those accesses are known to be these boxes.
    void issue(const Box& written, const Box& read);
    void run(bool withMarks) const;

    Instruction instruction;
    Place to, from;
    const int bits, down, across; // the fractals of a move
    const bool transposes;
    int64_t toStep = fractal, fromStep = fractal; // from one fractal of a square to the next
    SmallVector<Move, 16> moves;

private:
    void issueDeclared();
};

// The small buffers beside L0A and L0B. An address in one is a fixed fraction of its matrix's address.
struct SideBuffers : Extension {
    static constexpr int scaleRatio = 16, indexRatio = 4;

    Place scalesOf(const Place& matrix) {
        return beside(matrix, matrix.space() == Space::L0A ? leftScales : rightScales, scaleRatio);
    }
    Place indicesOf(const Place& matrix) { return beside(matrix, indices, indexRatio); }

private:
    static Place beside(const Place& matrix, Memory& memory, int ratio) {
        return {&memory, matrix.offset / ratio, 0, memory.size, matrix.role};
    }
    static Memory buffer(Space space, int ratio, const char* name) { return {space, capacityOf(space) / ratio, name}; }

    Memory leftScales = buffer(Space::L0A, scaleRatio, "L0A's scales");
    Memory rightScales = buffer(Space::L0B, scaleRatio, "L0B's scales");
    Memory indices = buffer(Space::L0B, indexRatio, "L0B's sparse indices");
};

} // namespace catemu
