#include "hardware/host_limits.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <sstream>

namespace sonotile::core {
namespace {

constexpr Index unlimited = std::numeric_limits<Index>::max();

/// The number that follows `key` at the start of a line.
std::optional<Index> entry_of(const std::filesystem::path& file, std::string_view key) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string name;
    Index value = 0;
    if (words >> name >> value && name == key) return value;
  }
  return std::nullopt;
}

/// Where one version of control groups keeps a group's limit, and its entry in memory.stat for what
/// is in use and cannot be dropped like cached files.
struct CgroupFiles {
  const char* mount;
  const char* limit;
  const char* used;
};
constexpr CgroupFiles cgroup_v1{"/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss"};
constexpr CgroupFiles cgroup_v2{"/sys/fs/cgroup", "memory.max", "anon"};

Index room_in_cgroup(const std::string& root, const CgroupFiles& files,
                     std::filesystem::path group) {
  Index room = unlimited;
  for (;; group = group.parent_path()) {
    const std::filesystem::path folder = root + files.mount + group.string();
    if (Index limit = 0; std::ifstream(folder / files.limit) >> limit) {
      room = std::min(room, limit - entry_of(folder / "memory.stat", files.used).value_or(0));
    }
    if (!group.has_relative_path()) return std::max<Index>(0, room);
  }
}

}  // namespace

Index available_host_memory(const std::string& root) {
  const std::optional<Index> kibibytes = entry_of(root + "/proc/meminfo", "MemAvailable:");
  Index bytes = kibibytes ? *kibibytes * 1024 : unlimited;
  // A line is "number:controllers:group", and version 2 lists no controllers.
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string number, controllers, group; std::getline(groups, number, ':') &&
                                               std::getline(groups, controllers, ':') &&
                                               std::getline(groups, group);) {
    if (controllers.empty()) bytes = std::min(bytes, room_in_cgroup(root, cgroup_v2, group));
    if (controllers.find("memory") != std::string::npos)
      bytes = std::min(bytes, room_in_cgroup(root, cgroup_v1, group));
  }
  return bytes;
}

std::optional<AddressSpace> available_address_space() {
  std::optional<AddressSpace> tightest;
  const auto heed = [&](auto resource, const char* used, const char* command) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur > rlim_t{unlimited}) return;
    const Index mapped = 1024 * entry_of("/proc/self/status", used).value_or(0);
    const Index left = std::max<Index>(0, static_cast<Index>(limit.rlim_cur) - mapped);
    if (!tightest || left < tightest->bytes) tightest = {left, command};
  };
  heed(RLIMIT_AS, "VmSize:", "ulimit -v");
  heed(RLIMIT_DATA, "VmData:", "ulimit -d");
  return tightest;
}

}  // namespace sonotile::core
