// The runtime's entry points. A primitive's header checks types, fills one of these descriptors and calls here.
#pragma once

#include "catemu/types.h"

namespace catemu {

// Launches

struct KernelType {
    int cubes;   // per block
    int vectors; // per block; both 0 where the source leaves the type to the compiler
};
using KernelBody = void (*)(const void* arguments);
using Main = int (*)(int argc, char** argv);
using Entry = int (*)(const Argument* arguments);

CATEMU_API bool registerKernel(int site, const char* instance, CoreKind kind, KernelBody body);
CATEMU_API bool registerProgram(Main main, Entry entry);
CATEMU_API bool noteCubeCode();
CATEMU_API void launch(int site, const char* instance, KernelType type, int64_t blocks, const void* arguments);

struct CoreInfo {
    int64_t blockIndex, blockCount, subBlockIndex, subBlockCount;
};
CATEMU_API CoreInfo coreInfo();
CATEMU_API bool onCubeCore();

struct ChipInfo {
    const char* soc;
    int architecture;
    int cubeCores;
    int64_t capacity[static_cast<int>(Space::GM)];
};
CATEMU_API const ChipInfo& chipInfo();

// Modes that later instructions of the calling core pick up when they are issued.
enum class Atomic : uint8_t { None, Add, Max, Min };
struct Modes {
    Atomic atomic = Atomic::None;
    Type atomicType = Type::Other;
    bool countMask = false;
    uint64_t mask[2] = {~uint64_t{0}, ~uint64_t{0}}; // low, high
    uint64_t padValue = 0;
    void* pipe = nullptr;
    bool hasSyncAddress = false;
};
CATEMU_API Modes& modes();

// Synchronisation

CATEMU_API void setFlag(Pipe from, Pipe to, int64_t id);
CATEMU_API void waitFlag(Pipe from, Pipe to, int64_t id);
CATEMU_API void barrier(Pipe pipe);
CATEMU_API void lockMutex(Pipe pipe, int64_t id);
CATEMU_API void unlockMutex(Pipe pipe, int64_t id);
CATEMU_API void setCrossCoreFlag(int mode, Pipe pipe, int64_t id);
CATEMU_API void waitCrossCoreFlag(int mode, Pipe pipe, int64_t id);
CATEMU_API void syncAll(bool vectorsOnly);

// TPipe, its buffers and its queues

CATEMU_API void openPipe();
CATEMU_API void closePipe(bool drain);
CATEMU_API Address reserveBuffer(Space space, int64_t bytes);
CATEMU_API int reserveEvent(Pipe from, Pipe to, bool keep);
CATEMU_API void releaseEvent(Pipe from, Pipe to, int id);
CATEMU_API int createQueue(Space space, Pipe producer, Pipe consumer, int depth, int64_t buffers, int64_t bytes);
CATEMU_API Address allocateTensor(int queue);
CATEMU_API void enqueueTensor(int queue, const Address& tensor);
CATEMU_API Address dequeueTensor(int queue);
CATEMU_API void freeTensor(int queue, const Address& tensor);
struct QueueState {
    int queued, idle;
};
CATEMU_API QueueState queueState(int queue);

// Scalar access

CATEMU_API uint8_t* hostPointer(const Address& address);
CATEMU_API void readScalar(const Address& address, void* value, int bytes);
CATEMU_API void writeScalar(const Address& address, const void* value, int bytes);
CATEMU_API void cleanDataCache(const Address& address, bool everything);

// Copies

struct BlockCopy { // lengths and gaps in 32-byte blocks
    Address to, from;
    Type toType, fromType;
    int elementBytes;
    Parameter count, length, fromGap, toGap;
    int subBlock = 0; // whose UB, for a copy from L1
};
CATEMU_API void copyBlocks(const BlockCopy& copy);
CATEMU_API void copyElements(const Address& to, const Address& from, Type type, int elementBytes, int64_t count);

struct PaddedCopy { // the length in bytes; gaps in bytes in GM and in 32-byte blocks on chip
    Address to, from;
    int elementBytes;
    Parameter count, length, fromGap, toGap;
    bool hasPadValue;
    int leftPad, rightPad;
    uint64_t padValue;
};
CATEMU_API void copyPadded(const PaddedCopy& copy);

// The vector unit

enum class Op : uint8_t {
    Copy,
    Abs,
    Neg,
    Relu,
    Exp,
    Ln,
    Sqrt,
    Rsqrt,
    Reciprocal,
    Silu,
    Not,
    Add,
    Sub,
    Mul,
    Div,
    Max,
    Min,
    Prelu,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
};
enum class Rounding : uint8_t { None, Nearest, Floor, Ceil, Away, Truncate, Odd };
enum class Comparison : uint8_t { LT, GT, EQ, LE, GE, NE };

// A tensor with its strides in 32-byte blocks, or a scalar's bits.
struct Operand {
    Address address;
    Type type = Type::Other;
    int64_t blockStride = 1, repeatStride = 8;
    bool isScalar = false;
    uint64_t scalar = 0;
};

// The first `count` elements; or, when `repeats` is not negative, that many repeats under the core's mask.
struct Extent {
    int64_t count;
    int64_t repeats;
};

CATEMU_API void elementwise(const char* name, Op op, const Extent& extent, const Operand& to, const Operand& a,
                            const Operand& b);
CATEMU_API void cast(Rounding rounding, const Extent& extent, const Operand& to, const Operand& from);
CATEMU_API void compare(Comparison comparison, const Extent& extent, const Address& bits, const Operand& a,
                        const Operand& b);
CATEMU_API void select(const Extent& extent, const Operand& to, const Address& bits, bool reuseBits, const Operand& a,
                       const Operand& b);
CATEMU_API void broadcastBlocks(int64_t repeats, const Operand& to, const Operand& from);
// One result for each block or each repeat; `to.repeatStride` counts the results of one repeat.
CATEMU_API void reduce(const char* name, Op op, bool perBlock, const Extent& extent, const Operand& to,
                       const Operand& from);

} // namespace catemu
