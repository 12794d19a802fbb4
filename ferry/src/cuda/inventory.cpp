#include "ferry/inventory.hpp"

#include <algorithm>
#include <cctype>

#include "core/text.hpp"
#include "core/topology.hpp"
#include "cuda/api.hpp"

namespace ferry {
namespace {

/// The driver marks a MIG instance only in its name, such as "NVIDIA H100 MIG 1g.10gb".
std::string spell(const cuda::Uuid& uuid, const std::string& name) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string result = name.find(" MIG ") != std::string::npos ? "MIG" : "GPU";
  for (std::size_t i = 0; i < uuid.size(); ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) result += '-';
    result += digits[uuid[i] / 16];
    result += digits[uuid[i] % 16];
  }
  return result;
}

std::string lower_case(std::string word) {
  std::ranges::transform(word, word.begin(), [](unsigned char c) { return std::tolower(c); });
  return word;
}

void read_attributes(const cuda::Api& api, int device, DeviceInfo& info) {
  const auto get = [&](int attribute) {
    int value = 0;
    // A driver that does not know an attribute lacks the feature.
    const cuda::Result result = api.device_attribute.attempt(&value, attribute, device);
    if (result != cuda::invalid_value) api.device_attribute.check(result);
    return value;
  };
  info.capability_major = get(cuda::capability_major);
  info.capability_minor = get(cuda::capability_minor);
  info.l2_bytes = get(cuda::l2_size);
  info.multiprocessors = get(cuda::multiprocessors);
  info.clock_khz = get(cuda::clock_rate);
  info.memory_clock_khz = get(cuda::memory_clock_rate);
  info.memory_bus_bits = get(cuda::memory_bus_width);
  info.warp_size = get(cuda::warp_size);
  info.max_threads_per_block = get(cuda::max_threads_per_block);
  info.max_threads_per_multiprocessor = get(cuda::threads_per_multiprocessor);
  info.registers_per_multiprocessor = get(cuda::registers_per_multiprocessor);
  info.max_block = {get(cuda::max_block_x), get(cuda::max_block_y), get(cuda::max_block_z)};
  info.max_grid = {get(cuda::max_grid_x), get(cuda::max_grid_y), get(cuda::max_grid_z)};
  info.shared_bytes_per_block = get(cuda::shared_per_block);
  info.shared_bytes_per_block_opt_in = get(cuda::shared_per_block_opt_in);
  info.shared_bytes_per_multiprocessor = get(cuda::shared_per_multiprocessor);
  info.constant_bytes = get(cuda::constant_memory);
  info.max_pitch_bytes = get(cuda::largest_pitch);
  info.texture_alignment = get(cuda::texture_alignment);
  info.registers_per_block = get(cuda::registers_per_block);
  info.overlaps_copies = get(cuda::copy_engines) > 0;
  info.kernel_time_limit = get(cuda::kernel_time_limit) != 0;
  info.supports_rdma = get(cuda::rdma_supported) != 0;
  info.supports_dma_buf = get(cuda::dma_buf_supported) != 0;
}

}  // namespace

DeviceInfo describe_device(const Driver& driver, int ordinal) {
  const cuda::Api& api = driver.api();
  const int count = driver.device_count();
  if (ordinal < 0 || ordinal >= count) {
    fail(Failure::invalid_argument, "there is no GPU ", ordinal, ": this process sees ", count);
  }
  int device = 0;
  api.device_get(&device, ordinal);

  DeviceInfo info;
  info.ordinal = ordinal;
  cuda::Uuid uuid{};
  api.device_uuid(&uuid, device);
  std::array<char, 256> buffer{};
  api.device_name(buffer.data(), buffer.size(), device);
  info.name = buffer.data();
  info.uuid = spell(uuid, info.name);
  api.device_pci_address(buffer.data(), buffer.size(), device);
  info.pci_address = lower_case(buffer.data());
  api.device_memory(&info.memory_bytes, device);
  read_attributes(api, device, info);

  const Topology topology;
  info.numa_node = topology.numa_node(info.pci_address);
  info.network_adapter = topology.nearest_adapter(info.pci_address);
  for (int other = 0; other < count; ++other) {
    int peer = 0;
    int reachable = 0;
    api.device_get(&peer, other);
    if (other != ordinal) api.device_can_access_peer(&reachable, device, peer);
    if (reachable != 0) info.peers.push_back(other);
  }
  return info;
}

std::vector<DeviceInfo> inventory(const Driver& driver) {
  std::vector<DeviceInfo> devices(driver.device_count());
  int ordinal = 0;
  for (DeviceInfo& device : devices) device = describe_device(driver, ordinal++);
  return devices;
}

}  // namespace ferry
