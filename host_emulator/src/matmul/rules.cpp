// What the Matmul API's pages ask of an object's types, its tiling and its tensors.
#include "matmul/rules.h"

namespace catemu::matmul {

namespace {

template <class T, class... Others>
bool isOneOf(T value, Others... others) {
    return ((value == others) || ...);
}

bool isFloat8(const Operand& operand) { return isOneOf(operand.narrow, Narrow::E4M3, Narrow::E5M2); }
bool isFloat4(const Operand& operand) { return isOneOf(operand.narrow, Narrow::E2M1, Narrow::E1M2); }

void checkTypes(const Object& object) {
    const Operand &a = object.a, &b = object.b, &c = object.c;
    const bool same = a.type == b.type && a.narrow == b.narrow, small = isFloat8(a) && isFloat8(b);
    if (object.aScales.space != Space::None || object.bScales.space != Space::None) {
        require(object.aScales.space != Space::None && object.bScales.space != Space::None &&
                    (small || (isFloat4(a) && isFloat4(b))) && isOneOf(c.type, Type::F16, Type::BF16, Type::F32),
                "with scales, Matmul takes two 8-bit or two 4-bit floats, and gives half, bfloat16_t or float");
        return;
    }
    const bool hasInt4 = a.narrow == Narrow::Int4 && chipHas(Feature::Int4Products);
    require(small || (same && (hasInt4 || a.narrow == Narrow::HiF8 ||
                               isOneOf(a.type, Type::F16, Type::BF16, Type::F32, Type::I8))),
            "Matmul does not multiply these types of A and B on this chip");
    const bool isCast = sumsIntegers(object) ? c.type == Type::I32 : isOneOf(c.type, Type::F16, Type::BF16, Type::F32);
    require(isCast || object.options.mayScale, "Matmul does not give this type of C for these operands on this chip");
}

void checkPlaces(const Object& object) {
    for (const Operand* operand : {&object.a, &object.b, &object.c}) {
        const bool isResult = operand == &object.c;
        require(isOneOf(operand->format, Format::ND, Format::NZ) || (operand->format == Format::Aligned && isResult) ||
                    (isOneOf(operand->format, Format::Vector, Format::Scalar) && !isResult) ||
                    (operand->format == Format::ColumnMajor && chipHas(Feature::ColumnMajorCopies) &&
                     operand->space == Space::GM),
                "Matmul does not take this CubeFormat for this matrix on this chip");
        require(!isOneOf(operand->space, Space::L1, Space::L0C) || operand->format == Format::NZ ||
                    operand->format == Format::Vector,
                "a Matmul matrix in TSCM or CO1 must be in the NZ format");
    }
    const Options& options = object.options;
    require(!options.splitsChannels ||
                (object.c.format == Format::NZ && object.c.type == Type::F32 && object.c.space == Space::GM),
            "isEnableChannelSplit needs a result of float, in NZ and in GM");
    require(!options.relu || chipHas(Feature::PathsBetweenCores), "this chip's Matmul has no enableRelu");
    require(!isOneOf(options.policy, Policy::SplitM, Policy::SplitN) ||
                (options.sharesBoth && object.c.space == Space::UB && chipHas(Feature::PathsBetweenCores)),
            "the SplitM and SplitN policies need the 950, a result in UB, and IBSHARE for both A and B");
    require(options.policy != Policy::Buffer33 || (options.isMdl && object.role == Role::Direct),
            "the NBuffer33 policy needs the MDL template, and no vector core as a client");
    require(object.indices.space == Space::None || (object.a.type == Type::I8 && options.isMdl &&
                                                    object.role == Role::Direct && chipHas(Feature::SparseProducts)),
            "a sparse Matmul needs the A2 or A3, int8_t, the MDL template, and no vector core as a client");
}

} // namespace

void checkTiling(const Object& object) {
    const auto& tiling = object.tiling;
    require(std::min({tiling.baseM, tiling.baseN, tiling.baseK, tiling.stepKa, tiling.stepKb}) > 0,
            "Matmul needs a tiling that GetTiling has filled");
}

void checkReady(const Object& object) {
    require(object.role != Role::None, "a Matmul object needs REGIST_MATMUL_OBJ or Init first");
    checkTiling(object);
    checkTypes(object);
    checkPlaces(object);
    const auto& tiling = object.tiling;
    const int64_t m = tiling.baseM, n = tiling.baseN, kBytes = int64_t{tiling.baseK} * object.a.bits / 8;
    const bool isSparse = object.indices.space != Space::None;
    require((m % 16 == 0 || m >= tiling.singleCoreM) && (n % 16 == 0 || n >= tiling.singleCoreN) &&
                (kBytes % 32 == 0 || tiling.baseK >= tiling.singleCoreK),
            "baseM and baseN must be multiples of 16, and baseK whole 32-byte blocks");
    require((object.aScales.space == Space::None && !isSparse) || tiling.baseK % 64 == 0,
            "with scales or a sparse B, baseK must be a multiple of 64");
    require(std::max(tiling.dbL0A, 1) * m * kBytes <= capacityOf(Space::L0A) &&
                std::max(tiling.dbL0B, 1) * n * kBytes / (isSparse + 1) <= capacityOf(Space::L0B) &&
                std::max(tiling.dbL0C, 1) * m * n * 4 <= capacityOf(Space::L0C),
            "the tiling's base blocks, times dbL0A, dbL0B and dbL0C, must fit L0A, L0B and L0C");
    const auto inL1 = [&](const Operand& operand, int64_t blocks, int64_t lines) {
        return operand.space == Space::L1 ? 0 : blocks * lines * kBytes;
    };
    require(inL1(object.a, tiling.depthA1, m) + inL1(object.b, tiling.depthB1, n) / (isSparse + 1) <=
                capacityOf(Space::L1),
            "the tiling's depthA1 and depthB1 base blocks must fit L1");
}

void checkOperands(const Object& object) {
    const auto isSet = [](const Operand& operand) {
        return operand.space == Space::None || operand.address.space != Space::None || operand.isScalar;
    };
    require((isSet(object.a) || object.options.copyA) && (isSet(object.b) || object.options.copyB),
            "Matmul needs SetTensorA and SetTensorB first");
    require(isSet(object.aScales) && isSet(object.bScales), "Matmul needs SetTensorScaleA and SetTensorScaleB first");
    require(isSet(object.indices) && (object.indices.space == Space::None || object.b.transposed),
            "a sparse Matmul needs SetSparseIndex first, and a transposed B");
    require(object.a.narrow != Narrow::Int4 || !object.a.transposed, "an A of int4b_t cannot be transposed");
}

void checkBias(const Object& object) {
    const Type type = object.bias.type;
    require(sumsIntegers(object)
                ? type == Type::I32
                : isOneOf(type, Type::F32, Type::F16) || (type == Type::BF16 && chipHas(Feature::Bfloat16Bias)),
            "Matmul does not take a bias of this type with these operands");
}

} // namespace catemu::matmul
