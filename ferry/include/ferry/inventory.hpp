#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "ferry/driver.hpp"

namespace ferry {

/// What is known of a GPU without making a context on it. `Context::free_memory` gives the rest.
struct DeviceInfo {
  int ordinal = 0;   ///< Has a meaning in this process only.
  std::string uuid;  ///< "GPU-..." or "MIG-...": the same in every process.
  std::string name;
  int capability_major = 0;
  int capability_minor = 0;
  std::size_t memory_bytes = 0;
  std::size_t l2_bytes = 0;
  int multiprocessors = 0;
  int clock_khz = 0;
  int memory_clock_khz = 0;
  int memory_bus_bits = 0;

  int warp_size = 0;
  int max_threads_per_block = 0;
  int max_threads_per_multiprocessor = 0;
  int registers_per_multiprocessor = 0;
  std::array<int, 3> max_block{};
  std::array<int, 3> max_grid{};
  std::size_t shared_bytes_per_block = 0;
  std::size_t shared_bytes_per_block_opt_in = 0;
  std::size_t shared_bytes_per_multiprocessor = 0;

  std::string pci_address;      ///< As sysfs spells it: "0000:3b:00.0".
  int numa_node = -1;           ///< -1 if unknown.
  std::string network_adapter;  ///< The nearest one on the PCI tree, or empty.
  std::vector<int> peers;       ///< Ordinals of the devices whose memory this one can address.
  bool supports_rdma = false;   ///< GPUDirect RDMA.
  bool supports_dma_buf = false;

  std::size_t constant_bytes = 0;
  std::size_t max_pitch_bytes = 0;
  std::size_t texture_alignment = 0;
  int registers_per_block = 0;
  bool overlaps_copies = false;    ///< Copies can run beside kernels.
  bool kernel_time_limit = false;  ///< A watchdog ends kernels that run too long.
};

[[nodiscard]] DeviceInfo describe_device(const Driver& driver, int ordinal);

/// The GPUs that this process can see, in the driver's order.
[[nodiscard]] std::vector<DeviceInfo> inventory(const Driver& driver);

}  // namespace ferry
