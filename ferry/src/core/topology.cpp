#include "core/topology.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <utility>

#include "core/text.hpp"

namespace ferry {
namespace {

namespace fs = std::filesystem;

int number_or(std::string_view digits, int fallback) {
  std::from_chars(digits.data(), digits.data() + digits.size(), fallback);
  return fallback;
}

fs::path resolved(const fs::path& link) {
  std::error_code ignored;
  return fs::canonical(link, ignored);
}

std::ptrdiff_t shared_depth(const fs::path& a, const fs::path& b) {
  return std::distance(a.begin(), std::ranges::mismatch(a, b).in1);
}

}  // namespace

std::string first_line(const std::string& path) {
  std::string line;
  std::ifstream file(path);
  std::getline(file, line);
  return line;
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::vector<int> parse_cpu_list(std::string_view list) {
  std::vector<int> cpus;
  for (const std::string& range : split(list, ',')) {
    const std::size_t dash = range.find('-');
    const int first = number_or(range, -1);
    const int last = dash == std::string::npos ? first : number_or(range.substr(dash + 1), first);
    for (int cpu = first; first >= 0 && cpu <= last; ++cpu) cpus.push_back(cpu);
  }
  return cpus;
}

std::vector<int> allowed_cpus() {
  std::vector<int> cpus;
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) != 0) return cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &mask)) cpus.push_back(cpu);
  }
  return cpus;
}

Topology::Topology(std::string root) : root_(std::move(root)) {}

int Topology::numa_node(const std::string& pci_address) const {
  return number_or(first_line(text(root_, "/bus/pci/devices/", pci_address, "/numa_node")), -1);
}

std::vector<int> Topology::cpus_of(int numa_node) const {
  return parse_cpu_list(
      first_line(text(root_, "/devices/system/node/node", numa_node, "/cpulist")));
}

std::vector<std::string> Topology::rdma_adapters() const { return adapters("infiniband"); }

std::vector<std::string> Topology::adapters(const std::string& kind) const {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(text(root_, "/class/", kind), ignored)) {
    // Loopback and other virtual interfaces have no device.
    if (fs::exists(entry.path() / "device", ignored)) names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

std::string Topology::nearest_adapter(const std::string& pci_address) const {
  const std::string kind = rdma_adapters().empty() ? "net" : "infiniband";
  const fs::path device = resolved(text(root_, "/bus/pci/devices/", pci_address));
  const int node = numa_node(pci_address);
  std::string nearest;
  std::pair<std::ptrdiff_t, bool> best{-1, false};
  for (const std::string& name : adapters(kind)) {
    const fs::path adapter = resolved(text(root_, "/class/", kind, '/', name, "/device"));
    const std::pair closeness{shared_depth(device, adapter),
                              number_or(first_line(adapter / "numa_node"), -1) == node};
    if (closeness > best) {
      best = closeness;
      nearest = name;
    }
  }
  return nearest;
}

}  // namespace ferry
