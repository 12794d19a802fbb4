#pragma once

#include <cstddef>
#include <type_traits>

/// How a value travels in a call. Two functions are interchangeable if these agree throughout.
struct Shape {
  std::size_t size = 0;
  bool floating = false;
  std::size_t pointee = 0;  ///< The size of what a pointer points at, if that is known.
};

template <typename T>
constexpr Shape shape_of() {
  Shape shape{sizeof(T), std::is_floating_point_v<T>};
  if constexpr (std::is_pointer_v<T>) {
    using Pointee = std::remove_pointer_t<T>;
    if constexpr (!std::is_void_v<Pointee> && requires { sizeof(Pointee); }) {
      shape.pointee = sizeof(Pointee);  // NOLINT(bugprone-sizeof-expression)
    }
  }
  return shape;
}

template <>
constexpr Shape shape_of<void>() {
  return {};
}

template <typename A, typename B>
constexpr bool same_shape() {
  constexpr Shape a = shape_of<A>();
  constexpr Shape b = shape_of<B>();
  return a.size == b.size && a.floating == b.floating && a.pointee == b.pointee;
}

template <typename Ours, typename Theirs>
constexpr bool same_call = false;

template <typename R, typename... A, typename S, typename... B>
  requires(sizeof...(A) == sizeof...(B))
constexpr bool same_call<R(A...), S(B...)> = same_shape<R, S>() && (same_shape<A, B>() && ...);

static_assert(!same_call<int(int*), int(std::size_t*)> && !same_call<int(int), int(int, int)>);
