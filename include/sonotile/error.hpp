#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "sonotile/export.h"

namespace sonotile {

/// The values are those of `sonotile_status` in sonotile.h. A Simulation still works after any
/// kind but `failed`.
enum class ErrorKind : std::uint8_t {
  invalid_input = 1,
  out_of_memory,
  diverged,
  not_settled,  ///< A steady-state result was asked of a wave that still changes.
  cancelled,
  busy,         ///< Another thread is using the Simulation.
  unavailable,  ///< A GPU, a library or a transport that was asked for is not there.
  failed,       ///< A device or another rank has failed.
};

/// Everything that the library throws. The message is one line that names the cause.
class SONOTILE_API Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace sonotile
