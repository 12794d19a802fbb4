#include "hardware/gpu_choice.hpp"

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include "gpu/gpu_backend.hpp"
#include "hardware/split_choice.hpp"

namespace sonotile::core {
namespace {

/// Drops the GPUs that have less room than `floor`, except that a rank keeps its roomiest.
void keep_roomy_gpus(ferry::RankView& view, const RoomByGpu& rooms, Index floor) {
  std::erase_if(view.gpus, [&](const ferry::VisibleGpu& gpu) { return !rooms.contains(gpu.uuid); });
  Index roomiest = 0;
  for (const ferry::VisibleGpu& gpu : view.gpus) roomiest = std::max(roomiest, rooms.at(gpu.uuid));
  std::erase_if(view.gpus, [&](const ferry::VisibleGpu& gpu) {
    return rooms.at(gpu.uuid) < std::min(floor, roomiest);
  });
}

Index least_room_of_a_rank(const ferry::Placement& placement, const RoomByGpu& rooms) {
  Index least = std::numeric_limits<Index>::max();
  for (const ferry::RankPlace& rank : placement.ranks) {
    least = std::min(least, rank.gpu ? rooms.at(rank.view.gpus[*rank.gpu].uuid) / rank.sharers : 0);
  }
  return least;
}

}  // namespace

Footprint GpuDemand::on_each_of(int gpus) const {
  const int count = std::min(slabs.value_or(gpus), most_slabs);
  return footprint(count).times(ceil_div(count, gpus));
}

GpuDemand gpu_demand(const HardwareRequest& options, const Grid& grid,
                     const SlabFootprint& footprint) {
  const int overlap = options.overlap_planes();
  return {[=](int slabs) {
            return footprint(shape_for(options, grid, slabs), gpu::preferences, false);
          },
          most_slabs(grid, overlap), options.slabs};
}

std::vector<int> choose_gpus(const GpuDemand& demand, std::span<const Index> rooms) {
  std::vector<Index> sorted(rooms.begin(), rooms.end());
  std::ranges::sort(sorted, std::greater());
  const int most = std::min(demand.most_gpus(), static_cast<int>(rooms.size()));
  int count = 0;
  Index floor = 0;
  std::pair<bool, double> best{false, -1};
  for (int gpus = 1; gpus <= most && best.second < 1; gpus = next_gpu_count(gpus)) {
    const Footprint need = demand.on_each_of(gpus);
    const Index room = sorted[gpus - 1];
    const std::pair fit{need.least <= room,
                        static_cast<double>(room) / static_cast<double>(need.most)};
    if (fit <= best) continue;
    best = fit;
    count = gpus;
    floor = std::min(room, need.most);
  }
  std::vector<int> chosen;
  for (int gpu = 0; std::ssize(chosen) < count; ++gpu) {
    if (rooms[gpu] >= floor) chosen.push_back(gpu);
  }
  return chosen;
}

std::vector<ferry::RankView> without_full_gpus(std::vector<ferry::RankView> views,
                                               const RoomByGpu& rooms, Index need) {
  std::set<Index> floors{0};
  for (const auto& [uuid, room] : rooms) floors.insert(room);
  std::vector<ferry::RankView> best;
  Index best_room = -1;
  for (const Index floor : floors) {
    for (ferry::RankView& view : views) keep_roomy_gpus(view, rooms, floor);
    const Index room = std::min(need, least_room_of_a_rank(ferry::assign_gpus(views), rooms));
    if (room <= best_room) continue;
    best_room = room;
    best = views;
  }
  return best;
}

}  // namespace sonotile::core
