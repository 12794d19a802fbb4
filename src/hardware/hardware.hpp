#pragma once

#include <ferry/communicator.hpp>
#include <string>
#include <vector>

#include "engine/partition.hpp"
#include "gpu/device.hpp"
#include "hardware/gpu_choice.hpp"
#include "hardware/split_choice.hpp"

namespace sonotile::core {

/// What a run computes on. All ranks use GPUs, or all use CPUs.
class Hardware {
 public:
  /// Collective. Falls back to the CPU only if the request leaves the choice open, and refuses a
  /// run that cannot fit on its GPUs.
  Hardware(const HardwareRequest& request, const ferry::Communicator& ranks, const Grid& grid,
           const GpuDemand& demand);

  [[nodiscard]] const ferry::Communicator& ranks() const { return ranks_; }
  /// This rank's. Empty on the CPU.
  [[nodiscard]] const std::vector<gpu::Device>& devices() const { return devices_; }
  /// The threads that were asked for, or else this rank's share of the processors.
  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] int own_slabs() const;
  [[nodiscard]] Decomposition decomposition() const { return decomposition_; }
  [[nodiscard]] Preferences preferences() const;

  /// Collective. All ranks and all their devices, at work on one grid.
  [[nodiscard]] Team joint_team() const;
  /// One of this rank's GPUs, or its CPUs, with the whole grid as one slab.
  [[nodiscard]] Team lone_team(int device) const;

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
  void settle_on_gpus(int sharers, const GpuDemand& demand);
  void settle_on_cpus();
  [[nodiscard]] BackendMaker maker_of(int slab) const;

  HardwareRequest request_;
  ferry::Communicator ranks_;
  int threads_ = 1;
  std::vector<gpu::Device> devices_;
  Decomposition decomposition_;
  std::string gpus_;
  std::string instruction_set_;
  std::string why_no_gpu_;
  std::vector<std::string> warnings_;
};

/// Collective. Refuses a run whose ranks on one node need more than that node's `bytes` in all.
void check_node_capacity(const ferry::Communicator& ranks, const Footprint& own, Index bytes);

}  // namespace sonotile::core
