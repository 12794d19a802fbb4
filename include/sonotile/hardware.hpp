#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace sonotile {

enum class BackendChoice : std::uint8_t { automatic, gpu, cpu };
enum class CpuIsaChoice : std::uint8_t { automatic, generic, avx2, avx512 };

/// What a simulation computes on. The members are the command line's options of the same names.
struct HardwareOptions {
  /// `automatic` takes a GPU if one is usable, and otherwise the CPU.
  BackendChoice backend = BackendChoice::automatic;
  /// The GPUs to use, with a slab each. With neither of these, it takes the fewest that have room.
  std::vector<int> gpus;
  bool all_gpus = false;
  /// The slabs in each process, dealt round its GPUs.
  std::optional<int> slabs;
  /// In bytes, on each GPU.
  std::optional<std::int64_t> max_gpu_memory;

  /// CPU threads. Empty means this process's share of the node's processors.
  std::optional<int> threads;
  CpuIsaChoice cpu_isa = CpuIsaChoice::automatic;
  /// Whether planes stay in the clusters of a GPU that has them: auto, on or off. `auto` takes
  /// them where they are faster.
  std::string clusters = "auto";

  bool cache_kernels = true;
  /// Where compiled GPU kernels are kept. Empty means the user's cache folder.
  std::string kernel_cache;

  /// How slabs exchange data: auto, p2p, ipc, mpi, nccl or staged.
  std::string transport = "auto";
  /// Transforms each slab with an overlap, in place of the whole grid. That is an approximation.
  bool local_decomposition = false;
  /// In planes. Only with `local_decomposition`.
  std::optional<int> overlap;
  static constexpr int default_overlap = 16;
  /// Likewise: the parts along y and z, whose product is the number of slabs on all ranks. Empty
  /// takes the shape with the least predicted time.
  std::optional<std::array<int, 2>> blocks;
  /// Whether finished planes travel while the others are computed: auto, on or off. `auto` does so
  /// where it is faster.
  std::string send_early = "auto";
  /// Gives each slab a CUDA context of its own, to test on one GPU what several would show.
  bool separate_contexts = false;

  /// 0 for the exact decomposition.
  [[nodiscard]] int overlap_planes() const {
    return local_decomposition ? overlap.value_or(default_overlap) : 0;
  }
};

}  // namespace sonotile
