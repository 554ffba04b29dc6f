#include "instructions/accumulator.h"

#include <cstring>

#include "instructions/arithmetic.h"

extern "C" void scipy_cblas_sgemm(int order, int transposeA, int transposeB, int m, int n, int k, float alpha,
                                  const float* a, int lda, const float* b, int ldb, float beta, float* c, int ldc);

namespace catemu {

namespace {

// 256 products of int8 values sum to less than 2^24, so float arithmetic on a panel is exact for them too.
constexpr int64_t panelK = 256, panelStride = panelK + 16;
constexpr int rowMajor = 101, plain = 111, transposed = 112;

float roundToHf32(float value, int mantissaBits, bool tiesAway) {
    uint32_t bits;
    std::memcpy(&bits, &value, sizeof(bits));
    const int dropped = 23 - mantissaBits;
    const uint32_t rounded = (bits + (1U << (dropped - 1)) - (tiesAway ? 0 : ~bits >> dropped & 1)) >> dropped
                                                                                                           << dropped;
    const bool finite = (bits & 0x7f800000) != 0x7f800000;
    std::memcpy(&value, finite ? &rounded : &bits, sizeof(bits));
    return value;
}

// Which lines have an undefined element among their first k. Padding beyond that is ignored, as Mmad ignores it.
std::vector<int64_t> undefinedLines(const Fractals& source, int64_t kBytes) {
    std::vector<int64_t> lines;
    const Marks& marks = source.place.memory->undefined;
    const int64_t blocks = ceilDiv(kBytes, 32), hull = source.offset(source.lines - 1, blocks - 1) + 32;
    if (!marks.any({source.place.offset, hull})) {
        return lines;
    }
    for (int64_t line = 0; line < source.lines; ++line) {
        for (int64_t block = 0; block < blocks; ++block) {
            if (marks.get(source.place.offset + source.offset(line, block),
                          std::min<int64_t>(32, kBytes - 32 * block))) {
                lines.push_back(line);
                break;
            }
        }
    }
    return lines;
}

void markResult(const Product& p) {
    Marks& marks = p.c.memory->undefined;
    const int64_t m = p.a.lines, n = p.b.lines, stripBytes = roundUp(m, 16) * 64, strips = ceilDiv(n, 16);
    const auto column = [&](int64_t index) {
        return Box{p.c.offset + index / 16 * stripBytes + index % 16 * 4, 4, m, 64};
    };
    if (p.zero || p.bias) {
        marks.assign({p.c.offset, strips * stripBytes}, true);
        marks.assign({p.c.offset, m * 64, n / 16, stripBytes}, false);
        marks.assign({p.c.offset + n / 16 * stripBytes, n % 16 * 4, m, 64}, false);
    }
    for (int64_t index = 0; p.bias && index < n; ++index) {
        if (p.bias->memory->undefined.get(p.bias->offset + 4 * index, 4)) {
            marks.assign(column(index), true);
        }
    }
    for (const int64_t row : undefinedLines(p.a, p.k * widthOf(p.input))) {
        marks.assign({p.c.offset + row * 64, 64, strips, stripBytes}, true);
    }
    for (const int64_t index : undefinedLines(p.b, p.k * widthOf(p.input))) {
        marks.assign(column(index), true);
    }
}

template <Type type>
void widenLines(const Fractals& source, float* panel, int64_t firstBlock, int64_t blocks) {
    constexpr int perBlock = type == Type::F32 ? 8 : type == Type::I8 ? 32 : 16;
    for (int64_t line = 0; line < source.lines; ++line) {
        const uint8_t* from = source.place.at(source.offset(line, firstBlock));
        for (int64_t block = 0; block < blocks; ++block) {
            widen<type>(panel + line * panelStride + block * perBlock, from + block * source.kStride, perBlock);
        }
    }
}

} // namespace

uint32_t* Accumulator::element(int64_t row, int64_t column) const {
    return reinterpret_cast<uint32_t*>(c.at(column / 16 * roundUp(m, 16) * 64 + row * 64 + column % 16 * 4));
}

void Accumulator::open(const Product& p) {
    flush();
    c = p.c;
    m = p.a.lines;
    n = p.b.lines;
    integer = p.input == Type::I8;
    if (!sums) {
        sums.reset(new uint32_t[c.memory->size / 4]);
        partial.reset(new float[c.memory->size / 4]);
    }
    if (m > capacityA) {
        panelA.reset(new float[(capacityA = m) * panelStride + 32]);
    }
    if (n > capacityB) {
        panelB.reset(new float[(capacityB = n) * panelStride + 32]);
    }
    empty = p.zero && !p.bias;
    for (int64_t row = 0; row < m && !empty; ++row) {
        for (int64_t column = 0; column < n; column += 16) {
            const void* source = p.bias ? static_cast<void*>(p.bias->at(4 * column)) : element(row, column);
            std::memcpy(&sums[row * n + column], source, 4 * std::min<int64_t>(16, n - column));
        }
    }
}

void Accumulator::pack(const Product& p, const Fractals& source, float* panel, int64_t firstBlock,
                       int64_t count) const {
    const auto widenAll = p.input == Type::F16    ? widenLines<Type::F16>
                          : p.input == Type::BF16 ? widenLines<Type::BF16>
                          : p.input == Type::I8   ? widenLines<Type::I8>
                                                  : widenLines<Type::F32>;
    widenAll(source, panel + packed, firstBlock, ceilDiv(count * widthOf(p.input), 32));
    for (int64_t line = 0; p.hf32Bits && line < source.lines; ++line) {
        float* values = panel + line * panelStride + packed;
        for (int64_t index = 0; index < count; ++index) {
            values[index] = roundToHf32(values[index], p.hf32Bits, p.hf32TiesAway);
        }
    }
}

void Accumulator::add(const Product& p) {
    const bool sameTile =
        m == p.a.lines && n == p.b.lines && c.offset == p.c.offset && integer == (p.input == Type::I8);
    if (p.zero || p.bias || !sameTile) {
        open(p);
    }
    if (settings.check) {
        markResult(p);
    }
    const int64_t perBlock = 32 / widthOf(p.input);
    for (int64_t done = 0; done < p.k;) {
        if (packed + perBlock > panelK) {
            multiplyPanels();
        }
        const int64_t count = std::min(p.k - done, (panelK - packed) / perBlock * perBlock);
        pack(p, p.a, panelA.get(), done / perBlock, count);
        pack(p, p.b, panelB.get(), done / perBlock, count);
        packed += count;
        done += count;
    }
}

void Accumulator::multiplyPanels() {
    float* target = integer ? partial.get() : reinterpret_cast<float*>(sums.get());
    scipy_cblas_sgemm(rowMajor, plain, transposed, m, n, packed, 1, panelA.get(), panelStride, panelB.get(),
                      panelStride, integer || empty ? 0 : 1, target, n);
    const uint32_t kept = empty ? 0 : ~0U;
    for (int64_t index = 0, count = integer ? m * n : 0; index < count; ++index) {
        sums[index] = (sums[index] & kept) + static_cast<int32_t>(target[index]);
    }
    packed = 0;
    empty = false;
}

void Accumulator::flush() {
    if (m == 0) {
        return;
    }
    multiplyPanels();
    for (int64_t column = 0; column < n; column += 16) {
        uint32_t* strip = element(0, column);
        for (int64_t row = 0; row < m; ++row) {
            if (column + 16 <= n) {
                std::memcpy(strip + 16 * row, &sums[row * n + column], 64);
            } else {
                std::memcpy(strip + 16 * row, &sums[row * n + column], 4 * (n - column));
            }
        }
    }
    m = 0;
}

} // namespace catemu
