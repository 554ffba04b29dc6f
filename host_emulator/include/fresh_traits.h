// Stands for namespace std in the headers of tla::tuple. It must stay out of the precompiled header.
//
// For a template that came from the precompiled header, the compiler hashes the arguments at every use, in time that
// is exponential in their nesting. With the real traits, a TreeVisitor ten nodes deep would take minutes.
#pragma once

#include <array>
#include <tuple>
#include <type_traits>

namespace catemu_std {

using namespace ::std;

template <class T>
struct is_empty : bool_constant<__is_empty(T)> {};

template <class T>
struct is_integral : bool_constant<__is_integral(T)> {};

template <class T>
using remove_cv_t = __remove_cv(T);

template <class T>
using remove_reference_t = __remove_reference_t(T);

template <class T>
struct tuple_size {};
template <class T>
struct tuple_size<const T> : tuple_size<T> {};
template <class... T>
struct tuple_size<tuple<T...>> : integral_constant<size_t, sizeof...(T)> {};
template <class T, class U>
struct tuple_size<pair<T, U>> : integral_constant<size_t, 2> {};
template <class T, size_t size>
struct tuple_size<array<T, size>> : integral_constant<size_t, size> {};

} // namespace catemu_std
