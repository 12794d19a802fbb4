#include "app/hardware.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <climits>
#include <numeric>

#include "app/gpu_opening.hpp"
#include "app/threads.hpp"
#include "cpu/cpu_backend.hpp"
#include "gpu/gpu_backend.hpp"
#include "model/error.hpp"

namespace sonotile::core {
namespace {

/// In the order of CpuIsaChoice, which is also that of their widths.
constexpr std::array<std::string_view, 4> instruction_sets{"auto", "generic", "avx2", "avx512"};

std::string flag_demanding_gpu(const Options& options) {
  if (options.gpu) return formatted("-g {}", *options.gpu);
  return options.all_gpus || !options.gpus.empty() ? "--gpus" : "--backend gpu";
}

}  // namespace

Hardware::Hardware(const Options& options, const ferry::Communicator& ranks, const Problem& problem,
                   const Recording& recording, const InputBuffers& input)
    : options_(options),
      ranks_(ranks),
      problem_(problem),
      recording_(recording),
      input_buffers_(input),
      demand_(gpu_demand(options, problem, recording)),
      threads_(thread_count(options, ranks.local_size())) {
  OpenGpus opened;
  if (options.backend != BackendChoice::cpu) {
    try {
      opened = open_gpus(options, ranks, demand_);
    } catch (const ferry::Error& error) {
      if (options.backend == BackendChoice::gpu) {
        throw Error("{}: {}", flag_demanding_gpu(options), error.what());
      }
      why_no_gpu_ = error.what();
    }
  }
  devices_ = std::move(opened.devices);
  warnings_ = std::move(opened.warnings);
  slabs_ = count_slabs();
  if (devices_.empty()) {
    settle_on_cpus();
    if (const auto warning = binding_warning(options)) warnings_.push_back(*warning);
  } else {
    settle_on_gpus(opened.sharers);
  }
  admit_to_host();
}

void Hardware::settle_on_gpus(int sharers) {
  std::vector<std::string> names;
  ranks_.together([&] {
    if (slabs_ == 1) devices_.front().context.release_stacks();
    for (const gpu::Device& device : devices_) {
      const ferry::DeviceInfo& info = device.context.device();
      const int count = static_cast<int>(devices_.size());
      const int share = ceil_div(own_slabs() - static_cast<int>(names.size()), count);
      const std::string& name =
          names.emplace_back(formatted("GPU {} ({})", info.ordinal, info.name));
      const Index room = room_on(device, options_);
      check_gpu_capacity(demand_.footprint, slabs_, share * sharers, room, demand_.most_slabs,
                         name);
      device.budget->limit(room / sharers, room == options_.max_gpu_memory
                                               ? "that --max_gpu_memory allows it"
                                               : formatted("that {} has free for it", name));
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
    if (options_.storage == "gds" || options_.storage == "cufile") {
      throw Error("--storage {} needs a GPU, and this run is on the CPU", options_.storage);
    }
    const std::string name =
        cpu::choose_instruction_set(instruction_sets.at(ordinal(options_.cpu_isa)));
    own = std::ranges::find(instruction_sets, name) - instruction_sets.begin();
  });
  // Spectra are laid out by the width of a vector, so the ranks must agree on it.
  instruction_set_ = instruction_sets.at(std::ranges::min(ranks_.all_gather_value(own)));
}

HostNeed Hardware::host_need(bool writes_output) const {
  const bool on_cpu = devices_.empty();
  return host_need_of(
      options_, problem_, recording_, input_buffers_,
      {.decomposition = {slabs_, options_.overlap_planes()},
       .own_slabs = own_slabs(),
       .preferences = on_cpu ? cpu::preferences(instruction_set_) : gpu::preferences,
       .cpu_threads = on_cpu ? threads_ : 0,
       .writes_output = writes_output});
}

void Hardware::check_node(const Footprint& own) const {
  const std::vector<Footprint> by_rank = ranks_.all_gather_value(own);
  Footprint node;
  for (int rank = 0; rank < ranks_.size(); ++rank) {
    if (ranks_.node_of(rank) == ranks_.node_of(ranks_.rank())) node = node.plus(by_rank[rank]);
  }
  ranks_.together([&] { check_host_capacity(node, host_memory_); });
}

void Hardware::admit_to_host() {
  host_memory_ = available_host_memory();
  const Footprint own = host_need(ranks_.rank() == 0).remaining();
  check_node(own);
  ranks_.together([&] { check_address_space(own.least, available_address_space()); });
}

void Hardware::admit_medium(std::span<const Slab> slabs) const {
  if (!devices_.empty()) return;
  // The other arrays are still untouched, so the kernel has had no reason to kill the run yet.
  Index bytes = host_need(ranks_.rank() == 0).remaining().least;
  for (const Slab& slab : slabs) bytes += map_bytes(slab.traits(), slab.view());
  check_node({bytes, bytes});
}

void Hardware::admit_steps() const {
  // A rank that holds most of the sensors needs nearly as much as the one that writes them.
  ranks_.together(
      [&] { check_address_space(host_need(true).after_start, available_address_space()); });
}

int Hardware::own_slabs() const {
  return options_.slabs.value_or(std::max(1, static_cast<int>(devices_.size())));
}

int Hardware::count_slabs() const {
  const std::vector<Index> counts = ranks_.all_gather_value(Index{own_slabs()});
  const int slabs =
      static_cast<int>(std::min<Index>(std::reduce(counts.begin(), counts.end()), INT_MAX));
  check_decomposition({slabs, options_.overlap_planes()}, problem_.grid);
  return slabs;
}

Team Hardware::make_team(ThreadPool& pool) const {
  Team team{.ranks = ranks_,
            .overlap = options_.overlap_planes(),
            .transport = ferry::parse_transport(options_.transport),
            .interruptible = !options_.checkpoint_file.empty()};
  ranks_.together([&] {
    for (int slab = 0; slab < own_slabs(); ++slab) {
      if (devices_.empty()) {
        team.backends.push_back(cpu::make_backend(instruction_set_, pool));
        continue;
      }
      const gpu::Device& device = devices_[slab % devices_.size()];
      const bool separate = options_.separate_contexts && slab >= std::ssize(devices_);
      team.backends.push_back(std::make_unique<gpu::GpuBackend>(
          separate ? gpu::with_own_context(device) : device, pool));
    }
  });
  return team;
}

std::string Hardware::description() const {
  if (!devices_.empty()) return gpus_;
  const std::string ranks = ranks_.size() > 1 ? formatted("{} ranks of ", ranks_.size()) : "";
  return formatted("the CPU ({}{} thread{}, {}){}{}", ranks, threads_, threads_ == 1 ? "" : "s",
                   instruction_set_,
                   why_no_gpu_.empty() ? "" : ", since no GPU is usable: ", why_no_gpu_);
}

std::string Hardware::gpu_name() const {
  return devices_.empty() ? "" : devices_.front().context.device().name;
}

std::string Hardware::compiler() const {
  return devices_.empty() ? "" : devices_.front().compiler->description();
}

}  // namespace sonotile::core
