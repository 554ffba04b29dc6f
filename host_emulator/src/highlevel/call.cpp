#include "highlevel/call.h"

#include "highlevel/barriers.h"
#include "instructions/arithmetic.h"
#include "instructions/narrow_formats.h"
#include "instructions/vector_operands.h"

namespace catemu::library {

namespace {

constexpr int64_t messageBytes = 128; // at the top of UB, where a vector core keeps its message to the cube core

int64_t bitsIn(const Array& array) { return 8 * widthOf(array) / elementsPerByte(array.narrow); }

Real decoded(const Array& array, uint64_t bits) {
    if (array.narrow != Narrow::None) {
        return decodeNarrow(array.narrow, bits);
    }
    switch (array.type) {
    case Type::F32:
        return __builtin_bit_cast(float, uint32_t(bits));
    case Type::BF16:
        return __builtin_bit_cast(float, uint32_t(bits << 16));
    case Type::F16:
        return _cvtsh_ss(bits);
    case Type::I8:
    case Type::I16:
    case Type::I32:
    case Type::I64:
        return int64_t(bits << (64 - bitsIn(array))) >> (64 - bitsIn(array));
    default:
        return bits;
    }
}

// Integers wrap. A narrow format's bits come from the formula, which knows how to round them.
uint64_t encoded(Type type, Real value) {
    switch (type) {
    case Type::F32:
        return __builtin_bit_cast(uint32_t, float(value));
    case Type::BF16:
        return bfloatOf(__builtin_bit_cast(uint32_t, float(value)));
    case Type::F16:
        return _cvtss_sh(float(value), _MM_FROUND_TO_NEAREST_INT);
    default:
        return std::fabs(value) < 0x1p63 ? int64_t(value) : std::fabs(value) < 0x1p127 ? uint64_t(__int128(value)) : 0;
    }
}

void poison(Memory& ub, const Box& box) {
    for (int64_t row = 0; row < box.rows; ++row) {
        for (int64_t byte = box.row(row); byte < box.row(row) + box.bytes; ++byte) {
            ub.data[byte] = poisonAt(byte);
        }
    }
    ub.undefined.assign(box, true);
}

bool overlap(const Box& a, const Box& b) { return !a.empty() && !b.empty() && a.firstOverlap(b); }

} // namespace

Number rounded(const Number& x, Type type) {
    return type < Type::F16 ? x : Number(decoded({{}, type}, encoded(type, x.value)), x.isUndefined);
}

Array asBits(const Array& array) {
    const int64_t width = widthOf(array);
    const Type type = width == 1 ? Type::U8 : width == 2 ? Type::U16 : width == 4 ? Type::U32 : Type::U64;
    return {array.address, array.isGiven() ? type : Type::Other, Narrow::None, array.isScalar, array.bits};
}

Address stackBuffer() {
    Core& core = Core::current();
    if (!core.buffers.open) {
        core.stop("lifetime", "the stack buffer is what a TPipe has left of UB, and there is no TPipe",
                  "make a TPipe, or pass the function a temporary buffer");
    }
    const int64_t begin = core.buffers.reservedBytes(Space::UB);
    const int64_t end = capacityOf(Space::UB) - (worksInRegisters() ? 0 : messageBytes);
    return bufferAt(Space::UB, begin, std::max<int64_t>(end - begin, 0));
}

void Call::requireWholeBlocks(const char* what, int64_t count, int64_t width) const {
    if (count * width % blockBytes != 0) {
        require(false, format("%s takes %ld bytes, which is not a multiple of 32", what, count * width).c_str());
    }
}

Call::Bound Call::bind(const Array& array, const char* role, const Grid& grid, int64_t alignment, Use use) {
    require(grid.rows >= 0 && grid.columns >= 0, "a length is negative");
    const Place place = instruction.locate(array.address, role, alignment, Space::UB);
    const Box box{0, ceilDiv(grid.columns * bitsIn(array), 8), grid.rows, grid.stride * bitsIn(array) / 8};
    instruction.access(place, box, use);
    return {array, place, grid, box.empty() ? Box{} : box.shifted(place.offset).normalised(), {}};
}

Matrix Call::read(const Array& array, const char* role, const Grid& grid, int64_t alignment) {
    if (!array.isGiven()) {
        return {};
    }
    if (array.isScalar && array.address.space == Space::None) {
        const Matrix scalar(1, 1, true);
        scalar[0] = decoded(array, array.bits);
        return scalar;
    }
    Bound& source = sources.emplace_back(array.isScalar ? bind(array, role, line(1), widthOf(array), Use::Read)
                                                        : bind(array, role, grid, alignment, Use::Read));
    return source.numbers = Matrix(source.grid.rows, source.grid.columns, array.isScalar);
}

Matrix Call::write(const Array& array, const char* role, const Grid& grid, int64_t alignment) {
    if (!array.isGiven()) {
        return {};
    }
    Bound& result = results.emplace_back(bind(array, role, grid, alignment, Use::Write));
    return result.numbers = Matrix(grid.rows, grid.columns);
}

void Call::spoil(const Array& array, const Grid& grid) {
    if (array.isGiven() && !array.isScalar) {
        spoilt.push_back(bind(array, "source", grid, widthOf(array), Use::Write).bytes);
    }
}

void Call::useScratch(const Temporary& temporary, const Scratch& size, int64_t fatalBelow) {
    Core& core = Core::current();
    if (size.most == 0 || (temporary.isStack && !fatalBelow && !core.buffers.open)) {
        return;
    }
    const Address address = temporary.isStack ? stackBuffer() : temporary.address;
    const int64_t bytes = temporary.isStack ? address.end - address.offset : temporary.bytes;
    const auto fault = [&](bool isFatal, const char* kind, const std::string& message, const std::string& hint) {
        isFatal ? core.stop(kind, message, hint) : core.warn(kind, message, hint);
    };
    if (bytes < size.least) {
        fault(bytes < fatalBelow, "capacity",
              format("%s asks for %ld bytes of temporary space, and %s %ld", instruction.name, size.least,
                     temporary.isStack ? "TPipe has left only" : "its buffer has only", bytes),
              temporary.isStack ? "leave that much of UB unallocated, or pass a temporary buffer"
                                : "size the buffer with the host function that its page names");
    }
    if (bytes <= 0) {
        return;
    }
    const Place place = instruction.locate(address, "temporary buffer", blockBytes, Space::UB);
    const Box used{place.offset, std::min(bytes, size.most)};
    for (const auto* operands : {&sources, &results}) {
        for (const Bound& operand : *operands) {
            if (overlap(used, operand.bytes)) {
                fault(fatalBelow && overlap({used.offset, size.least}, operand.bytes), "parameter",
                      format("the temporary buffer of %s overlaps its %s", instruction.name, operand.place.role),
                      "give it bytes of its own");
                return;
            }
        }
    }
    instruction.access(place, {0, used.bytes}, Use::Write);
    spoilt.push_back(used);
}

void Call::checkOverlaps(InPlace inPlace) const {
    for (const Bound& result : results) {
        for (const Bound& source : sources) {
            const bool startsThere = result.bytes.offset == source.bytes.offset;
            if (!overlap(result.bytes, source.bytes) || (startsThere && inPlace == InPlace::Allowed)) {
                continue;
            }
            const std::string message = format("the %s of %s %soverlaps its %s", result.place.role, instruction.name,
                                               startsThere ? "" : "partly ", source.place.role);
            if (!startsThere || inPlace == InPlace::Breaks) {
                Core::current().stop("parameter", message, "give the result bytes of its own");
            }
            Core::current().warn("parameter", message, "its page forbids that, so the result may differ on a device");
        }
    }
}

void Call::load(const Bound& source) {
    const Memory& ub = *source.place.memory;
    const int64_t bits = bitsIn(source.array), bytes = ceilDiv(bits, 8);
    const bool hasUndefined = !source.bytes.empty() && ub.undefined.any(source.bytes);
    for (int64_t row = 0; row < source.grid.rows; ++row) {
        for (int64_t column = 0; column < source.grid.columns; ++column) {
            const int64_t bit = (row * source.grid.stride + column) * bits, byte = source.place.offset + bit / 8;
            uint64_t word = 0;
            std::memcpy(&word, ub.data + byte, bytes);
            source.numbers(row, column) = {decoded(source.array, word >> bit % 8 & lowBits(bits)),
                                           hasUndefined && ub.undefined.get(byte, bytes)};
        }
    }
}

void Call::store(const Bound& result) {
    Memory& ub = *result.place.memory;
    const int64_t bits = bitsIn(result.array), bytes = ceilDiv(bits, 8);
    if (!result.bytes.empty()) {
        ub.define(result.bytes);
    }
    for (int64_t row = 0; row < result.grid.rows; ++row) {
        for (int64_t column = 0; column < result.grid.columns; ++column) {
            const int64_t bit = (row * result.grid.stride + column) * bits, byte = result.place.offset + bit / 8;
            const Number& number = result.numbers(row, column);
            const uint64_t word = encoded(result.array.type, number.value) << bit % 8 | (bit % 8 ? ub.data[byte] : 0);
            std::memcpy(ub.data + byte, &word, bytes);
            if (number.isUndefined) {
                ub.undefined.put(byte, bytes, ~uint64_t{0});
            }
        }
    }
}

// A function may take its tensor in pieces. So all that is sure of a step outside its barriers is that the first one
// reads the source's start, and that the last one writes the result's end.
void Call::showStep(const Bound& operand, Use use) const {
    if (settings.record || operand.bytes.empty()) {
        return;
    }
    const int64_t bytes = std::min(operand.bytes.bytes, blockBytes);
    const int64_t offset = use == Use::Read ? operand.bytes.offset : operand.bytes.end() - bytes;
    Instruction step(instruction.name, instruction.pipe);
    step.access(operand.place, {offset - operand.place.offset, bytes}, use);
    Core::current().issue(step, [] {});
}

void Call::run(InPlace inPlace, const Cost& cost, std::function<void()> formula) {
    checkOverlaps(inPlace);
    int64_t width = cost.slowPasses ? 4 : 2; // those work in float32
    for (const auto* operands : {&sources, &results}) {
        for (const Bound& operand : *operands) {
            instruction.work = std::max(instruction.work, operand.grid.rows * operand.grid.columns);
            width = std::max(width, widthOf(operand.array));
        }
    }
    if (instruction.work == 0) {
        return;
    }
    const int64_t registers = ceilDiv(instruction.work * width, repeatBytes);
    instruction.passes = registers * cost.passes;
    instruction.slowPasses = registers * cost.slowPasses;
    instruction.isGuessed = true;
    Core& core = Core::current();
    const Pipe pipe = instruction.pipe;
    const Barriers barriers =
        worksInRegisters() ? Barriers{false, false, false}
                           : barriersOf(instruction.name, !sources.empty() && sources[0].array.type == Type::F32);
    if (barriers.between) {
        if (!barriers.before) {
            showStep(sources[barriers.firstSource], Use::Read);
        }
        barrier(pipe);
    }
    core.issue(instruction, [&ub = core.memory(Space::UB), sources = sources, results = results,
                             spoilt = std::move(spoilt), formula] {
        std::for_each(sources.begin(), sources.end(), load);
        formula();
        for (const Box& box : spoilt) {
            poison(ub, box);
        }
        std::for_each(results.begin(), results.end(), store);
    });
    if (barriers.between) {
        barrier(pipe);
        if (!barriers.after) {
            showStep(results[0], Use::Write);
        }
    }
    if (!worksInRegisters()) {
        resetMaskAfter({0, -1});
    }
}

} // namespace catemu::library
