#pragma once

#include <optional>
#include <string>

#include "base/index.hpp"

// How much host memory the system lets this process have. `root` stands in for "/".

namespace sonotile::core {

/// The bytes that the processes of this job could still get without swapping, within the limits of
/// their control groups (v1 or v2).
[[nodiscard]] Index available_host_memory(const std::string& root = "");

/// What this process may still map under one of its resource limits.
struct AddressSpace {
  Index bytes = 0;
  /// The command that sets the limit, as in "ulimit -v".
  std::string limit;
};

/// The tighter of the limits on address space and on data, if either is set.
[[nodiscard]] std::optional<AddressSpace> available_address_space();

}  // namespace sonotile::core
