// One call of a high-level function. It states its operands, its scratch space and its cost, and then its formula.
// This class does the rest: the checks that all their pages share, and the way from bytes to numbers and back.
#pragma once

#include "catemu/scratch.h"
#include "highlevel/number.h"
#include "machine/core.h"

namespace catemu::library {

// Otherwise each step of a function is an instruction of its own, whose result goes through UB.
inline bool worksInRegisters() { return chipHas(Feature::Registers); }

// In elements.
struct Grid {
    int64_t rows, columns, stride = columns;
};
inline Grid line(int64_t count) { return {1, count}; }

// Whether a result may start where a source does. Any other overlap is always an error.
enum class InPlace {
    Allowed,
    Forbidden, // by its page. Production kernels do it all the same, so it is a warning.
    Breaks,    // it reads the source again after writing the result
};

// For each register's worth of elements. These are guesses, from the steps that the pages list.
struct Cost {
    int passes, slowPasses = 0;
};

// The same elements as unsigned integers, for a function that only moves them.
Array asBits(const Array& array);
inline int64_t widthOf(const Array& array) { return catemu::widthOf(array.type); }

class Call {
public:
    explicit Call(const char* name, Pipe pipe = Pipe::V) : instruction(name, pipe) {}

    // Nothing else may be called where this is false: a cube core skips the whole library.
    static bool runsHere() { return Core::current().kind == CoreKind::Vector; }

    void require(bool condition, const char* rule) const { instruction.require(condition, rule); }
    void requireWholeBlocks(const char* what, int64_t count, int64_t width) const;

    // Each gives no matrix for an absent array. An element of a result that the formula leaves out is undefined.
    Matrix read(const Array& array, const char* role, const Grid& grid, int64_t alignment = blockBytes);
    Matrix write(const Array& array, const char* role, const Grid& grid, int64_t alignment = blockBytes);
    // For a source that the function may work in.
    void spoil(const Array& array, const Grid& grid);

    // After the operands. Less than `fatalBelow` bytes is an error, and less than the least a warning.
    void useScratch(const Temporary& temporary, const Scratch& size, int64_t fatalBelow);
    // In registers a function needs its buffer only for some shapes, so there nothing is fatal.
    void useScratch(const Temporary& temporary, const Scratch& size) {
        useScratch(temporary, size, worksInRegisters() ? 0 : size.least);
    }

    void run(InPlace inPlace, const Cost& cost, std::function<void()> formula);

private:
    struct Bound {
        Array array;
        Place place;
        Grid grid;
        Box bytes; // in UB
        Matrix numbers;
    };

    Bound bind(const Array& array, const char* role, const Grid& grid, int64_t alignment, Use use);
    void checkOverlaps(InPlace inPlace) const;
    void showStep(const Bound& operand, Use use) const;
    static void load(const Bound& source);
    static void store(const Bound& result);

    Instruction instruction;
    std::vector<Bound> sources, results;
    std::vector<Box> spoilt;
};

} // namespace catemu::library
