#include "app/capacity.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>

#include "model/error.hpp"

namespace sonotile {
namespace {

std::string describe_remedy(int gpus) {
  if (gpus == 0) return "no number of such GPUs would do";
  if (gpus == 1) return "it would do with fewer --slabs or ranks on it";
  return formatted("{} such GPUs would do (--gpus, or more ranks)", gpus);
}

}  // namespace

int gpus_needed(const FootprintBySlabs& footprint, Index bytes, int most_gpus) {
  // Fewer than this cannot hold even the parts that divide perfectly.
  const Index fewest = std::max<Index>(1, footprint(1).least / std::max<Index>(1, bytes));
  for (Index gpus = fewest; gpus <= most_gpus; gpus += 1 + gpus / 64) {
    if (footprint(static_cast<int>(gpus)).most <= bytes) return static_cast<int>(gpus);
  }
  return 0;
}

std::string describe_need(const Footprint& footprint, int share) {
  const std::string least = describe_bytes(static_cast<double>(footprint.least) * share);
  const std::string most = describe_bytes(static_cast<double>(footprint.most) * share);
  return least == most ? least : formatted("{} to {}", least, most);
}

void check_gpu_capacity(const FootprintBySlabs& footprint, int slabs, int share, Index bytes,
                        int most_gpus, const std::string& gpu) {
  const Footprint each = footprint(slabs);
  if (each.least <= bytes / share) return;
  const int enough = gpus_needed(footprint, bytes, most_gpus);
  throw Error("the run needs {} of memory on {}, which has {} to give; {}",
              describe_need(each, share), gpu, describe_bytes(static_cast<double>(bytes)),
              describe_remedy(enough));
}

void check_host_capacity(const Footprint& footprint, int share, Index bytes) {
  if (footprint.least <= bytes / share) return;
  throw Error(
      "the run needs {} of memory on this host, which has {} to give; use more nodes or a smaller "
      "grid",
      describe_need(footprint, share), describe_bytes(static_cast<double>(bytes)));
}

Index available_host_memory(const std::string& root) {
  Index bytes = std::numeric_limits<Index>::max();
  std::ifstream totals(root + "/proc/meminfo");
  for (std::string name; totals >> name; totals.ignore(64, '\n')) {
    Index kibibytes = 0;
    if (name == "MemAvailable:" && totals >> kibibytes) bytes = kibibytes * 1024;
  }
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) continue;
    for (std::filesystem::path group = line.substr(3);; group = group.parent_path()) {
      Index limit = 0;
      if (std::ifstream(root + "/sys/fs/cgroup" + (group / "memory.max").string()) >> limit) {
        bytes = std::min(bytes, limit);
      }
      if (!group.has_relative_path()) break;
    }
  }
  return bytes;
}

}  // namespace sonotile
