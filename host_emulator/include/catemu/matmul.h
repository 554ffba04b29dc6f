// The runtime's entry points for the Matmul API. Its classes only fill an Object, and src/matmul does the work.
#pragma once

#include "catemu/cube.h"
#include "kernel_tiling/kernel_tiling.h"

namespace catemu::matmul {

// These two have the values of CubeFormat and LayoutMode.
enum class Format : uint8_t { ND, NZ, ZN, ZZ, NN, Aligned, Scalar, Vector, ColumnMajor };
enum class Batching : uint8_t { None, BSNGD, SBNGD, BNGS1S2, Normal };
enum class Policy : uint8_t { Plain, Upper, Lower, Buffer33, Scaled, SplitM, SplitN };
enum class Role : uint8_t {
    None,      // before Init
    Direct,    // a cube core works for itself
    Client,    // a vector core has its cube core work for it
    DualMaster // both run the kernel, and meet at each IterateAll
};

// What a MatmulType says, and the tensor that was last given for it.
struct Operand {
    Space space = Space::None;
    Format format = Format::ND;
    Type type = Type::Other;
    Narrow narrow = Narrow::None;
    int bits = 8;
    bool mayTranspose = false;
    Batching batching = Batching::None;

    Address address;
    Space givenIn = Space::None; // a tensor from UB has moved to the workspace
    bool transposed = false, isScalar = false;
    uint32_t scalar = 0;
};

struct Object;
using CopyIn = void (*)(const Object&, const Address& to, const Address& from, int row, int column, int height,
                        int width);
struct BlockOut {
    Address to, from;
    int m, n, blockRow, blockColumn;
    uint32_t toStride;
    Address scales;
};
using CopyOut = void (*)(const Object&, const BlockOut&);

// What a MatmulConfig and the other template arguments change, besides speed.
struct Options {
    Policy policy = Policy::Plain;
    int order = -1; // as the tiling's iterateOrder, or -1 to leave it to that
    bool isMdl = false, staggersK = false, loopsLongRows = false, biasPerBatch = true, partialOutput = false;
    bool splitsChannels = false, relu = false, sharesBoth = false, mayScale = false;
    CopyIn copyA = nullptr, copyB = nullptr;
    CopyOut copyOut = nullptr;
};

struct Object {
    Options options;
    Operand a, b, c, bias, aScales, bScales, indices, quantScales;
    AscendC::tiling::TCubeTiling tiling;
    Role role = Role::None;
    int index = 0, subBlock = 0;
    int64_t resultPitch = 0; // or 0 for N
    Scaling scaling = Scaling::None;
    uint64_t scale = 0, userInfo = 0, userData = 0;
    bool hf32 = false, hf32TiesAway = false;
    Address workspace;
    int64_t iterated = 0, fetched = 0; // base blocks, or for IterateNBatch its loops
    bool isCached = false;             // an asynchronous call has put them all in `workspace`
};

struct Output {
    Address to;
    uint8_t atomic = 0; // or 1 to add, 2 for the maximum and 3 for the minimum
    bool sequential = false, waits = true, setsFlag = false;
};

struct Batches {
    int64_t a, b, aStride = 0, bStride = 0, loops = 1;
    bool adds = false;
};

// For REGIST_MATMUL_OBJ: the role of this core's objects, and then on a cube core with clients, the work for them.
CATEMU_API Role chooseRole(bool cubeOnly, bool dualMaster, bool hasChannel, uint8_t* workspace);
CATEMU_API void serveVectorCores();

CATEMU_API void initialise(Object& object);
CATEMU_API void setOperand(Object& object, Operand& operand, const Address& tensor, int64_t bytes, bool transposed);
CATEMU_API void setBias(Object& object, const Address& tensor, int64_t bytes);
// Moves on to the next base block, and says whether there was one. `sums` is the caller's own part of L0C, if any.
CATEMU_API bool iterate(Object& object, bool adds, bool waits, const Address& sums);
CATEMU_API void fetchBlock(Object& object, const Output& output, const Address& alsoTo);
CATEMU_API void iterateAll(Object& object, const Output& output, bool isFake); // a fake one only keeps calls in pairs
CATEMU_API void iterateBatches(Object& object, const Output& output, const Batches& batches);
// The next block, or with `batches` the next so many matrices, that an asynchronous call has put in the workspace.
CATEMU_API Address takeCached(Object& object, int64_t batches, const Address& copyTo);
CATEMU_API void waitForFlag(const Object& object);

} // namespace catemu::matmul
