#include "hardware/hardware.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <climits>
#include <numeric>

#include "base/error.hpp"
#include "cpu/cpu_backend.hpp"
#include "gpu/gpu_backend.hpp"
#include "hardware/gpu_opening.hpp"
#include "hardware/threads.hpp"

namespace sonotile::core {
namespace {

/// In the order of CpuIsaChoice, which is also that of their widths.
constexpr std::array<std::string_view, 4> instruction_sets{"auto", "generic", "avx2", "avx512"};

std::string setting_demanding_gpu(const HardwareRequest& options) {
  if (options.gpu) return setting("gpu", std::to_string(*options.gpu));
  return options.all_gpus || !options.gpus.empty() ? setting("gpus") : setting("backend", "gpu");
}

int visible_gpus() {
  try {
    return ferry::Driver::load().device_count();
  } catch (const ferry::Error&) {
    return 0;
  }
}

}  // namespace

Hardware::Hardware(const HardwareRequest& request, const ferry::Communicator& ranks,
                   const Grid& grid, const GpuDemand& demand)
    : request_(request), ranks_(ranks), threads_(thread_count(request, ranks.local_size())) {
  OpenGpus opened;
  if (request.backend != BackendChoice::cpu) {
    try {
      opened = open_gpus(request, ranks, demand);
    } catch (const ferry::Error& error) {
      if (request.backend == BackendChoice::gpu) {
        throw Error(error.failure(), "{}: {}", setting_demanding_gpu(request), error.what());
      }
      why_no_gpu_ = error.what();
    }
  }
  devices_ = std::move(opened.devices);
  warnings_ = std::move(opened.warnings);
  // GPUs that no shape has room for stay idle.
  while (ranks.size() == 1 && !request.slabs && !request.blocks && devices_.size() > 1 &&
         possible_shapes(grid, own_slabs(), request.overlap_planes()).empty()) {
    devices_.pop_back();
  }
  const std::vector<Index> counts = ranks_.all_gather_value(Index{own_slabs()});
  const auto slabs =
      static_cast<int>(std::min<Index>(std::reduce(counts.begin(), counts.end()), INT_MAX));
  decomposition_ = checked_shape_for(request, grid, slabs, ceil_div(slabs, ranks.node_count()));
  if (!why_no_gpu_.empty() && std::ranges::max(ranks_.all_gather_value(visible_gpus())) > 0)
    warnings_.push_back("this run is on the CPU, though there is a GPU: " + why_no_gpu_);
  if (devices_.empty()) {
    settle_on_cpus();
  } else {
    settle_on_gpus(opened.sharers, demand);
  }
}

void Hardware::settle_on_gpus(int sharers, const GpuDemand& demand) {
  std::vector<std::string> names;
  ranks_.together([&] {
    if (decomposition_.slabs == 1 && request_.owns_process)
      devices_.front().context.release_stacks();
    for (const gpu::Device& device : devices_) {
      const ferry::DeviceInfo& info = device.context.device();
      const int count = static_cast<int>(devices_.size());
      const int share = ceil_div(own_slabs() - static_cast<int>(names.size()), count);
      const std::string& name =
          names.emplace_back(formatted("GPU {} ({})", info.ordinal, info.name));
      const Index room = room_on(device, request_);
      check_gpu_capacity(demand.footprint, decomposition_.slabs, share * sharers, room,
                         demand.most_slabs, name);
      std::string origin = room == request_.max_gpu_memory
                               ? formatted("that {} allows it", setting("max_gpu_memory"))
                               : formatted("that {} has free for it", name);
      if (const Index most = demand.footprint(decomposition_.slabs).times(share).most;
          most > room / sharers)
        origin += formatted(", perhaps {}", describe_bytes(static_cast<double>(most)));
      device.budget->limit(room / sharers, origin);
    }
  });
  std::vector<std::string> by_rank = ranks_.all_gather(formatted("{}", fmt::join(names, ", ")));
  for (int rank = 0; rank < ranks_.size() && ranks_.size() > 1; ++rank) {
    by_rank[rank] = formatted("rank {}, node {}: {}", rank, ranks_.node_of(rank), by_rank[rank]);
  }
  gpus_ = formatted("{}", fmt::join(by_rank, "; "));
}

void Hardware::settle_on_cpus() {
  Index own = 0;
  ranks_.together([&] {
    if (request_.storage == "gds" || request_.storage == "cufile") {
      throw Error("{} needs a GPU, and this run is on the CPU",
                  setting("storage", request_.storage));
    }
    const std::string name =
        cpu::choose_instruction_set(instruction_sets.at(ordinal(request_.cpu_isa)));
    own = std::ranges::find(instruction_sets, name) - instruction_sets.begin();
  });
  // Spectra are laid out by the width of a vector, so the ranks must agree on it.
  instruction_set_ = instruction_sets.at(std::ranges::min(ranks_.all_gather_value(own)));
}

int Hardware::own_slabs() const {
  return request_.slabs.value_or(std::max(1, static_cast<int>(devices_.size())));
}

Preferences Hardware::preferences() const {
  return devices_.empty() ? cpu::preferences(instruction_set_) : gpu::preferences;
}

BackendMaker Hardware::maker_of(int slab) const {
  if (devices_.empty()) {
    return [set = instruction_set_](ThreadPool& pool) { return cpu::make_backend(set, pool); };
  }
  const gpu::Device& shared = devices_[slab % devices_.size()];
  const bool separate = request_.separate_contexts && slab >= std::ssize(devices_);
  const gpu::Device device = separate ? gpu::with_own_context(shared) : shared;
  // A slab's medium and its shots share the pinned chunks and their streams.
  return [device, storage = ferry::Storage(device.context, {device.storage})](ThreadPool& pool) {
    return std::make_unique<gpu::GpuBackend>(device, pool, storage);
  };
}

Team Hardware::joint_team() const {
  Team team{.ranks = ranks_,
            .overlap = request_.overlap_planes(),
            .transport = ferry::parse_transport(request_.transport),
            .y_parts = decomposition_.y_parts,
            .early_sending = early_sending_of(request_)};
  ranks_.together([&] {
    for (int slab = 0; slab < own_slabs(); ++slab) team.slabs.push_back(maker_of(slab));
  });
  return team;
}

Team Hardware::lone_team(int device) const { return {.slabs = {maker_of(device)}}; }

std::string Hardware::description() const {
  if (!devices_.empty()) return gpus_;
  const std::string ranks = ranks_.size() > 1 ? formatted("{} ranks of ", ranks_.size()) : "";
  return formatted("the CPU ({}{}, {}){}{}", ranks, counted(threads_, "thread"), instruction_set_,
                   why_no_gpu_.empty() ? "" : ", since no GPU is usable: ", why_no_gpu_);
}

std::string Hardware::gpu_name() const {
  return devices_.empty() ? "" : devices_.front().context.device().name;
}

std::string Hardware::compiler() const {
  return devices_.empty() ? "" : devices_.front().compiler->description();
}

void check_node_capacity(const ferry::Communicator& ranks, const Footprint& own, Index bytes) {
  const std::vector<Footprint> by_rank = ranks.all_gather_value(own);
  Footprint node;
  for (int rank = 0; rank < ranks.size(); ++rank) {
    if (ranks.node_of(rank) == ranks.node_of(ranks.rank())) node = node.plus(by_rank[rank]);
  }
  ranks.together([&] { check_host_capacity(node, bytes); });
}

}  // namespace sonotile::core
