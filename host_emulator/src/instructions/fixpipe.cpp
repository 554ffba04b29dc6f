// Fixpipe: from L0C's fractals to a matrix in GM, UB or L1.
#include <cstring>

#include "instructions/accumulator.h"
#include "instructions/quantise.h"
#include "instructions/transfer.h"
#include "instructions/unit_flags.h"

namespace catemu {

namespace {

// Holds a converted matrix row by row, on its way out.
struct Staging : Extension {
    Memory memory{Space::L0C, capacityOf(Space::L0C)};
};

// A rectangle of L0C and where it goes.
struct Part {
    Place to, from;
    int64_t firstRow, firstColumn, rows, columns;
};

using Parts = SmallVector<Part, 2>;

struct Store {
    Quantiser quantiser;
    MatrixLayout layout;
    int64_t fromStride, fromRowStride, toStride, stripColumns;
    StoreMode mode;
    std::optional<uint64_t> scale;
    std::optional<Place> scales;

    int64_t source(const Part& part, int64_t row, int64_t column) const {
        return (part.firstColumn + column) / 16 * fromStride + (part.firstRow + row) * fromRowStride;
    }

    Box strips(const Part& part) const {
        return {source(part, 0, 0), (part.rows - 1) * fromRowStride + 64, ceilDiv(part.columns, 16), fromStride};
    }

    // Calls `visit` with each box of the destination and the box of the staged matrix that fills it.
    template <class Visit>
    void pieces(const Part& part, Visit visit) const {
        const int64_t width = widthOf(quantiser.toType), rowBytes = part.columns * width;
        if (layout == MatrixLayout::RowMajor) {
            visit(Box{0, rowBytes, part.rows, toStride}, Box{0, rowBytes, part.rows, rowBytes});
            return;
        }
        const int64_t step = layout == MatrixLayout::NZ ? stripColumns : 1;
        for (int64_t column = 0; column < part.columns; column += step) {
            const int64_t bytes = std::min(step, part.columns - column) * width;
            const int64_t pitch =
                step == 32 && bytes <= 16 ? 16 : step * width; // a last odd strip of bytes is not merged
            visit(Box{column / step * toStride, bytes, part.rows, pitch},
                  Box{column * width, bytes, part.rows, rowBytes});
        }
    }

    bool readsUndefined(const Part& part) const {
        const Marks& marks = part.from.memory->undefined;
        const Box all = strips(part).shifted(part.from.offset);
        return marks.any({all.offset, all.bytes, part.columns / 16, fromStride}) ||
               marks.any({all.row(all.rows - 1), part.columns % 16 * 4, part.rows, fromRowStride});
    }

    // Takes the 16 columns of each fractal in turn.
    void gatherRow(uint8_t* to, const Part& part, int64_t row) const {
        const uint8_t* from = part.from.at(source(part, row, 0));
        const int64_t bytes = 4 * part.columns, step = fromStride; // locals, which the stores cannot alias
        int64_t done = 0;
        for (; done + 64 <= bytes; done += 64, from += step) {
            std::memcpy(to + done, from, 64);
        }
        std::copy(from, from + (bytes - done), to + done);
    }

    void run(Core& core, const Part& part) const {
        const bool undefined = readsUndefined(part);
        const bool converts = quantiser.toType != quantiser.fromType || quantiser.relu || scale || scales;
        if (undefined || converts || layout != MatrixLayout::RowMajor || mode.atomic != Atomic::None) {
            return runStaged(core, part, undefined);
        }
        for (int64_t row = 0; row < part.rows; ++row) {
            gatherRow(part.to.at(row * toStride), part, row);
        }
        part.to.memory->define({part.to.offset, 4 * part.columns, part.rows, toStride});
    }

