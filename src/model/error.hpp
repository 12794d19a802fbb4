#pragma once

#include <stdexcept>
#include <utility>

#include "model/text.hpp"

namespace sonotile::core {

/// A failure that the user is told about in one line, which names the dataset, flag or file.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(formatted(format, std::forward<Args>(args)...)) {}
};

/// A run has blown up, or its results are not finite.
class Divergence : public Error {
 public:
  using Error::Error;
};

}  // namespace sonotile::core
