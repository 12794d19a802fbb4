#include "ferry/placement.hpp"

#include <sched.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "core/archive.hpp"
#include "core/topology.hpp"

namespace ferry {
namespace {

/// The ranks on each GPU of one node, by UUID.
using Tenants = std::map<std::string, std::vector<int>>;

/// A way to use a GPU: `rank` takes it, after step `vacated` has taken that rank's present place.
struct Step {
  int rank;
  int ordinal;
  int vacated;
};

/// Seats one more rank on the emptiest GPU that it can reach, if need be by moving earlier ranks
/// to other GPUs that they see. Each such step keeps the loads as even as they can be.
void seat(int rank, std::vector<RankPlace>& ranks, Tenants& tenants) {
  const auto uuid = [&](const Step& step) { return ranks[step.rank].view.gpus[step.ordinal].uuid; };
  std::vector<Step> steps;
  std::set<std::string> reached;
  const auto explore = [&](int mover, int vacated) {
    const auto& gpus = ranks[mover].view.gpus;
    for (const bool near : {true, false}) {
      for (int ordinal = 0; ordinal < std::ssize(gpus); ++ordinal) {
        if (gpus[ordinal].near == near && reached.insert(gpus[ordinal].uuid).second) {
          steps.push_back({mover, ordinal, vacated});
        }
      }
    }
  };
  explore(rank, -1);
  int best = steps.empty() ? -1 : 0;
  for (int index = 0; index < std::ssize(steps); ++index) {
    const std::vector<int>& present = tenants[uuid(steps[index])];
    if (present.size() < tenants[uuid(steps[best])].size()) best = index;
    for (const int tenant : present) explore(tenant, index);
  }
  for (int index = best; index >= 0; index = steps[index].vacated) {
    const Step& step = steps[index];
    if (step.vacated >= 0) std::erase(tenants[uuid(steps[step.vacated])], step.rank);
    tenants[uuid(step)].push_back(step.rank);
    ranks[step.rank].gpu = step.ordinal;
  }
}

std::string listed(std::vector<int> ranks) {
  std::ranges::sort(ranks);
  std::vector<std::string> numbers(ranks.size());
  std::ranges::transform(ranks, numbers.begin(), [](int rank) { return text(rank); });
  return text(ranks.size() == 1 ? "rank " : "ranks ", join(numbers, ", "));
}

void place_node(const std::vector<int>& members, Placement& placement) {
  Tenants tenants;
  std::vector<int> without;
  int local_rank = 0;
  for (const int rank : members) {
    placement.ranks[rank].local_rank = local_rank++;
    seat(rank, placement.ranks, tenants);
    if (!placement.ranks[rank].gpu) without.push_back(rank);
  }
  const std::string& host = placement.ranks[members.front()].view.host;
  for (const auto& [uuid, ranks] : tenants) {
    for (const int rank : ranks) placement.ranks[rank].sharers = static_cast<int>(ranks.size());
    if (ranks.empty()) placement.warnings.push_back(text(host, ": ", uuid, " is idle"));
    if (ranks.size() > 1) {
      placement.warnings.push_back(text(host, ": ", listed(ranks), " share ", uuid));
    }
  }
  if (!without.empty()) placement.warnings.push_back(text(host, ": no GPU for ", listed(without)));
}

std::vector<int> allowed_cpus_near(const DeviceInfo& device) {
  const std::vector<int> allowed = allowed_cpus();
  const std::vector<int> near = Topology().cpus_of(device.numa_node);
  std::vector<int> both;
  std::ranges::set_intersection(allowed, near, std::back_inserter(both));
  return both;
}

}  // namespace

Placement assign_gpus(const std::vector<RankView>& views) {
  Placement placement;
  std::map<int, std::vector<int>> nodes;
  for (const RankView& view : views) {
    nodes[view.node].push_back(static_cast<int>(placement.ranks.size()));
    placement.ranks.push_back({view, 0, std::nullopt, 0});
  }
  placement.nodes = static_cast<int>(nodes.size());
  for (const auto& [node, members] : nodes) place_node(members, placement);
  return placement;
}

Placement place(const Communicator& ranks, const std::vector<DeviceInfo>& visible, GpuNeed need) {
  std::string mine = packed(host_name(), need);
  for (const DeviceInfo& device : visible) {
    mine += packed(device.uuid, device.numa_node < 0 || !allowed_cpus_near(device).empty());
  }
  std::vector<RankView> views;
  std::string unmet;
  for (const std::string& message : ranks.all_gather(mine)) {
    const auto rank = static_cast<int>(views.size());
    Reader reader(message);
    RankView view{reader.next<std::string>(), ranks.node_of(rank), {}};
    const bool required = reader.next<GpuNeed>() == GpuNeed::required;
    while (!reader.empty()) view.gpus.push_back({reader.next<std::string>(), reader.next<bool>()});
    if (required && view.gpus.empty() && unmet.empty()) {
      unmet = text("rank ", rank, " on ", view.host,
                   " sees no GPU; check the job's GPU request and CUDA_VISIBLE_DEVICES");
    }
    views.push_back(std::move(view));
  }
  if (!unmet.empty()) ranks.together([&] { fail(Failure::unavailable, unmet); });
  return assign_gpus(views);
}

std::vector<int> bind_near(const DeviceInfo& device) {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  for (const int cpu : allowed_cpus_near(device)) CPU_SET(cpu, &mask);
  if (CPU_COUNT(&mask) > 0) sched_setaffinity(0, sizeof mask, &mask);
  return allowed_cpus();
}

std::optional<Context> open_gpu(const Communicator& ranks) {
  std::optional<Driver> driver;
  std::vector<DeviceInfo> visible;
  ranks.together([&] {
    try {
      visible = inventory(driver.emplace(Driver::load()));
    } catch (const Error& error) {
      if (error.failure() != Failure::unavailable) throw;
    }
  });
  const std::optional<int> gpu = place(ranks, visible, GpuNeed::optional).ranks[ranks.rank()].gpu;
  std::optional<Context> context;
  ranks.together([&] {
    if (!gpu) return;
    bind_near(visible[*gpu]);
    context.emplace(driver.value(), *gpu);
  });
  return context;
}

}  // namespace ferry
