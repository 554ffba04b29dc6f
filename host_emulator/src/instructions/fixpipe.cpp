// Fixpipe: from L0C's fractals to a matrix in GM, UB or L1.
#include <cstring>

#include "instructions/accumulator.h"
#include "instructions/arithmetic.h"
#include "instructions/transfer.h"
#include "instructions/unit_flags.h"
#include "machine/launch.h"

namespace catemu {

namespace {

constexpr int64_t most16Bits = 65535;

// Holds a converted matrix row by row, on its way out.
struct Staging : Extension {
    Memory memory{Space::L0C, settings.chip.capacity[static_cast<int>(Space::L0C)]};
};

// A rectangle of L0C and where it goes.
struct Part {
    Place to, from;
    int64_t firstRow, firstColumn, rows, columns;
};

struct Store {
    Type toType, fromType;
    MatrixLayout layout;
    int64_t fromStride, toStride, stripColumns;
    bool relu;
    StoreMode mode;

    int64_t source(const Part& part, int64_t row, int64_t column) const {
        return (part.firstColumn + column) / 16 * fromStride + (part.firstRow + row) * 64;
    }

    // Calls `visit` with each box of the destination and the box of the staged matrix that fills it.
    template <class Visit>
    void pieces(const Part& part, Visit visit) const {
        const int64_t width = widthOf(toType), rowBytes = part.columns * width;
        if (layout == MatrixLayout::RowMajor) {
            visit(Box{0, rowBytes, part.rows, toStride}, Box{0, rowBytes, part.rows, rowBytes});
            return;
        }
        const int64_t step = layout == MatrixLayout::NZ ? stripColumns : 1;
        for (int64_t column = 0; column < part.columns; column += step) {
            const int64_t bytes = std::min(step, part.columns - column) * width;
            visit(Box{column / step * toStride, bytes, part.rows, step * width},
                  Box{column * width, bytes, part.rows, rowBytes});
        }
    }

