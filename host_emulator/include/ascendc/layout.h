// Layouts: nested tuples of extents and of strides, and the offset of a coordinate in one.
#pragma once

#include "ascendc/language.h"

namespace AscendC {

#define CATEMU_TUPLE_OF(Name)                                                                                          \
    template <class... Parts>                                                                                          \
    using Name = Std::tuple<Parts...>;                                                                                 \
    template <class... Parts>                                                                                          \
    constexpr Name<Parts...> Make##Name(const Parts&... parts) {                                                       \
        return {parts...};                                                                                             \
    }
CATEMU_TUPLE_OF(Shape)
CATEMU_TUPLE_OF(Stride)
CATEMU_TUPLE_OF(Coord)
#undef CATEMU_TUPLE_OF

} // namespace AscendC

namespace catemu {

template <class Extents>
constexpr int64_t elementsOf(const Extents& extents) {
    if constexpr (!AscendC::Std::is_tuple_v<Extents>) {
        return extents;
    } else if constexpr (AscendC::Std::tuple_size_v<Extents> == 0) {
        return 1;
    } else {
        return elementsOf(extents.first) * elementsOf(extents.rest);
    }
}

} // namespace catemu

namespace AscendC {

// A number that stands for several axes is split among them, the first moving fastest.
template <class T, class U, class S>
constexpr int64_t Crd2Idx(const T& coord, const U& shape, const S& stride) {
    if constexpr (!Std::is_tuple_v<U>) {
        return coord * stride;
    } else if constexpr (Std::tuple_size_v<U> == 0) {
        return 0;
    } else if constexpr (Std::is_tuple_v<T>) {
        return Crd2Idx(coord.first, shape.first, stride.first) + Crd2Idx(coord.rest, shape.rest, stride.rest);
    } else if constexpr (Std::tuple_size_v<U> == 1) {
        return Crd2Idx(coord, shape.first, stride.first);
    } else {
        const int64_t first = catemu::elementsOf(shape.first);
        return Crd2Idx(coord % first, shape.first, stride.first) + Crd2Idx(coord / first, shape.rest, stride.rest);
    }
}

template <class ShapeType, class StrideType>
class Layout {
public:
    constexpr Layout(const ShapeType& shape = {}, const StrideType& stride = {}) : shape(shape), stride(stride) {}

    constexpr const ShapeType& GetShape() const { return shape; }
    constexpr const StrideType& GetStride() const { return stride; }
    template <class T>
    constexpr int64_t operator()(const T& coord) const {
        return Crd2Idx(coord, shape, stride);
    }

private:
    ShapeType shape;
    StrideType stride;
};

template <class ShapeType, class StrideType>
constexpr Layout<ShapeType, StrideType> MakeLayout(const ShapeType& shape, const StrideType& stride) {
    return {shape, stride};
}

template <class T, class ShapeType, class StrideType>
constexpr int64_t Crd2Idx(const T& coord, const Layout<ShapeType, StrideType>& layout) {
    return layout(coord);
}

template <class T>
constexpr bool is_layout_v = false;
template <class ShapeType, class StrideType>
constexpr bool is_layout_v<Layout<ShapeType, StrideType>> = true;
template <class T>
struct is_layout : Std::bool_constant<is_layout_v<T>> {};

} // namespace AscendC
