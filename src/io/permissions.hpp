#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

namespace sonotile::core {

/// Who may use a file. A file that replaces another takes these over.
struct Permissions {
  mode_t mode = 0;
  uid_t owner = 0;
  gid_t group = 0;
  /// The POSIX access control list as the kernel stores it. Empty if the file has none.
  std::string access_list;
};

/// Empty if there is no such file.
[[nodiscard]] std::optional<Permissions> permissions_of(const std::string& path);

/// For a file that goes with an output, such as its checkpoint: the permissions of the file that it
/// replaces, or else the output's, and never a wider mode than the output's.
[[nodiscard]] std::optional<Permissions> companion_permissions(
    std::optional<Permissions> replaced, const std::optional<Permissions>& output);

/// Gives an open, private file these permissions. What cannot be given leaves it more private.
void apply_permissions(const Permissions& permissions, int descriptor);

}  // namespace sonotile::core