    void run(Core& core, const Part& part) const {
        Memory& staged = core.extension<Staging>().memory;
        const int width = widthOf(toType);
        const Marks& marks = part.from.memory->undefined;
        const bool undefined =
            marks.any({part.from.offset + source(part, 0, 0), part.rows * 64, ceilDiv(part.columns, 16), fromStride});
        staged.undefined.assign({0, part.rows * part.columns * width}, false);
        std::vector<uint32_t> values(roundUp(part.columns, 16));
        for (int64_t row = 0; row < part.rows; ++row) {
            for (int64_t column = 0; column < part.columns; column += 16) {
                std::memcpy(&values[column], part.from.at(source(part, row, column)), 64);
                if (undefined) {
                    const int count = std::min<int64_t>(16, part.columns - column);
                    staged.undefined.putLanes((row * part.columns + column) * width, count, width,
                                              marks.lanes(part.from.offset + source(part, row, column), count, 4));
                }
            }
            if (relu) {
                compute(Op::Relu, fromType, values.data(), values.data(), nullptr, part.columns);
            }
            convert(toType, staged.data + row * part.columns * width, fromType, values.data(), part.columns,
                    Rounding::None);
        }
        pieces(part, [&](const Box& to, const Box& from) { transfer(part.to, to, {&staged}, from, mode); });
    }
};

// The 3510 can send a result straight into a vector core's UB, or half into each one's.
std::vector<Part> splitBetweenVectorCores(Core& core, const Instruction& check, const Fixpipe& p, Part whole) {
    const std::vector<Core*> vectors = core.launch.coresOf(core, CoreKind::Vector);
    check.require(on3510(), "only the 3510 has a path from L0C to UB");
    check.require(vectors.size() > size_t(p.dualDestination || p.subBlock),
                  "the vector core that it writes to is not in this kernel");
    check.require(p.dualDestination <= 2, "dualDstCtl is 0, 1 or 2");
    check.require(p.dualDestination != 1 || whole.rows % 2 == 0, "splitting by rows needs an even mSize");
    check.require(p.dualDestination != 2 || whole.columns % 32 == 0,
                  "splitting by columns needs nSize a multiple of 32");
    check.require(!p.dualDestination || (p.toType == p.fromType && !p.relu),
                  "two destinations allow no conversion or ReLU");
    whole.to.memory = &vectors[p.dualDestination ? 0 : p.subBlock]->memory(Space::UB);
    if (!p.dualDestination) {
        return {whole};
    }
    (p.dualDestination == 1 ? whole.rows : whole.columns) /= 2;
    Part second = whole;
    second.to.memory = &vectors[1]->memory(Space::UB);
    (p.dualDestination == 1 ? second.firstRow : second.firstColumn) =
        p.dualDestination == 1 ? whole.rows : whole.columns;
    return {whole, second};
}

} // namespace

void fixpipe(const Fixpipe& p) {
    Core& core = Core::current();
    if (!core.executes(CoreKind::Cube, "Fixpipe")) {
        return;
    }
    Instruction out("Fixpipe", Pipe::FIX);
    const bool nz = p.layout == MatrixLayout::NZ, toGm = p.to.space == Space::GM;
    const int64_t rows = out.ranged("mSize", p.m, 0, nz || on3510() ? most16Bits : 8192);
    const int64_t columns = out.ranged("nSize", p.n, 0, 4095);
    const int64_t matrices = nz ? 1 : out.ranged("ndNum", p.matrices, 0, most16Bits);
    if (rows * columns * matrices == 0) {
        return;
    }
    out.require(on3510() || p.layout != MatrixLayout::ColumnMajor, "only the 3510 writes column-major");
    out.require(!p.splitChannels || (nz && p.toType == Type::F32), "channels are split only for float in NZ");
    const Place from = out.locate(p.from, "source", 64, Space::L0C);
    const Place to = out.locate(p.to, "destination", toGm && !nz ? widthOf(p.toType) : 32,
                                toGm || p.to.space == Space::UB ? p.to.space : Space::L1);
    const Store store{p.toType,
                      p.fromType,
                      p.layout,
                      out.ranged("srcStride", p.fromStride, 0, most16Bits) * 64,
                      out.ranged("dstStride", p.toStride, 1, UINT32_MAX) * p.toStrideBytes,
                      p.splitChannels ? 8 : 16,
                      p.relu,
                      StoreMode::of(core, to)};
    const int64_t fromMatrix = matrices == 1 ? 0
                               : on3510()    ? out.ranged("srcNdStride", p.fromMatrixStride, 0, most16Bits) * 64
                                             : out.ranged("srcNdStride", p.fromMatrixStride, 1, 512) * 1024;
    const int64_t toMatrix =
        matrices == 1 ? 0 : out.ranged("dstNdStride", p.toMatrixStride, 1, UINT32_MAX) * widthOf(p.toType);
    const Box strips{0, rows * 64, ceilDiv(columns, 16), store.fromStride};
    out.require(rows * roundUp(columns, 16) * 4 <= from.memory->size, "mSize x nSize is more than L0C holds");
    std::vector<Part> parts;
    for (int64_t matrix = 0; matrix < matrices; ++matrix) {
        Part whole{to, from, 0, 0, rows, columns};
        whole.to.offset += matrix * toMatrix;
        whole.from.offset += matrix * fromMatrix;
        out.access(whole.from, strips, Use::Read);
        for (const Part& part :
             to.space() == Space::UB ? splitBetweenVectorCores(core, out, p, whole) : std::vector{whole}) {
            store.pieces(part, [&](const Box& box, const Box&) {
                out.require(box.rows == 1 || box.stride >= box.bytes, "dstStride makes the rows overlap");
                out.access(part.to, box, store.mode.use());
            });
            parts.push_back(part);
        }
    }
    if (matrices > 1 && p.unitFlag.value) {
        unsupported("Fixpipe of several matrices with a unit flag");
    }
    UnitFlags::issue(core, std::move(out), p.unitFlag, strips.shifted(from.offset), [&core, store, parts] {
        core.extension<Accumulator>().flush();
        for (const Part& part : parts) {
            store.run(core, part);
        }
    });
}

} // namespace catemu
