#pragma once

#include <stdexcept>
#include <string>

namespace ferry {

/// Why an operation failed. The values are those of `ferry_status` in ferry.h.
enum class Failure {
  invalid_argument = 1,
  unavailable = 2,  ///< A library, a device or a demanded path is not there.
  out_of_memory = 3,
  device = 4,  ///< The CUDA driver reported an error.
  communication = 5,
  io = 6,
  timeout = 7,
  peer = 8,  ///< Another endpoint failed; the message is that endpoint's.
};

/// Everything ferry throws. The message is one line that names the cause.
class Error : public std::runtime_error {
 public:
  Error(Failure failure, const std::string& message)
      : std::runtime_error(message), failure_(failure) {}

  [[nodiscard]] Failure failure() const { return failure_; }

 private:
  Failure failure_;
};

}  // namespace ferry
