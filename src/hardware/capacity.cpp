#include "hardware/capacity.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace sonotile::core {
namespace {

std::string describe_remedy(int gpus) {
  if (gpus == 0) return "no number of such GPUs would do";
  if (gpus == 1) return formatted("it would do with fewer {} or ranks on it", setting("slabs"));
  return formatted("{} such GPUs would do ({}, or more ranks)", gpus, setting("gpus"));
}

}  // namespace

int gpus_needed(const FootprintBySlabs& footprint, Index bytes, int most_gpus) {
  for (int gpus = 1; gpus <= most_gpus; gpus = next_gpu_count(gpus)) {
    if (footprint(gpus).most <= bytes) return gpus;
  }
  return 0;
}

std::string describe_need(const Footprint& footprint) {
  const std::string least = describe_bytes(static_cast<double>(footprint.least));
  const std::string most = describe_bytes(static_cast<double>(footprint.most));
  return least == most ? least : formatted("{} to {}", least, most);
}

void check_gpu_capacity(const FootprintBySlabs& footprint, int slabs, int share, Index bytes,
                        int most_gpus, const std::string& gpu) {
  const Footprint each = footprint(slabs);
  if (each.least <= bytes / share) return;
  const int enough = gpus_needed(footprint, bytes, most_gpus);
  throw Error(ferry::Failure::out_of_memory,
              "the run needs {} of memory on {}, which has {} to give; {}",
              describe_need(each.times(share)), gpu, describe_bytes(static_cast<double>(bytes)),
              describe_remedy(enough));
}

void check_host_capacity(const Footprint& need, Index bytes) {
  if (need.least <= bytes) return;
  throw Error(
      ferry::Failure::out_of_memory,
      "the run needs {} of memory on this host, which has {} to give; ask the scheduler for more, "
      "or use more nodes, a smaller grid or fewer sensors",
      describe_need(need), describe_bytes(static_cast<double>(bytes)));
}

void check_address_space(Index need, const std::optional<AddressSpace>& available) {
  if (!available || need <= available->bytes) return;
  throw Error(
      ferry::Failure::out_of_memory,
      "the run needs at least {} more memory, and `{}` leaves this process {}; raise that limit, "
      "or use more ranks, a smaller grid or fewer sensors",
      describe_bytes(static_cast<double>(need)), available->limit,
      describe_bytes(static_cast<double>(available->bytes)));
}

}  // namespace sonotile::core
