#include "matmul/block.h"

#include "instructions/load.h"
#include "instructions/shuffle.h"

namespace catemu::matmul {

namespace {

constexpr int64_t scaleGroup = 64; // the elements along K that a pair of scales covers

Address whole(Space space) { return bufferAt(space, 0, capacityOf(space)); }

// The side of the square that one step of a transposing load turns.
int64_t squareSide(int bits) { return std::max<int64_t>(16, perBlock(bits)); }

// How much of K is in L1 at a time, and the sizes of what is kept there, in this order.
struct Plan {
    int64_t chunk, a, b, besideA, besideB, bias, quantScales;

    explicit Plan(const Object& object) {
        const auto& tiling = object.tiling;
        const bool byBlocks = object.options.copyA || object.options.copyB || object.options.partialOutput;
        const int64_t steps =
            std::min<int64_t>({tiling.stepKa, tiling.stepKb, ceilDiv(tiling.singleCoreK, tiling.baseK)});
        chunk = tiling.baseK * (byBlocks ? 1 : std::max<int64_t>(steps, 1));
        const int64_t side = squareSide(object.a.bits), m = tiling.baseM, n = paddedColumns(object, tiling.baseN);
        const auto tile = [&](const Operand& operand, int64_t lines) {
            return operand.space == Space::L1 ? 0 : roundUp(lines, side) * roundUp(chunk, side) * operand.bits / 8;
        };
        const bool isScaled = object.aScales.space != Space::None, isSparse = object.indices.space != Space::None;
        a = tile(object.a, m);
        b = tile(object.b, n);
        besideA = isScaled ? roundUp(m, 16) * ceilDiv(chunk, scaleGroup) * 2 : 0;
        besideB = isScaled || isSparse ? roundUp(n, 16) * ceilDiv(chunk, 64) * (isScaled ? 2 : 8) : 0;
        bias = tiling.isBias ? roundUp(4 * n, 128) : 0;
        quantScales = object.scaling == Scaling::PerColumn ? roundUp(8 * n, 128) : 0;
    }
    int64_t total() const { return a + b + besideA + besideB + bias + quantScales; }
};

void fill(const Address& to, int64_t bytes, uint32_t pattern) {
    fillBlocks({to, exactly(1), exactly(ceilDiv(bytes, 32)), exactly(0), pattern});
    barrier(Pipe::MTE2);
}

void copyRows(const Address& to, const Address& from, int width, int64_t rows, int64_t columns, int64_t pitch,
              int64_t toRows) {
    copyNdToNz({to, from, width, exactly(1), exactly(rows), exactly(columns), exactly(0), exactly(pitch),
                exactly(toRows), exactly(1), exactly(0), false, false});
}

// Strips of `bytes`, each a pitch after the last.
void copyStrips(const Address& to, int64_t toPitch, const Address& from, int64_t fromPitch, int64_t strips,
                int64_t bytes) {
    const int64_t gap = (fromPitch - bytes) / 32, atOnce = gap < 0 || gap > most16Bits ? 1 : strips;
    for (int64_t done = 0; done < strips; done += atOnce) {
        copyBlocks({advanced(to, done * toPitch), advanced(from, done * fromPitch), Type::U8, Type::U8, 1,
                    exactly(atOnce), exactly(bytes / 32), exactly(gap), exactly((toPitch - bytes) / 32)});
    }
}

// Some lines and some of K. Zeros follow each, up to its padded extent.
struct Window {
    int64_t first, lines, paddedLines, k, depth, paddedDepth;
};

Address at(const Matrix& matrix, int64_t line, int64_t k) {
    const int64_t outer = matrix.kIsInner ? line : k, inner = matrix.kIsInner ? k : line, unit = perBlock(matrix.bits);
    require(matrix.isNz ? inner % unit == 0 : (outer * matrix.pitch + inner) * matrix.bits % 8 == 0,
            "along its inner axis, each base block of a Matmul operand must start on a byte, and in NZ on a fractal");
    return advanced(matrix.address, matrix.isNz ? (inner / unit * matrix.pitch + outer) * 32
                                                : (outer * matrix.pitch + inner) * matrix.bits / 8);
}

// The window as an NZ matrix in L1, with its axes as they were.
Matrix toL1(const Object& object, const Matrix& from, const Window& window, const Address& room, bool isA) {
    if (from.address.space == Space::L1) {
        Matrix part = from;
        part.address = at(from, window.first, window.k);
        return part;
    }
    const bool kIsInner = from.kIsInner;
    const int64_t rows = kIsInner ? window.lines : window.depth, columns = kIsInner ? window.depth : window.lines;
    const Matrix tile{room, from.bits, true, kIsInner,
                      kIsInner ? roundUp(window.paddedLines, 16) : roundUp(window.paddedDepth, squareSide(from.bits))};
    const int64_t unit = perBlock(from.bits),
                  strips = ceilDiv(kIsInner ? window.paddedDepth : window.paddedLines, unit);
    if (from.filler || window.paddedLines > window.lines || window.paddedDepth > window.depth) {
        fill(room, strips * tile.pitch * 32, from.filler.value_or(0));
    }
    const auto& tiling = object.tiling;
    const int width = std::max(from.bits / 8, 1);
    const int64_t pitch = from.pitch * from.bits / 8 / width, length = ceilDiv(columns * from.bits, 8 * width);
    if (isA && object.options.copyA) {
        object.options.copyA(object, room, from.address, window.first / tiling.baseM, window.k / tiling.baseK,
                             window.lines, window.depth);
    } else if (!isA && object.options.copyB) {
        object.options.copyB(object, room, from.address, window.k / tiling.baseK, window.first / tiling.baseN,
                             window.depth, window.lines);
    } else if (from.filler) {
        return tile;
    } else if (const Address start = at(from, window.first, window.k); from.isNz) {
        copyStrips(room, tile.pitch * 32, start, from.pitch * 32, ceilDiv(columns, unit), rows * 32);
    } else if (pitch <= most16Bits || chipHas(Feature::WideCopyFields) || rows == 1) {
        copyRows(room, start, width, rows, length, pitch, tile.pitch);
    } else {
        require(object.options.loopsLongRows, "rows of more than 65535 elements need MatmulConfig's intrinsicsCheck");
        for (int64_t row = 0; row < rows; ++row) {
            copyRows(advanced(room, 32 * row), advanced(start, row * pitch * width), width, 1, length, 1, tile.pitch);
        }
    }
    return tile;
}

// `stride` is from a fractal of L0 to that of the next 16 lines, and `kStride` to the next along K.
void toL0(Space space, const Matrix& tile, int64_t lines, int64_t k, int64_t depth, int64_t stride, int64_t kStride) {
    Address from = at(tile, 0, k);
    from.end = tile.kIsInner ? from.end : whole(Space::L1).end; // of a last square, only the start is used
    Load load("LoadData", whole(space), from, tile.bits, !tile.kIsInner);
    const int64_t groups = ceilDiv(lines, 16), blocks = ceilDiv(depth, perBlock(tile.bits)), strip = tile.pitch * 32;
    if (load.across > 1) {
        load.fromStep = strip;
    }
    load.toStep = load.across > 1 ? kStride : stride;
    for (int64_t block = 0; block < blocks; block += load.across) {
        for (int64_t group = 0; group < groups; group += load.down) {
            load.moves.push_back({group * stride + block * kStride,
                                  tile.kIsInner
                                      ? block * strip + group * fractal
                                      : group * 16 / perBlock(tile.bits) * strip + block * perBlock(tile.bits) * 32});
        }
    }
    if (load.down * load.across > 1) { // a last square may reach into the next one's place, so that one comes after
        std::sort(load.moves.begin(), load.moves.end(), [](auto left, auto right) { return left.to < right.to; });
    }
    load.issue();
}

// The scales as they lie in L1: for each group of lines, for each 64 of K, a pair for each line.
Scales scalesToL1(const Scales& from, const Window& window, const Address& room) {
    const int64_t pairs = ceilDiv(window.depth, scaleGroup);
    const Address start =
        advanced(from.address, 2 * (window.first / 16 * from.groupStride + window.k / scaleGroup * from.kStride));
    if (start.space == Space::L1) {
        return {start, 1, from.groupStride, 16};
    }
    Shuffle copy("DataCopy", Pipe::MTE2);
    const int to = copy.destination(room, 32, Space::L1), source = copy.source(start, 1, Space::GM);
    for (int64_t group = 0; 16 * group < window.paddedLines; ++group) {
        for (int64_t pair = 0; pair < pairs; ++pair) {
            for (int64_t line = 0; line < 16; ++line) {
                const int64_t offset = 2 * (16 * (group * pairs + pair) + line);
                16 * group + line >= window.lines
                    ? copy.fill(to, offset, 0, 2)
                    : copy.move(to, offset, source,
                                2 * (group * from.groupStride + line * from.lineStride + pair * from.kStride), 2);
            }
        }
    }
    copy.issue(true);
    return {room, 1, 16 * pairs, 16};
}

void scalesToL0(Space space, const Scales& tile, int64_t lines, int64_t k, int64_t depth) {
    const Parameter pairs = exactly(depth / scaleGroup);
    loadScales({whole(space), tile.address, exactly(0), exactly(k / scaleGroup), exactly(ceilDiv(lines, 16)), pairs,
                exactly(tile.groupStride / 16), pairs});
}

// A row of `count` values as it lies in L1, with zeros up to `padded`.
Address rowToL1(const Address& from, int width, int64_t count, int64_t padded, const Address& room) {
    if (from.space == Space::L1) {
        return from;
    }
    if (padded > count) {
        fill(room, padded * width, 0);
    }
    copyRows(room, from, 1, 1, count * width, count * width, 1);
    return room;
}

void loadBias(const Object& object, const Address& bias, const Block& block, const Address& room) {
    const int width = object.bias.bits / 8;
    const int64_t n = paddedColumns(object, block.n), unit = chipHas(Feature::ShortBiasBursts) ? 32 : 64;
    Address staged = rowToL1(advanced(bias, block.column * width), width, block.n, n, room);
    staged.end = whole(Space::L1).end;
    handOver(Pipe::MTE2, Pipe::MTE1);
    handOver(Pipe::M, Pipe::MTE1);
    copyBlocks({whole(Space::Bias), staged, sumsIntegers(object) ? Type::I32 : Type::F32, object.bias.type, width,
                exactly(1), exactly(roundUp(n * width, 64) / unit), exactly(0), exactly(0)});
}

// Sets one of the core's modes for as long as it lives.
template <class T>
struct Setting {
    Setting(T& mode, T value) : mode(mode), earlier(std::exchange(mode, value)) {}
    ~Setting() { mode = earlier; }

