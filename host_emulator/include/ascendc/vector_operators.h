// Operators on whole tensors, as in `z = x + y`. Each is one instruction on the elements of `z`.
#pragma once

#include "ascendc/vector.h"
#include "ascendc/vector_select.h"

namespace catemu {

template <class Compute>
struct TensorFormula {
    Compute into;
};
template <class Compute>
TensorFormula<Compute> tensorFormula(Compute compute) {
    return {compute};
}

} // namespace catemu

namespace AscendC {

#define CATEMU_OPERATOR_ON_TENSORS(symbol, ...)                                                                        \
    template <class T>                                                                                                 \
    auto operator symbol(const LocalTensor<T>& a, const LocalTensor<T>& b) {                                           \
        return catemu::tensorFormula([&a, &b](const auto& dst) { __VA_ARGS__; });                                      \
    }
CATEMU_OPERATOR_ON_TENSORS(+, Add(dst, a, b, dst.GetSize()))
CATEMU_OPERATOR_ON_TENSORS(-, Sub(dst, a, b, dst.GetSize()))
CATEMU_OPERATOR_ON_TENSORS(*, Mul(dst, a, b, dst.GetSize()))
CATEMU_OPERATOR_ON_TENSORS(/, Div(dst, a, b, dst.GetSize()))
CATEMU_OPERATOR_ON_TENSORS(&, And(dst, a, b, dst.GetSize()))
CATEMU_OPERATOR_ON_TENSORS(|, Or(dst, a, b, dst.GetSize()))
CATEMU_OPERATOR_ON_TENSORS(<, Compare(dst, a, b, CMPMODE::LT, a.GetSize()))
CATEMU_OPERATOR_ON_TENSORS(>, Compare(dst, a, b, CMPMODE::GT, a.GetSize()))
CATEMU_OPERATOR_ON_TENSORS(==, Compare(dst, a, b, CMPMODE::EQ, a.GetSize()))
CATEMU_OPERATOR_ON_TENSORS(!=, Compare(dst, a, b, CMPMODE::NE, a.GetSize()))
CATEMU_OPERATOR_ON_TENSORS(<=, Compare(dst, a, b, CMPMODE::LE, a.GetSize()))
CATEMU_OPERATOR_ON_TENSORS(>=, Compare(dst, a, b, CMPMODE::GE, a.GetSize()))
#undef CATEMU_OPERATOR_ON_TENSORS

} // namespace AscendC
