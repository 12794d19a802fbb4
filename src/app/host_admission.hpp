#pragma once

#include "app/host_need.hpp"
#include "engine/slab.hpp"
#include "hardware/hardware.hpp"

namespace sonotile::core {

/// Refuses a run that the host's memory cannot hold, before the system would kill it. Every call is
/// collective.
class HostAdmission {
 public:
  HostAdmission(const Options& options, const Hardware& hardware, const Problem& problem,
                const Recording& recording, const InputBuffers& input, SlabFootprint slab);

  /// Refuses a run whose medium, now that it is loaded, leaves the host too little.
  void admit_medium(Index map_bytes) const;
  /// Refuses a prepared run that a resource limit would end after its first step.
  void admit_steps(const Slabs& own) const;

 private:
  [[nodiscard]] HostNeed need(std::optional<Index> own_sensors = std::nullopt) const;

  const Options& options_;
  const Hardware& hardware_;
  const Problem& problem_;
  const Recording& recording_;
  InputBuffers input_;
  SlabFootprint slab_;
  /// What the node had to give before the run allocated anything.
  Index host_memory_ = available_host_memory();
};

}  // namespace sonotile::core
