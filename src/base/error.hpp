#pragma once

#include <ferry/error.hpp>
#include <utility>

#include "base/settings.hpp"
#include "base/text.hpp"

namespace sonotile::core {

/// A failure that the user is told about in one line, which names the dataset, setting or file. It
/// is a ferry::Error, so that its kind survives when one rank tells the others.
class Error : public ferry::Error {
 public:
  /// Bad input.
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : Error(ferry::Failure::invalid_argument, format, std::forward<Args>(args)...) {}

  template <typename... Args>
  Error(ferry::Failure kind, fmt::format_string<Args...> format, Args&&... args)
      : ferry::Error(kind, formatted(format, std::forward<Args>(args)...)) {}
};

/// A run has blown up, or its results are not finite. All ranks throw it together.
class Divergence : public Error {
 public:
  using Error::Error;
};

/// A wave has not settled, so it has no steady state to give.
class Unsettled : public Error {
 public:
  using Error::Error;
};

}  // namespace sonotile::core
