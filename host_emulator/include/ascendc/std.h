// AscendC::Std, the part of the C++ library that device code has, and the devkit's own type traits.
#pragma once

#include <type_traits>
#include <utility>

#include "ascendc/qualifiers.h"

namespace AscendC {
namespace Std {

using std::add_const, std::add_const_t, std::add_cv, std::add_cv_t, std::add_lvalue_reference,
    std::add_lvalue_reference_t, std::add_pointer, std::add_pointer_t, std::add_rvalue_reference,
    std::add_rvalue_reference_t, std::add_volatile, std::add_volatile_t;
using std::bool_constant, std::false_type, std::integral_constant, std::true_type;
using std::conditional, std::conditional_t, std::decay, std::decay_t, std::enable_if, std::enable_if_t;
using std::declval, std::forward, std::index_sequence, std::make_index_sequence, std::move;
using std::is_array, std::is_array_v, std::is_base_of, std::is_base_of_v, std::is_class, std::is_class_v, std::is_const,
    std::is_const_v, std::is_convertible, std::is_convertible_v, std::is_function, std::is_function_v, std::is_integral,
    std::is_integral_v, std::is_lvalue_reference, std::is_lvalue_reference_v, std::is_pointer, std::is_pointer_v,
    std::is_reference, std::is_reference_v, std::is_rvalue_reference, std::is_rvalue_reference_v, std::is_same,
    std::is_same_v, std::is_union, std::is_union_v, std::is_void, std::is_void_v;
using std::remove_const, std::remove_const_t, std::remove_cv, std::remove_cv_t, std::remove_extent,
    std::remove_extent_t, std::remove_pointer, std::remove_pointer_t, std::remove_reference, std::remove_reference_t,
    std::remove_volatile, std::remove_volatile_t;

template <class T>
using remove_cvref = remove_cv<remove_reference_t<T>>;
template <class T>
using remove_cvref_t = remove_cv_t<remove_reference_t<T>>;

template <class T, class U>
using IsSame = is_same<T, U>;

template <class T, class... Candidates>
constexpr bool is_one_of_v = (is_same_v<T, Candidates> || ...);
template <class T, class... Candidates>
struct is_one_of : bool_constant<is_one_of_v<T, Candidates...>> {};

template <class T>
constexpr bool is_floating_point_v = is_one_of_v<remove_cv_t<T>, _Float16, float, double, long double>;
template <class T>
struct is_floating_point : bool_constant<is_floating_point_v<T>> {};

template <size_t value>
using Int = integral_constant<size_t, value>;

template <auto value, class T>
struct is_constant : false_type {};
template <auto value, class T, T own>
struct is_constant<value, integral_constant<T, own>> : bool_constant<value == own> {};

template <class T, class U>
constexpr auto min(const T& src0, const U& src1) {
    return src0 < src1 ? src0 : src1;
}
template <class T, class U>
constexpr auto max(const T& src0, const U& src1) {
    return src0 > src1 ? src0 : src1;
}
template <class T, class U>
constexpr auto ceil_division(const T& num1, const U& num2) {
    return (num1 + num2 - 1) / num2;
}
template <class T, class U>
constexpr auto ceil_align(const T& num1, const U& num2) {
    return ceil_division(num1, num2) * num2;
}
template <class T>
T abs(const T src) {
    static_assert(is_one_of_v<T, int8_t, int16_t, int32_t, int64_t, float>, "abs does not support this type");
    return src <= 0 ? 0 - src : src;
}
template <class T>
T sqrt(const T src) {
    static_assert(is_one_of_v<T, int64_t, float>, "sqrt does not support this type");
    return __builtin_sqrtl(src);
}

template <class... Elements>
class tuple {};

template <class First, class... Rest>
class tuple<First, Rest...> {
public:
    constexpr tuple() : first(), rest() {}
    constexpr tuple(const First& first, const Rest&... rest) : first(first), rest(rest...) {}

    template <class... Others>
    constexpr tuple& operator=(const tuple<Others...>& other) {
        first = other.first;
        rest = other.rest;
        return *this;
    }

    First first;
    tuple<Rest...> rest;
};

template <class Tuple>
struct tuple_size;
template <class Tuple>
struct tuple_size<const Tuple> : tuple_size<Tuple> {};
template <class... Elements>
struct tuple_size<tuple<Elements...>> : Int<sizeof...(Elements)> {};
template <class Tuple>
constexpr size_t tuple_size_v = tuple_size<Tuple>::value;

template <size_t index, class Tuple>
struct tuple_element;
template <size_t index, class Tuple>
struct tuple_element<index, const Tuple> : add_const<typename tuple_element<index, Tuple>::type> {};
template <size_t index, class First, class... Rest>
struct tuple_element<index, tuple<First, Rest...>>
    : conditional_t<index == 0, enable_if<true, First>, tuple_element<index - 1, tuple<Rest...>>> {};

template <class T>
constexpr bool is_tuple_v = false;
template <class T>
constexpr bool is_tuple_v<const T> = is_tuple_v<T>;
template <class... Elements>
constexpr bool is_tuple_v<tuple<Elements...>> = true;
template <class T>
struct is_tuple : bool_constant<is_tuple_v<T>> {};

template <size_t index, class Tuple, class = enable_if_t<is_tuple_v<remove_reference_t<Tuple>>>>
constexpr auto& get(Tuple&& t) {
    if constexpr (index == 0) {
        return t.first;
    } else {
        return get<index - 1>(t.rest);
    }
}

template <class... Elements>
constexpr tuple<decay_t<Elements>...> make_tuple(Elements&&... args) {
    return {args...};
}
template <class... Elements>
constexpr tuple<Elements&...> tie(Elements&... args) {
    return {args...};
}

} // namespace Std

struct TrueType : Std::true_type {};
struct FalseType : Std::false_type {};
template <class T, class U>
struct IsSameType : Std::is_same<T, U> {};
template <bool condition, class T, class U>
struct Conditional : Std::conditional<condition, T, U> {};

template <class T, class... Candidates>
constexpr bool SupportType() {
    return Std::is_one_of_v<T, Candidates...>;
}
template <class T, int... sizes>
constexpr bool SupportBytes() {
    return ((sizeof(T) == sizes) || ...);
}
template <auto value, auto... candidates>
constexpr bool SupportEnum() {
    return ((value == candidates) || ...);
}

template <class T>
using PrimT = T;

} // namespace AscendC
