#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ferry {

/// The first line of a small system file, or nothing if it cannot be read.
std::string first_line(const std::string& path);

std::string host_name();

/// Reads the kernel's notation for a set of CPUs: "0-3,8".
std::vector<int> parse_cpu_list(std::string_view list);

/// The CPUs that the calling thread may run on.
std::vector<int> allowed_cpus();

/// What sysfs says about where a PCI device sits.
class Topology {
 public:
  explicit Topology(std::string root = "/sys");

  /// -1 if unknown.
  [[nodiscard]] int numa_node(const std::string& pci_address) const;
  [[nodiscard]] std::vector<int> cpus_of(int numa_node) const;
  [[nodiscard]] std::vector<std::string> rdma_adapters() const;

  /// The adapter that shares the most PCI bridges with the device, and on a tie its NUMA node.
  /// An RDMA adapter if the machine has any. Empty if there is none.
  [[nodiscard]] std::string nearest_adapter(const std::string& pci_address) const;

 private:
  [[nodiscard]] std::vector<std::string> adapters(const std::string& kind) const;

  std::string root_;
};

}  // namespace ferry
