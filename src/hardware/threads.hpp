#pragma once

#include <sys/types.h>

#include "hardware/request.hpp"

namespace sonotile::core {

/// The threads that were asked for, or else this rank's share of the node's processors, as far as
/// it may use them.
[[nodiscard]] int thread_count(const HardwareRequest& options, int ranks_on_node);

/// Process 0 is this one.
[[nodiscard]] int processors_allowed_to(pid_t process);

}  // namespace sonotile::core
