// The Matmul API's calls that take tensors, and that multiply them block by block, all at once or in batches.
#include "matmul/delivery.h"
#include "matmul/rules.h"

namespace catemu::matmul {

namespace {

// The two vector cores share one L0C, so a client's block is multiplied only as it is fetched.
struct Unfetched : Extension {
    std::map<const Object*, std::vector<Product>> products;
};

// With partial output, each step along K is a result of its own.
int64_t stepsOfBlock(const Object& object) {
    return object.options.partialOutput ? ceilDiv(object.tiling.singleCoreK, object.tiling.baseK) : 1;
}

int64_t pieceCount(const Object& object) { return blockCount(object) * stepsOfBlock(object); }

Piece pieceAt(const Object& object, int64_t index) {
    Product product = productOf(object);
    if (object.options.partialOutput) {
        product.kFirst = index % stepsOfBlock(object) * object.tiling.baseK;
        product.kEnd = std::min<int64_t>(product.kEnd, product.kFirst + object.tiling.baseK);
        product.bias = product.kFirst ? Address{} : product.bias;
    }
    return {blockAt(object, index / stepsOfBlock(object)), {product}};
}

Target placeOf(const Object& object, const Address& to, bool sequential, const Block& block) {
    const auto& tiling = object.tiling;
    const bool inGm = to.space == Space::GM;
    if (sequential || (to.space == Space::UB && splitOf(object))) {
        return placeAlone(object, to, block);
    }
    return placeIn(object, to, inGm ? tiling.M : tiling.singleCoreM,
                   object.resultPitch ? object.resultPitch
                   : inGm             ? tiling.N
                                      : tiling.singleCoreN,
                   block);
}

int64_t baseBytes(const Object& object) {
    return int64_t{object.tiling.baseM} * paddedColumns(object, object.tiling.baseN) * object.c.bits / 8;
}

// In `sequential` order each block follows the last, at the distance of a whole base block.
void deliverAll(const Object& object, const Output& output) {
    std::vector<Piece> pieces;
    for (int64_t index = 0; index < pieceCount(object); ++index) {
        Piece piece = pieceAt(object, index);
        piece.target = placeOf(object, advanced(output.to, output.sequential ? index * baseBytes(object) : 0),
                               output.sequential, piece.block);
        if (!isSkipped(object, piece.block)) {
            pieces.push_back(std::move(piece));
        }
    }
    deliver(object, pieces, output);
}

// The sizes of one matrix of a batch, and of the axes around it.
struct Batched {
    Batching layout;
    int64_t b, s, n, g, d;