    void runStaged(Core& core, const Part& part, bool undefined) const {
        Memory& staged = core.extension<Staging>().memory;
        const int width = widthOf(quantiser.toType);
        const Marks& marks = part.from.memory->undefined;
        staged.undefined.assign({0, part.rows * part.columns * width}, false);
        std::vector<uint32_t> values(roundUp(part.columns, 16));
        const std::vector<uint64_t> uniform(scale ? part.columns : 0, scale.value_or(0));
        const uint64_t* words = scales ? reinterpret_cast<uint64_t*>(scales->at(0)) : scale ? uniform.data() : nullptr;
        for (int64_t row = 0; row < part.rows; ++row) {
            gatherRow(reinterpret_cast<uint8_t*>(values.data()), part, row);
            for (int64_t column = 0; undefined && column < part.columns; column += 16) {
                const int count = std::min<int64_t>(16, part.columns - column);
                staged.undefined.putLanes((row * part.columns + column) * width, count, width,
                                          marks.lanes(part.from.offset + source(part, row, column), count, 4));
            }
            quantiser.run(staged.data + row * part.columns * width, values.data(), words, part.columns);
        }
        for (int64_t column = 0; scales && column < part.columns; ++column) {
            if (scales->memory->undefined.get(scales->offset + 8 * column, width == 1 ? 6 : 4)) {
                staged.undefined.assign({column * width, width, part.rows, part.columns * width}, true);
            }
        }
        pieces(part, [&](const Box& to, const Box& from) { transfer(part.to, to, {&staged}, from, mode); });
    }
};

// The 3510 can send a result straight into a vector core's UB, or half into each one's.
void splitBetweenVectorCores(const Instruction& check, const Fixpipe& p, Parts& parts) {
    Part& whole = parts.back();
    check.require(p.dualDestination <= 2, "dualDstCtl is 0, 1 or 2");
    check.require(p.dualDestination != 1 || whole.rows % 2 == 0, "splitting by rows needs an even mSize");
    check.require(p.dualDestination != 2 || whole.columns % 32 == 0,
                  "splitting by columns needs nSize a multiple of 32");
    check.require(!p.dualDestination || (p.toType == p.fromType && !p.relu && p.scaling == Scaling::None),
                  "two destinations allow no conversion or ReLU");
    whole.to = onOwningCore(check, whole.to, p.dualDestination ? 0 : p.subBlock);
    if (!p.dualDestination) {
        return;
    }
    (p.dualDestination == 1 ? whole.rows : whole.columns) /= 2;
    Part second = whole;
    second.to = onOwningCore(check, whole.to, 1);
    (p.dualDestination == 1 ? second.firstRow : second.firstColumn) =
        p.dualDestination == 1 ? whole.rows : whole.columns;
    parts.push_back(second);
}

// Given scales in L1, the call moves them to the Fixpipe buffer itself, and waits for that.
Place locateScales(const Instruction& out, const Address& given) {
    if (given.space == Space::None) {
        out.require(cubeModes().scales.space != Space::None,
                    "this quantPre needs scales, as an argument or from SetFixPipeConfig");
        return out.locate(cubeModes().scales, "scales", 128, Space::Fixpipe);
    }
    barrier(Pipe::FIX);
    return out.locate(given, "scales", 32, Space::L1);
}

} // namespace

void clearUnitFlags() {
    if (Core& core = Core::current(); core.kind == CoreKind::Cube) {
        core.schedule(Pipe::FIX, [&flags = core.extension<UnitFlags>()] { flags.clear(); });
    }
}

void fixpipe(const Fixpipe& p) {
    Core& core = Core::current();
    if (!core.executes(CoreKind::Cube, "Fixpipe")) {
        return;
    }
    Instruction out("Fixpipe", Pipe::FIX);
    const bool nz = p.layout == MatrixLayout::NZ, toGm = p.to.space == Space::GM;
    const int64_t rows = out.ranged("mSize", p.m, 0, nz || chipHas(Feature::WideCopyFields) ? most16Bits : 8192);
    const int64_t columns = out.ranged("nSize", p.n, 0, 4095);
    const int64_t matrices = nz ? 1 : out.ranged("ndNum", p.matrices, 0, most16Bits);
    if (rows * columns * matrices == 0) {
        return;
    }
    out.require(chipHas(Feature::ColumnMajorCopies) || p.layout != MatrixLayout::ColumnMajor,
                "only the 3510 writes column-major");
    out.require(!p.splitChannels || (nz && p.toType == Type::F32), "channels are split only for float in NZ");
    const Place from = out.locate(p.from, "source", 64, Space::L0C);
    const Place to = out.locate(p.to, "destination", toGm && !nz ? widthOf(p.toType) : 32,
                                toGm || p.to.space == Space::UB ? p.to.space : Space::L1);
    Store store{{p.toType, p.fromType, p.toFormat, p.relu, vectorModes()},
                p.layout,
                out.ranged("srcStride", p.fromStride, 0, most16Bits) * 64,
                p.fromRowStride * 64,
                out.ranged("dstStride", p.toStride, 1, UINT32_MAX) * p.toStrideBytes,
                p.splitChannels          ? 8
                : widthOf(p.toType) == 1 ? 32
                                         : 16,
                StoreMode::of(core, to)};
    out.require(p.fromRowStride == 1 || !p.unitFlag.value, "a unit flag needs srcNzC0Stride to be 1");
    if (p.scaling == Scaling::Scalar) {
        store.scale = cubeModes().scale;
    } else if (p.scaling == Scaling::PerColumn) {
        store.scales = locateScales(out, p.scales);
        out.access(*store.scales, {0, 8 * columns}, Use::Read);
    }
    const int64_t fromMatrix = matrices == 1 ? 0
                               : chipHas(Feature::WideCopyFields)
                                   ? out.ranged("srcNdStride", p.fromMatrixStride, 0, most16Bits) * 64
                                   : out.ranged("srcNdStride", p.fromMatrixStride, 1, 512) * 1024;
    const int64_t toMatrix =
        matrices == 1 ? 0 : out.ranged("dstNdStride", p.toMatrixStride, 1, UINT32_MAX) * widthOf(p.toType);
    const Box strips = store.strips({to, from, 0, 0, rows, columns});
    out.require(rows * roundUp(columns, 16) * 4 <= from.memory->size, "mSize x nSize is more than L0C holds");
    Parts parts;
    for (int64_t matrix = 0; matrix < matrices; ++matrix) {
        Part whole{to, from, 0, 0, rows, columns};
        whole.to.offset += matrix * toMatrix;
        whole.from.offset += matrix * fromMatrix;
        out.access(whole.from, strips, Use::Read);
        parts.push_back(whole);
        if (to.space() == Space::UB) {
            splitBetweenVectorCores(out, p, parts);
        }
    }
    for (const Part& part : parts) {
        store.pieces(part, [&](const Box& box, const Box&) {
            out.require(box.rows == 1 || box.stride >= box.bytes, "dstStride makes the rows overlap");
            out.access(part.to, box, store.mode.use());
        });
    }
    if (matrices > 1 && p.unitFlag.value) {
        unsupported("Fixpipe of several matrices with a unit flag");
    }
    UnitFlags::issue(core, out, p.unitFlag, strips.shifted(from.offset), [&core, store, parts] {
        for (const Part& part : parts) {
            const Box read = store.strips(part).shifted(part.from.offset);
            core.extension<Accumulator>().flushWithin(read.row(0), read.row(read.rows - 1) + read.bytes);
            store.run(core, part);
        }
    });
}

} // namespace catemu
