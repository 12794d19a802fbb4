#pragma once

#include <cstddef>
#include <iterator>
#include <type_traits>
#include <utility>

#if __cplusplus >= 202002L
#include <span>
#endif

namespace ferry {

/// A view of an array, for interfaces that C++17 must compile. It is made from a `std::vector`,
/// a `std::array`, a plain array or a `std::span`, and it converts to a `std::span`.
template <typename T>
class Span {
  template <typename Array>
  using Element = std::remove_pointer_t<decltype(std::data(std::declval<Array&>()))>;
  template <typename Other>
  using IfCompatible = std::enable_if_t<std::is_convertible_v<Other (*)[], T (*)[]>>;

 public:
  Span() = default;
  /// This is a template so that `{0, n}` is never taken for a null pointer and a size.
  template <typename Other, typename = IfCompatible<Other>>
  Span(Other* data, std::size_t size) : data_(data), size_(size) {}
  template <typename Array, typename = IfCompatible<Element<Array>>>
  Span(Array&& array)  // NOLINT(*-explicit-*,*-forwarding-reference-overload,*-std-forward)
      : Span(std::data(array), std::size(array)) {}

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t size_bytes() const { return size_ * sizeof(T); }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] T* begin() const { return data_; }
  [[nodiscard]] T* end() const { return data_ + size_; }
  T& operator[](std::size_t index) const { return data_[index]; }

 private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace ferry

#ifdef __cpp_lib_ranges
// A `std::span` accepts a temporary range only if its elements outlive it.
template <typename T>
inline constexpr bool std::ranges::enable_borrowed_range<ferry::Span<T>> = true;
#endif