    T& mode;
    T earlier;
};

} // namespace

int splitOf(const Object& object) {
    const Options& options = object.options;
    return options.policy == Policy::SplitN ? 2 : options.policy == Policy::SplitM || options.sharesBoth;
}

Address ownSums() { return whole(Space::L0C); }

Address reserveL1(const Object& object) {
    struct Shared : Extension {
        Address part;
        size_t index = 0;
    };
    Core& core = Core::current();
    Shared& shared = core.extension<Shared>();
    auto& reservations = core.buffers.reservations[Space::L1];
    const int64_t held = shared.part.end - shared.part.begin, bytes = std::max<int64_t>(Plan(object).total(), 32);
    const bool isHeld = shared.index < reservations.size() && reservations[shared.index].bytes == held;
    if (!isHeld || held < bytes) {
        if (isHeld && shared.index + 1 == reservations.size()) {
            reservations.pop_back();
            barrier(Pipe::All);
        }
        shared.index = reservations.size();
        shared.part = reserveBuffer(Space::L1, bytes);
    }
    return shared.part;
}

void multiply(const Object& object, const Product& product, const Block& block, bool adds, const Address& sums) {
    const Plan plan(object);
    const Address roomA = reserveL1(object), roomB = advanced(roomA, plan.a), besideA = advanced(roomB, plan.b);
    const Address besideB = advanced(besideA, plan.besideA), roomBias = advanced(besideB, plan.besideB);
    const bool isScaled = object.aScales.space != Space::None, isSparse = object.indices.space != Space::None;
    const int64_t m = block.m, n = paddedColumns(object, block.n), baseK = object.tiling.baseK, ratio = isSparse + 1;
    const int64_t down = ceilDiv(m, 16), across = ceilDiv(n, 16), unit = perBlock(object.a.bits);
    const int64_t chunks = ceilDiv(product.kEnd - product.kFirst, plan.chunk);
    const int64_t firstChunk = object.options.staggersK ? Core::current().info.blockIndex : 0;
    const Setting hf32(cubeModes().hf32, object.hf32 || cubeModes().hf32);
    const Setting ties(cubeModes().hf32TiesAway, object.hf32 ? object.hf32TiesAway : cubeModes().hf32TiesAway);
    bool starts = !adds;
    handOver(Pipe::FIX, Pipe::M);
    for (int64_t step = 0; step < chunks; ++step) {
        const int64_t k = product.kFirst + (firstChunk + step) % chunks * plan.chunk;
        const int64_t depth = std::min(plan.chunk, product.kEnd - k),
                      padded = roundUp(depth, isScaled ? scaleGroup : 1);
        const Window rows{block.row, m, m, k, depth, padded};
        const Window columns{block.column, block.n, n, k / ratio, ceilDiv(depth, ratio), ceilDiv(padded, ratio)};
        handOver(Pipe::MTE1, Pipe::MTE2);
        const Matrix a = toL1(object, product.a, rows, roomA, true), b = toL1(object, product.b, columns, roomB, false);
        const Scales aScales = isScaled ? scalesToL1(product.aScales, rows, besideA) : Scales{};
        const Scales bScales = isScaled ? scalesToL1(product.bScales, columns, besideB) : Scales{};
        if (isSparse) { // eight bytes for 64 of K, in strips as in NZ
            const int64_t strip = 8 * product.indices.pitch;
            copyStrips(besideB, 128 * across, advanced(product.indices.address, k / 64 * strip + 8 * block.column),
                       strip, ceilDiv(depth, 64), 128 * across);
        }
        const bool hasBias = starts && product.bias.space != Space::None;
        if (hasBias) {
            loadBias(object, product.bias, block, roomBias);
        }
        handOver(Pipe::MTE2, Pipe::MTE1);
        for (int64_t done = 0; done < padded; done += baseK, starts = false) {
            const int64_t part = std::min(baseK, padded - done), blocks = roundUp(ceilDiv(part, unit), ratio);
            const bool inNz = chipHas(Feature::LeftMatrixInNz);
            handOver(Pipe::M, Pipe::MTE1);
            toL0(Space::L0A, a, m, done, part, (inNz ? 1 : blocks) * fractal, (inNz ? down : 1) * fractal);
            toL0(Space::L0B, b, n, done / ratio, ceilDiv(part, ratio), fractal, across * fractal);
            if (isScaled) {
                scalesToL0(Space::L0A, aScales, m, done, part);
                scalesToL0(Space::L0B, bScales, n, done, part);
            } else if (isSparse) {
                loadIndices(whole(Space::L0B), besideB, done / 64 * across, ceilDiv(part, 64) * across);
            }
            handOver(Pipe::MTE1, Pipe::M);
            mmad({sums, whole(Space::L0A), whole(Space::L0B), starts && hasBias ? whole(Space::Bias) : Address{},
                  object.a.type, object.a.narrow, object.b.narrow, exactly(m), exactly(n), exactly(part), exactly(0),
                  starts && !hasBias, false, false,
                  isScaled   ? Mmad::Form::Scaled
                  : isSparse ? Mmad::Form::Sparse
                             : Mmad::Form::Plain});
        }
    }
}

void store(const Object& object, const Block& block, const Target& target, uint8_t atomic) {
    const Operand& c = object.c;
    const int split = target.address.space == Space::UB ? splitOf(object) : 0;
    const int64_t n = paddedColumns(object, block.n);
    const bool isNz = target.layout == MatrixLayout::NZ, splitsChannels = isNz && object.options.splitsChannels;
    Fixpipe out{target.address,
                ownSums(),
                c.type,
                sumsIntegers(object) ? Type::I32 : Type::F32,
                c.narrow,
                target.layout,
                exactly(roundUp(block.m, split == 1 ? 2 : 1)),
                exactly(roundUp(n, split == 2 ? 32 : 1)),
                exactly(roundUp(block.m, 16)),
                exactly(target.stride),
                exactly(0),
                1,
                object.options.relu,
                splitsChannels,
                object.options.mayScale ? object.scaling : Scaling::None};
    out.dualDestination = split;
    out.subBlock = object.subBlock;
    require(out.scaling != Scaling::None || c.type == out.fromType || (out.fromType == Type::F32 && c.bits == 16),
            "Matmul needs SetQuantScalar or SetQuantVector for a result of this type");
    if (out.scaling == Scaling::PerColumn) {
        const Plan plan(object);
        handOver(Pipe::FIX, Pipe::MTE2);
        out.scales = rowToL1(advanced(object.quantScales.address, 8 * block.column), 8, block.n, n,
                             advanced(reserveL1(object), plan.total() - plan.quantScales));
        handOver(Pipe::MTE2, Pipe::FIX);
    }
    handOver(Pipe::M, Pipe::FIX);
    const Setting scale(cubeModes().scale, object.scale);
    const Setting kind(modes().atomic, atomic ? Atomic(atomic) : modes().atomic);
    const Setting type(modes().atomicType, atomic ? c.type : modes().atomicType);
    if (object.options.copyOut) {
        object.options.copyOut(
            object,
            {out.to, out.from, int(block.m), int(n), int(block.row / object.tiling.baseM),
             int(block.column / object.tiling.baseN),
             uint32_t(isNz ? target.stride / 32 - 2 * block.m * c.bits / 32 : target.stride * 8 / c.bits), out.scales});
    } else {
        fixpipe(out);
    }
    if (atomic) {
        barrier(Pipe::FIX);
    }
}

} // namespace catemu::matmul
