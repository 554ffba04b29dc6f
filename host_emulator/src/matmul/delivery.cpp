#include "matmul/delivery.h"

#include "matmul/rules.h"

namespace catemu::matmul {

namespace {

// `lines` and `k` are the extents of the whole tensor; one on chip holds only a core's part.
Matrix matrixOf(const Object& object, const Operand& operand, bool isA) {
    const auto& tiling = object.tiling;
    const bool isWhole = operand.givenIn == Space::GM ||
                         (operand.givenIn == Space::L1 && object.options.isMdl && chipHas(Feature::PathsBetweenCores));
    const int64_t lines = isWhole ? (isA ? tiling.M : tiling.N) : isA ? tiling.singleCoreM : tiling.singleCoreN;
    const int64_t k = (isWhole ? (isA ? tiling.Ka : tiling.Kb) : tiling.singleCoreK) /
                      (!isA && object.indices.space != Space::None ? 2 : 1);
    const bool kIsInner = (isA != operand.transposed) != (operand.format == Format::ColumnMajor);
    Matrix matrix{operand.address, operand.bits, operand.format == Format::NZ, kIsInner};
    if (operand.isScalar) {
        matrix.filler = operand.scalar;
    } else if (matrix.isNz) {
        matrix.pitch = roundUp(kIsInner ? lines : k, 16);
    } else if (operand.givenIn == Space::L1) { // a vector, which is NZ with one row
        matrix = {operand.address, operand.bits, true, true, 1};
    } else {
        matrix.pitch = roundUp(kIsInner ? k : lines, isWhole ? 1 : perBlock(operand.bits));
    }
    return matrix;
}

Scales scalesOf(const Object& object, const Operand& operand, bool isA) {
    const auto& tiling = object.tiling;
    const bool isWhole = operand.givenIn == Space::GM;
    const int64_t lines = isWhole ? (isA ? tiling.M : tiling.N) : isA ? tiling.singleCoreM : tiling.singleCoreN;
    const int64_t pairs = ceilDiv(isWhole ? (isA ? tiling.Ka : tiling.Kb) : tiling.singleCoreK, 64);
    if (operand.format == Format::NZ) {
        return {operand.address, 1, 16 * pairs, 16};
    }
    const bool kIsInner = isA != operand.transposed;
    const int64_t pitch = roundUp(kIsInner ? pairs : lines, isWhole ? 1 : 16);
    return kIsInner ? Scales{operand.address, pitch, 16 * pitch, 1} : Scales{operand.address, 1, 16, pitch};
}

int64_t stripColumns(const Object& object) {
    return object.options.splitsChannels ? 8 : std::max<int64_t>(16, perBlock(object.c.bits));
}

void compute(const Object& object, const Piece& piece, const Target& target, uint8_t atomic) {
    for (const Product& product : piece.products) {
        multiply(object, product, piece.block, piece.adds || &product != piece.products.data(), ownSums());
    }
    Target seen = target;
    seen.address.slot = object.role == Role::Direct ? seen.address.slot : -1; // a queue of another core
    store(object, piece.block, seen, atomic);
}

// Where the cube core cannot write UB, each block goes by way of the system workspace.
void deliverByWorkspace(const Object& object, const Piece& piece, const Output& output) {
    const Block& block = piece.block;
    Target staged = placeAlone(object, {}, block);
    const bool isNz = staged.layout == MatrixLayout::NZ, isPacked = piece.target.stride == staged.stride;
    const int64_t rows = isNz ? ceilDiv(block.n, stripColumns(object)) : block.m;
    staged.address = resultInWorkspace(rows * staged.stride);
    runOnCube([&] { compute(object, piece, staged, 0); }, true);
    copyToUb(piece.target.address, staged.address, isPacked ? 1 : rows, staged.stride * (isPacked ? rows : 1),
             piece.target.stride);
}

} // namespace

Product productOf(const Object& object) {
    checkOperands(object);
    return {matrixOf(object, object.a, true),
            matrixOf(object, object.b, false),
            {object.indices.address, 8, true, true, roundUp(object.tiling.N, 16)},
            scalesOf(object, object.aScales, true),
            scalesOf(object, object.bScales, false),
            object.bias.address,
            0,
            object.tiling.singleCoreK};
}

int64_t blockCount(const Object& object) {
    const auto& tiling = object.tiling;
    return std::min({tiling.singleCoreM, tiling.singleCoreN, tiling.singleCoreK}) <= 0
               ? 0
               : ceilDiv(tiling.singleCoreM, tiling.baseM) * ceilDiv(tiling.singleCoreN, tiling.baseN);
}

// Along M first, it takes bands of stepN blocks, and each band row by row. Along N first, the axes change places.
Block blockAt(const Object& object, int64_t index) {
    const auto& tiling = object.tiling;
    const bool mFirst = (object.options.order < 0 ? tiling.iterateOrder : object.options.order) != 1;
    const int64_t down = ceilDiv(tiling.singleCoreM, tiling.baseM), across = ceilDiv(tiling.singleCoreN, tiling.baseN);
    const int64_t length = mFirst ? down : across, step = std::max(mFirst ? tiling.stepN : tiling.stepM, 1);
    const int64_t band = index / (length * step) * step, width = std::min(step, (mFirst ? across : down) - band);
    const int64_t along = (index - band * length) / width, beside = band + (index - band * length) % width;
    const int64_t row = (mFirst ? along : beside) * tiling.baseM, column = (mFirst ? beside : along) * tiling.baseN;
    return {row, column, std::min<int64_t>(tiling.baseM, tiling.singleCoreM - row),
            std::min<int64_t>(tiling.baseN, tiling.singleCoreN - column)};
}

bool isSkipped(const Object& object, const Block& block) {
    const int64_t below = block.row / object.tiling.baseM - block.column / object.tiling.baseN;
    return object.options.policy == Policy::Upper ? below > 0 : object.options.policy == Policy::Lower && below < 0;
}

Target placeIn(const Object& object, const Address& matrix, int64_t rows, int64_t pitch, const Block& block) {
    const int64_t width = object.c.bits / 8;
    if (object.c.format == Format::NZ) {
        const int64_t strip = stripColumns(object), height = roundUp(rows, 16);
        require(block.column % strip == 0, "for a result in NZ, baseN must be whole fractals");
        return {advanced(matrix, (block.column * height + block.row * strip) * width), MatrixLayout::NZ,
                height * strip * width};
    }
    if (object.c.format == Format::ColumnMajor) {
        return {advanced(matrix, (block.column * rows + block.row) * width), MatrixLayout::ColumnMajor, rows * width};
    }
    pitch = paddedColumns(object, pitch);
    return {advanced(matrix, (block.row * pitch + block.column) * width), MatrixLayout::RowMajor, pitch * width};
}

Target placeAlone(const Object& object, const Address& address, const Block& block) {
    const int split = address.space == Space::UB ? splitOf(object) : 0;
    return placeIn(object, address, split == 1 ? ceilDiv(block.m, 2) : block.m,
                   split == 2 ? roundUp(block.n, 32) / 2 : block.n, {0, 0, block.m, block.n});
}

bool takesPart(const Object& object) { return object.role == Role::Client || onCubeCore(); }

void copyToUb(const Address& to, const Address& from, int64_t rows, int64_t bytes, int64_t toStride) {
    require(rows == 1 || toStride % 32 == 0,
            "each row of a result in UB must fill whole 32-byte blocks, or its format be ND_ALIGN");
    barrier(Pipe::All);
    copyPadded(
        {to, from, 1, exactly(rows), exactly(bytes), exactly(0), exactly((toStride - bytes) / 32), false, 0, 0, 0});
    barrier(Pipe::All);
}

void deliver(const Object& object, const std::vector<Piece>& pieces, const Output& output) {
    const auto computeAll = [&] {
        for (const Piece& piece : pieces) {
            compute(object, piece, piece.target, output.atomic);
        }
    };
    const bool toUb = output.to.space == Space::UB;
    require(output.atomic <= (output.to.space == Space::GM ? 3 : 0), "enAtomic is 0 to 3, and 0 for a result on chip");
    if (object.role != Role::Client) {
        computeAll();
        return;
    }
    Core::current().buffers.requireLive(output.to, "Matmul");
    if (toUb && !chipHas(Feature::PathsBetweenCores)) {
        require(!object.options.sharesBoth, "with IBSHARE for both A and B, this chip's Matmul writes only to GM");
        for (const Piece& piece : pieces) {
            deliverByWorkspace(object, piece, output);
        }
    } else {
        if (toUb) {
            barrier(Pipe::All);
        }
        runOnCube(computeAll, output.waits, object.options.sharesBoth);
    }
    if (output.setsFlag) {
        askCubeForFlag();
    }
}

} // namespace catemu::matmul
