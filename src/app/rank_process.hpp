#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

// What /proc tells of the processes around this one, when a launcher has started it.

namespace sonotile::core {

struct Ancestors {
  /// The launcher's process on this node, whose children are the ranks.
  pid_t launcher = 0;
  /// The processes above this one and below the launcher, such as a user's script.
  std::vector<pid_t> scripts;
};

/// Empty if the launcher is of an unknown kind, or a container hides it.
[[nodiscard]] std::optional<Ancestors> find_ancestors();

/// A process's number and the time at which it started, which no later process repeats.
[[nodiscard]] std::string unique_name(pid_t process);
/// 0 if the kernel does not tell.
[[nodiscard]] int count_children(pid_t process);
[[nodiscard]] bool has_loaded_mpi(pid_t process);

}  // namespace sonotile::core