    bool isInterleaved() const { return layout == Batching::BSNGD || layout == Batching::SBNGD; }
    int64_t pitch(int64_t width) const { return (layout == Batching::SBNGD ? b : 1) * n * g * width; }
    // The first element of a matrix, where each that lies by itself has `size` elements.
    int64_t start(int64_t index, int64_t width, int64_t size) const {
        return layout == Batching::BSNGD   ? index / (n * g) * s * pitch(width) + index % (n * g) * width
               : layout == Batching::SBNGD ? index * width
                                           : index * size;
    }
};

Matrix batchOf(const Object& object, Matrix matrix, bool isA, int64_t index, int64_t givenStride) {
    const auto& t = object.tiling;
    const Operand& operand = isA ? object.a : object.b;
    const Batched axes =
        isA ? Batched{operand.batching, t.ALayoutInfoB, t.ALayoutInfoS, t.ALayoutInfoN, t.ALayoutInfoG, t.ALayoutInfoD}
            : Batched{operand.batching, t.BLayoutInfoB, t.BLayoutInfoS, t.BLayoutInfoN, t.BLayoutInfoG, t.BLayoutInfoD};
    const int64_t lines = isA ? t.singleCoreM : t.singleCoreN, unit = perBlock(matrix.bits);
    const int64_t rows = roundUp(matrix.kIsInner ? lines : t.singleCoreK, matrix.isNz ? 16 : 1);
    const int64_t width =
        roundUp(matrix.kIsInner ? t.singleCoreK : lines, matrix.isNz || operand.givenIn == Space::UB ? unit : 1);
    require(!axes.isInterleaved() || (!matrix.isNz && axes.n * axes.g > 0),
            "the BSNGD and SBNGD layouts need the ND format, and SetALayout, SetBLayout and SetCLayout in the tiling");
    matrix.pitch = matrix.isNz ? rows : axes.isInterleaved() ? axes.pitch(axes.d) : width;
    matrix.address.offset +=
        (givenStride ? index * givenStride : axes.start(index, axes.d, rows * width)) * matrix.bits / 8;
    return matrix;
}

// How many products of a batch are summed into one result: those along G, where C has no such axis.
int64_t summedOf(const Object& object) {
    const auto& t = object.tiling;
    return object.c.batching != Batching::Normal && t.CLayoutInfoG == 1 ? std::max({t.ALayoutInfoG, t.BLayoutInfoG, 1})
                                                                        : 1;
}

int64_t resultElements(const Object& object) {
    const int64_t m = object.tiling.singleCoreM, n = object.tiling.singleCoreN;
    return object.c.format == Format::NZ ? roundUp(m, 16) * roundUp(n, 16) : m * paddedColumns(object, n);
}

} // namespace

void initialise(Object& object) {
    object.role = object.role == Role::None ? Role::Direct : object.role;
    object.resultPitch = object.iterated = object.fetched = object.isCached = 0;
    checkTiling(object);
    if (onCubeCore()) {
        reserveL1(object);
    }
}

void setOperand(Object& object, Operand& operand, const Address& tensor, int64_t bytes, bool transposed) {
    require(!transposed || operand.mayTranspose, "an operand can be transposed only if its MatmulType has ISTRANS set");
    require(operand.space == Space::None || tensor.space == Space::None || tensor.space == operand.space,
            "a Matmul tensor must be in the position that its MatmulType names");
    Core::current().buffers.requireLive(tensor, "Matmul");
    operand.givenIn = tensor.space;
    operand.address = tensor;
    if (tensor.space == Space::UB && takesPart(object)) {
        operand.address = mirrorInWorkspace(tensor, bytes);
    } else if (object.role == Role::Client) {
        operand.address.slot = -1;
    }
    operand.transposed = transposed;
    operand.isScalar = false;
    if (&operand == &object.a || &operand == &object.b) {
        object.iterated = object.fetched = object.isCached = 0;
    }
}

void setBias(Object& object, const Address& tensor, int64_t bytes) {
    if (!object.tiling.isBias) {
        Core::current().warn("parameter", "Matmul ignores this bias, since the tiling's isBias is 0",
                             "call EnableBias(true) before GetTiling");
        return;
    }
    checkBias(object);
    setOperand(object, object.bias, tensor, bytes, false);
}

bool iterate(Object& object, bool adds, bool waits, const Address& sums) {
    checkReady(object);
    require(object.role != Role::DualMaster, "with enableMixDualMaster, Matmul has only IterateAll");
    require((sums.space == Space::L0C) == (object.c.space == Space::L0C),
            "Iterate takes a tensor exactly if the result's position is CO1");
    require(!adds || blockCount(object) <= 1, "enPartialSum needs singleCoreM and singleCoreN within one base block");
    if (!takesPart(object) || object.iterated >= pieceCount(object)) {
        return false;
    }
    const Piece piece = pieceAt(object, object.iterated++);
    if (object.role == Role::Direct) {
        if (!isSkipped(object, piece.block)) {
            multiply(object, piece.products[0], piece.block, adds, sums.space == Space::L0C ? sums : ownSums());
        }
    } else if (waits || adds) {
        auto& products = Core::current().extension<Unfetched>().products[&object];
        products.resize(adds ? products.size() : 0);
        products.push_back(piece.products[0]);
    } else if (!object.isCached) {
        object.isCached = true;
        if (object.c.space == Space::UB) {
            require(object.workspace.origin, "an asynchronous Iterate needs SetWorkspace first");
            deliverAll(object, {object.workspace, 0, true, false});
        }
    }
    return true;
}

void fetchBlock(Object& object, const Output& output, const Address& alsoTo) {
    if (!takesPart(object)) {
        return;
    }
    if (object.isCached && object.c.space == Space::UB && output.to.space == Space::UB) {
        takeCached(object, 0, output.to);
        return;
    }
    const int64_t index = object.isCached ? object.fetched++ : object.iterated - 1;
    require(index >= 0 && index < pieceCount(object), "each GetTensorC needs a block that Iterate has made");
    Piece piece = pieceAt(object, index);
    if (!object.isCached) {
        piece.products = Core::current().extension<Unfetched>().products[&object];
        piece.products.resize(object.role == Role::Client ? piece.products.size() : 0);
    }
    for (const Address& to : {output.to, alsoTo}) {
        if (to.space != Space::None && !isSkipped(object, piece.block)) {
            piece.target = placeOf(object, to, output.sequential, piece.block);
            deliver(object, {piece}, {to, to.space == Space::GM ? output.atomic : uint8_t{0}, output.sequential});
        }
    }
}

Address takeCached(Object& object, int64_t batches, const Address& copyTo) {
    require(object.isCached && object.workspace.origin &&
                object.fetched < (batches ? object.iterated : pieceCount(object)),
            "this takes a result that an asynchronous Iterate or IterateNBatch has left in the workspace");
    const int64_t index = object.fetched++;
    int64_t bytes =
        batches ? batches / summedOf(object) * resultElements(object) * object.c.bits / 8 : baseBytes(object);
    const Address start = advanced(object.workspace, index * bytes);
    if (!batches && object.c.format != Format::NZ) {
        const Block block = blockAt(object, index / stepsOfBlock(object));
        bytes = block.m * placeAlone(object, start, block).stride;
    }
    awaitLastJob();
    if (copyTo.space != Space::None) {
        copyToUb(copyTo, start, 1, bytes, bytes);
    }
    return start;
}

void iterateAll(Object& object, const Output& output, bool isFake) {
    checkReady(object);
    const bool meets = object.role == Role::DualMaster, onCube = onCubeCore();
    if (meets) {
        onCube ? waitCrossCoreFlag(2, Pipe::S, 2 * object.index) : setCrossCoreFlag(2, Pipe::MTE3, 2 * object.index);
    }
    if (takesPart(object)) {
        isFake ? deliver(object, {}, output) : deliverAll(object, output);
    }
    object.iterated = 0;
    if (meets && onCube && (output.waits || output.setsFlag)) {
        setCrossCoreFlag(2, Pipe::FIX, 2 * object.index + 1);
    } else if (meets && output.waits) {
        waitForFlag(object);
    }
}

void waitForFlag(const Object& object) {
    if (object.role == Role::Client) {
        waitForCubeFlag();
    } else if (object.role == Role::DualMaster && !onCubeCore()) {
        waitCrossCoreFlag(2, Pipe::S, 2 * object.index + 1);
    }
}

void iterateBatches(Object& object, const Output& output, const Batches& batches) {
    checkReady(object);
    const auto& t = object.tiling;
    const int64_t count = std::max(batches.a, batches.b), summed = summedOf(object);
    require(object.a.batching != Batching::None && object.a.batching == object.b.batching && !object.options.isMdl &&
                object.role != Role::DualMaster && object.a.bits > 4,
            "a batch needs the Norm template, one LayoutMode for A and B, and elements of whole bytes");
    require(std::min(batches.a, batches.b) > 0 && count % batches.a == 0 && count % batches.b == 0 &&
                count % summed == 0,
            "one of batchA and batchB must be a multiple of the other, and hold whole sums along G");
    require(output.to.space != Space::None, "IterateNBatch needs SetWorkspace first");
    if (!takesPart(object)) {
        return;
    }
    const Batched axes{output.sequential ? Batching::Normal : object.c.batching,
                       t.CLayoutInfoB,
                       t.CLayoutInfoS1,
                       t.CLayoutInfoN,
                       t.CLayoutInfoG,
                       paddedColumns(object, t.CLayoutInfoS2)};
    require(!axes.isInterleaved() || axes.n * axes.g > 0, "this layout of C needs SetCLayout in the tiling");
    const Product first = productOf(object);
    std::vector<Piece> pieces;
    for (int64_t result = 0; result < batches.loops * count / summed; ++result) {
        std::vector<Product> products(summed, first);
        for (int64_t term = 0, index = result * summed; term < summed; ++term, ++index) {
            products[term].a = batchOf(object, first.a, true, index / (count / batches.a), batches.aStride);
            products[term].b = batchOf(object, first.b, false, index / (count / batches.b), batches.bStride);
            products[term].bias.offset +=
                object.options.biasPerBatch ? result * t.singleCoreN * object.bias.bits / 8 : 0;
        }
        const Address matrix =
            advanced(output.to, axes.start(result, axes.d, resultElements(object)) * object.c.bits / 8);
        for (int64_t index = 0; index < blockCount(object); ++index) {
            const Block block = blockAt(object, index);
            const int64_t pitch = axes.isInterleaved() ? axes.pitch(axes.d) : t.singleCoreN;
            pieces.push_back({block, products, placeIn(object, matrix, t.singleCoreM, pitch, block), batches.adds});
        }
    }
    deliver(object, pieces, output);
    object.isCached = output.to.origin == object.workspace.origin && !output.waits;
    object.iterated = object.isCached ? batches.loops : 0;
    object.fetched = 0;
}

} // namespace catemu::matmul
