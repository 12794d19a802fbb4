#pragma once

#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/text.hpp"

namespace ferry {

template <typename T>
concept Plain = std::is_trivially_copyable_v<T>;

// Plain values, strings and vectors of them as bytes, for another rank of the same build.

template <Plain T>
void put(std::string& out, const T& value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof(T));
}

inline void put(std::string& out, const std::string& value) {
  put(out, value.size());
  out += value;
}

template <typename T>
void put(std::string& out, const std::vector<T>& values) {
  put(out, values.size());
  for (const T& value : values) put(out, value);
}

template <typename... Values>
std::string packed(const Values&... values) {
  std::string out;
  (put(out, values), ...);
  return out;
}

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool empty() const { return rest_.empty(); }

  template <typename... Values>
  void read(Values&... values) {
    (get(values), ...);
  }

  template <typename T>
  T next() {
    T value{};
    get(value);
    return value;
  }

 private:
  std::string_view take(std::size_t bytes) {
    if (bytes > rest_.size()) fail(Failure::communication, "the ranks' calls are out of step");
    const std::string_view taken = rest_.substr(0, bytes);
    rest_.remove_prefix(bytes);
    return taken;
  }

  template <Plain T>
  void get(T& value) {
    take(sizeof(T)).copy(reinterpret_cast<char*>(&value), sizeof(T));
  }
  void get(std::string& value) { value = take(next<std::size_t>()); }
  template <typename T>
  void get(std::vector<T>& values) {
    for (auto count = next<std::size_t>(); count > 0; --count) values.push_back(next<T>());
  }

  std::string_view rest_;
};

}  // namespace ferry
