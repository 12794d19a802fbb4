#pragma once

#include <ferry/communicator.hpp>
#include <string>
#include <vector>

#include "app/gpu_choice.hpp"
#include "app/host_need.hpp"
#include "cli/options.hpp"
#include "gpu/device.hpp"
#include "solver/simulation.hpp"

namespace sonotile::core {

/// What a run computes on. All ranks use GPUs, or all use CPUs.
class Hardware {
 public:
  /// Collective. Falls back to the CPU only if the options leave the choice open, and refuses a
  /// run that cannot fit.
  Hardware(const Options& options, const ferry::Communicator& ranks, const Problem& problem,
           const Recording& recording, const InputBuffers& input);

  /// Collective. Refuses a run whose medium, now that it is loaded, leaves the host too little.
  void admit_medium(std::span<const Slab> slabs) const;
  /// Collective. Refuses a prepared run that a resource limit would end after its first step.
  void admit_steps() const;

  /// -t, or else this rank's share of the processors.
  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] Team make_team(ThreadPool& pool) const;

  /// For the log. It gives the reason for a fallback.
  [[nodiscard]] std::string description() const;
  /// Of this rank's first GPU. Empty on the CPU.
  [[nodiscard]] std::string gpu_name() const;
  /// What compiles the kernels of that GPU. Empty on the CPU.
  [[nodiscard]] std::string compiler() const;
  /// Every rank's. Empty on the CPU.
  [[nodiscard]] const std::string& gpus() const { return gpus_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  void settle_on_gpus(int sharers);
  void settle_on_cpus();
  void admit_to_host();
  /// Collective. Checks the sum of what the ranks of this node need.
  void check_node(const Footprint& own) const;
  [[nodiscard]] HostNeed host_need(bool writes_output) const;
  [[nodiscard]] int own_slabs() const;
  /// Collective. Checks the split, and gives the number of slabs over all ranks.
  [[nodiscard]] int count_slabs() const;

  const Options& options_;
  ferry::Communicator ranks_;
  const Problem& problem_;
  const Recording& recording_;
  InputBuffers input_buffers_;
  GpuDemand demand_;
  int threads_ = 1;
  std::vector<gpu::Device> devices_;
  int slabs_ = 1;
  /// What the node had to give before the run allocated anything.
  Index host_memory_ = 0;
  std::string gpus_;
  std::string instruction_set_;
  std::string why_no_gpu_;
  std::vector<std::string> warnings_;
};

}  // namespace sonotile::core
