#include "hardware/gpu_opening.hpp"

#include <algorithm>
#include <ferry/launcher.hpp>
#include <numeric>
#include <set>

#include "base/error.hpp"

namespace sonotile::core {
namespace {

gpu::ClusterUse cluster_use(const std::string& word) {
  if (word == "auto") return gpu::ClusterUse::where_faster;
  if (word == "on") return gpu::ClusterUse::wherever_possible;
  if (word == "off") return gpu::ClusterUse::nowhere;
  throw Error("{} is '{}'; it must be auto, on or off", setting("clusters"), word);
}

gpu::DeviceOptions device_options(const HardwareRequest& options) {
  gpu::DeviceOptions settings{.storage = ferry::parse_storage_mode(options.storage),
                              .clusters = cluster_use(options.clusters)};
  if (!options.kernel_cache.empty()) settings.compiler.cache_folder = options.kernel_cache;
  if (!options.cache_kernels) settings.compiler.cache_folder.clear();
  return settings;
}

/// The GPUs that the options allow, in the order in which they are wanted.
std::vector<int> candidate_gpus(const HardwareRequest& options, int visible) {
  if (options.gpu) return {*options.gpu};
  if (!options.gpus.empty()) return options.gpus;
  std::vector<int> all(visible);
  std::iota(all.begin(), all.end(), 0);
  // Independent runs that one launcher started should not all begin with GPU 0.
  const int first = ferry::detect_launcher().local_rank.value_or(0) % std::max(1, visible);
  if (!options.all_gpus) std::ranges::rotate(all, all.begin() + first);
  return all;
}

class GpuOpener {
 public:
  GpuOpener(const HardwareRequest& options, const GpuDemand& demand, ferry::Driver driver)
      : options_(options),
        demand_(demand),
        driver_(std::move(driver)),
        settings_(device_options(options)),
        candidates_(candidate_gpus(options, driver_.device_count())) {}

  void anticipate_one_slab() { settings_.meanwhile = demand_.hooks.anticipate; }

  /// Every GPU that the options name, as far as there are slabs for them.
  [[nodiscard]] std::vector<gpu::Device> open_named() const {
    std::vector<gpu::Device> devices;
    for (const int ordinal : candidates_) {
      if (std::ssize(devices) >= options_.slabs.value_or(demand_.most_slabs)) break;
      devices.push_back(gpu::open_device(driver_, ordinal, settings_));
    }
    return devices;
  }

  /// Only a context tells a GPU's room, and takes a while to make. So this looks no further than
  /// the first GPU that holds the whole run.
  [[nodiscard]] std::vector<gpu::Device> open_fewest() {
    const auto holds_all = [&](Index room) { return room >= demand_.on_each_of(1).most; };
    std::vector<gpu::Device> usable;
    std::vector<Index> rooms;
    for (const int ordinal : candidates_) {
      std::optional<gpu::Device> device = try_to_open(ordinal);
      if (!device) continue;
      settings_.meanwhile = nullptr;
      rooms.push_back(room_on(*device, options_));
      usable.push_back(std::move(*device));
      const bool has_choice = candidates_.size() > 1 && usable.size() == 1;
      if (has_choice && !holds_all(rooms.back()) && demand_.hooks.look_closer)
        demand_.hooks.look_closer();
      if (holds_all(rooms.back())) break;
    }
    if (usable.empty()) throw Error("{}", last_failure_);
    std::vector<gpu::Device> devices;
    for (const int chosen : choose_gpus(demand_, rooms)) devices.push_back(usable[chosen]);
    return devices;
  }

