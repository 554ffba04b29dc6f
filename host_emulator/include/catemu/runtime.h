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

enum class AutoSync { Unstated, On, Off };

// What clang's passes make of a kernel; catgen/emulator/native/glue.py writes the same fields.
struct Kernel {
    const char* name;
    KernelBody bodies[2]; // by CoreKind; each takes the arguments in slots
    KernelType type;
    int scheduleMode;
    AutoSync autoSync = AutoSync::Unstated; // as its source was compiled
};
constexpr int slotBytes = 16;

extern "C" {
CATEMU_API void catemu_use_chip(int architecture);
CATEMU_API void catemu_configure(int64_t blocks, void* stream); // for the calling thread's next catemu_launch
CATEMU_API void catemu_launch(const Kernel* kernel, const void* slots);
CATEMU_API void catemu_set_system_workspace(uint8_t* const* parameter);
}

// These are cppyy's way to the same.
CATEMU_API bool registerKernel(int site, const char* instance, CoreKind kind, KernelBody body);
CATEMU_API bool registerProgram(Main main, Entry entry);
CATEMU_API bool noteCubeCode();
CATEMU_API void launch(int site, const char* instance, KernelType type, int64_t blocks, void* stream,
                       const void* arguments);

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
constexpr uint32_t systemWorkspaceBytes = 16 << 20;
CATEMU_API uint8_t* suppliedWorkspace(); // to an operator's kernel, in a unit test or a call from Python

// Modes that later instructions of the calling core pick up when they are issued.
enum class Atomic : uint8_t { None, Add, Max, Min };
struct CopyLoop {
    int64_t size = 1, fromStride = 0, toStride = 0;
};
struct Modes {
    Atomic atomic = Atomic::None;
    Type atomicType = Type::Other;
    bool countMask = false, hasOwnMask = false;
    uint64_t mask[2] = {~uint64_t{0}, ~uint64_t{0}}; // low, high
    bool hasPadValue = false;
    uint64_t padValue = 0;
    CopyLoop copyLoops[2][2]; // to GM and to UB, each with an inner and an outer loop
    void* pipe = nullptr;
    bool hasSyncAddress = false;
    uint8_t* systemWorkspace = nullptr;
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
CATEMU_API Address reserveTopOfL1(int64_t bytes); // for TSCM, where each vector core of a block has its own part
CATEMU_API int reserveEvent(Pipe from, Pipe to, bool keep);
CATEMU_API void releaseEvent(Pipe from, Pipe to, int id);
// Takes `bytes` from the front of what a pool or an allocator has left.
CATEMU_API Address takeBuffer(Address& remaining, int64_t bytes);
CATEMU_API int createQueue(Pipe producer, Pipe consumer, int depth);
CATEMU_API void addQueueBuffers(int queue, const Address& memory, int64_t count);
CATEMU_API Address allocateTensor(int queue);
// With Pipe::All, the queue's own pipes.
CATEMU_API void enqueueTensor(int queue, const Address& tensor, Pipe from = Pipe::All, Pipe to = Pipe::All);
CATEMU_API Address dequeueTensor(int queue, const Address* wanted = nullptr);
// Waits until the freed buffers of a queue, or those within a pool, are no longer in use.
CATEMU_API void settleQueue(int queue);
CATEMU_API void settlePool(const Address& pool);
CATEMU_API int reserveMutex();
CATEMU_API void releaseMutex(int id);
CATEMU_API void freeTensor(int queue, const Address& tensor);
struct QueueState {
    int queued, idle;
};
CATEMU_API QueueState queueState(int queue);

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
    bool compact = false; // no gaps or padding between the bursts in UB
};
CATEMU_API void copyPadded(const PaddedCopy& copy);

} // namespace catemu
