#include "io/permissions.hpp"

#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>

namespace sonotile::core {
namespace {

constexpr const char* access_list_attribute = "system.posix_acl_access";

}  // namespace

std::optional<Permissions> permissions_of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  std::string list(XATTR_SIZE_MAX, '\0');
  list.resize(std::max<ssize_t>(
      0, getxattr(path.c_str(), access_list_attribute, list.data(), list.size())));
  return Permissions{status.st_mode & ACCESSPERMS, status.st_uid, status.st_gid, list};
}

std::optional<Permissions> companion_permissions(std::optional<Permissions> replaced,
                                                 const std::optional<Permissions>& output) {
  if (!replaced) return output;
  if (output) replaced->mode &= output->mode;
  return replaced;
}

void apply_permissions(const Permissions& permissions, int descriptor) {
  // Only root may give a file away, and others may give it only to a group of their own.
  bool same_users = fchown(descriptor, permissions.owner, permissions.group) == 0 ||
                    fchown(descriptor, static_cast<uid_t>(-1), permissions.group) == 0;
  // The folder may have handed down a list that the older file did not have.
  fremovexattr(descriptor, access_list_attribute);
  if (const std::string& list = permissions.access_list; same_users && !list.empty()) {
    same_users = fsetxattr(descriptor, access_list_attribute, list.data(), list.size(), 0) == 0;
  }
  // Without the group or the list, the group's bits would let other people in than before.
  const mode_t everyone = permissions.mode & S_IRWXO;
  const mode_t allowed = same_users ? ACCESSPERMS : S_IRWXU | everyone << 3U | everyone;
  fchmod(descriptor, (permissions.mode & allowed) | S_IRUSR | S_IWUSR);
}

}  // namespace sonotile::core
