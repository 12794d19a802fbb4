#include "app/host_admission.hpp"

namespace sonotile::core {

HostAdmission::HostAdmission(const Options& options, const Hardware& hardware,
                             const Problem& problem, const Recording& recording,
                             const InputBuffers& input, SlabFootprint slab)
    : options_(options),
      hardware_(hardware),
      problem_(problem),
      recording_(recording),
      input_(input),
      slab_(std::move(slab)) {
  const ferry::Communicator& ranks = hardware.ranks();
  const Footprint own = need().remaining();
  check_node_capacity(ranks, own, host_memory_);
  ranks.together([&] { check_address_space(own.least, available_address_space()); });
}

HostNeed HostAdmission::need(std::optional<Index> own_sensors) const {
  return host_need_of(options_, problem_, recording_, input_,
                      {.decomposition = hardware_.decomposition(),
                       .own_slabs = hardware_.own_slabs(),
                       .preferences = hardware_.preferences(),
                       .cpu_threads = hardware_.devices().empty() ? hardware_.threads() : 0,
                       .writes_output = hardware_.ranks().rank() == 0,
                       .own_sensors = own_sensors},
                      slab_);
}

void HostAdmission::admit_medium(Index map_bytes) const {
  if (!hardware_.devices().empty()) return;
  // The other arrays are still untouched, so the kernel has had no reason to kill the run yet.
  const Index bytes = map_bytes + need().remaining().least;
  check_node_capacity(hardware_.ranks(), {bytes, bytes}, host_memory_);
}

void HostAdmission::admit_steps(const Slabs& own) const {
  Index sensors = 0;
  for (const Slab& slab : own) sensors += std::ssize(slab.sensor_numbers());
  hardware_.ranks().together(
      [&] { check_address_space(need(sensors).after_start, available_address_space()); });
}

}  // namespace sonotile::core