  /// Collective. Gives each rank one GPU.
  [[nodiscard]] OpenGpus open_one_each(const ferry::Communicator& ranks) {
    std::vector<ferry::DeviceInfo> visible;
    Index need = 0;
    ranks.together([&] {
      for (const int ordinal : candidates_)
        visible.push_back(ferry::describe_device(driver_, ordinal));
      const int own = options_.slabs.value_or(1);
      const Index slabs = std::min<Index>(Index{own} * ranks.size(), demand_.most_slabs);
      need = demand_.footprint(static_cast<int>(slabs)).times(own).most;
    });
    need = std::ranges::max(ranks.all_gather_value(need));
    // A rank keeps the GPU that its MPI has started on, unless that one cannot serve.
    const std::vector<ferry::DeviceInfo> all = visible;
    if (const std::optional<int> kept = ranks.mpi().gpu;
        kept && std::ranges::count(candidates_, *kept) > 0)
      std::erase_if(visible, [&](const ferry::DeviceInfo& info) { return info.ordinal != *kept; });
    ferry::Placement placement = ferry::place(ranks, visible);
    const auto place = [&] { return placement.ranks.at(ranks.rank()); };
    const auto own_gpu = [&] { return visible.at(place().gpu.value_or(0)); };

    std::optional<gpu::Device> device = try_to_open(own_gpu().ordinal);
    const bool served = device && room_on(*device, options_) / place().sharers >= need;
    if (std::ranges::count(ranks.all_gather_value(served ? 1 : 0), 0) > 0) {
      // A context would shut the surveying rank out of a GPU in exclusive mode.
      device.reset();
      visible = all;
      placement = ferry::place(ranks, visible);
      const ferry::RankView kept = survey(ranks, placement, visible, need);
      std::erase_if(visible, [&](const ferry::DeviceInfo& info) {
        return std::ranges::count(kept.gpus, info.uuid, &ferry::VisibleGpu::uuid) == 0;
      });
      ranks.together([&] {
        if (visible.empty() && !last_failure_.empty()) throw Error("{}", last_failure_);
      });
      placement = ferry::place(ranks, visible);
    }
    ranks.together([&] {
      if (options_.owns_process) ferry::bind_near(own_gpu());
      if (!device) device = gpu::open_device(driver_, own_gpu().ordinal, settings_);
    });
    return {{device.value()}, place().sharers, placement.warnings};
  }

 private:
  std::optional<gpu::Device> try_to_open(int ordinal) {
    try {
      return gpu::open_device(driver_, ordinal, settings_);
    } catch (const std::runtime_error& error) {
      last_failure_ = error.what();
      return std::nullopt;
    }
  }

  /// Collective. The first rank of a node that sees a GPU tries it for the others. Returns this
  /// rank's view without the GPUs that are unusable or too full.
  ferry::RankView survey(const ferry::Communicator& ranks, const ferry::Placement& placement,
                         std::span<const ferry::DeviceInfo> visible, Index need) {
    constexpr Index unusable = -1;
    const int node = ranks.node_of(ranks.rank());
    std::vector<ferry::RankView> views;
    std::set<std::string> left_to_others;
    std::size_t longest_view = 0;
    for (const ferry::RankPlace& rank : placement.ranks) {
      longest_view = std::max(longest_view, rank.view.gpus.size());
      if (rank.view.node != node) continue;
      views.push_back(rank.view);
      if (rank.local_rank >= ranks.local_rank()) continue;
      for (const ferry::VisibleGpu& gpu : rank.view.gpus) left_to_others.insert(gpu.uuid);
    }
    RoomByGpu rooms;
    for (std::size_t gpu = 0; gpu < longest_view; ++gpu) {
      Index room = unusable;
      if (gpu < visible.size() && !left_to_others.contains(visible[gpu].uuid)) {
        if (const auto device = try_to_open(visible[gpu].ordinal))
          room = room_on(*device, options_);
      }
      const std::vector<Index> found = ranks.all_gather_value(room);
      for (int rank = 0; rank < ranks.size(); ++rank) {
        const ferry::RankView& view = placement.ranks[rank].view;
        if (view.node == node && found[rank] != unusable) rooms[view.gpus[gpu].uuid] = found[rank];
      }
    }
    return without_full_gpus(views, rooms, need).at(ranks.local_rank());
  }

  const HardwareRequest& options_;
  const GpuDemand& demand_;
  ferry::Driver driver_;
  gpu::DeviceOptions settings_;
  std::vector<int> candidates_;
  std::string last_failure_;
};

}  // namespace

OpenGpus open_gpus(const HardwareRequest& options, const ferry::Communicator& ranks,
                   const GpuDemand& demand) {
  std::unique_ptr<GpuOpener> opener;
  ranks.together(
      [&] { opener = std::make_unique<GpuOpener>(options, demand, ferry::Driver::load()); });
  const bool several = options.all_gpus || !options.gpus.empty();
  const int most_on_a_node = std::ranges::max(ranks.all_gather_value(ranks.local_size()));
  if (ranks.size() > 1 && (!several || most_on_a_node > 1)) return opener->open_one_each(ranks);
  if (ranks.size() == 1 && !several && options.slabs.value_or(1) == 1)
    opener->anticipate_one_slab();
  OpenGpus own;
  ranks.together(
      [&] { own.devices = several || options.gpu ? opener->open_named() : opener->open_fewest(); });
  return own;
}

Index room_on(const gpu::Device& device, const HardwareRequest& options) {
  const auto free = static_cast<Index>(device.context.free_memory());
  // The driver still needs some for the kernels, and rounds each allocation up.
  const Index room = free - std::min(free / 32, Index{256} << 20);
  return std::min(room, options.max_gpu_memory.value_or(room));
}

}  // namespace sonotile::core
