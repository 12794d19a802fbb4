#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace sonotile {

/// A failure that the user is told about in one line, which names the dataset, flag or file.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

}  // namespace sonotile
