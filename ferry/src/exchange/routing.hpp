#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ferry/fabric.hpp"

namespace ferry {

/// Where an endpoint is.
struct Site {
  static constexpr int host = -1;
  [[nodiscard]] bool on_device() const { return gpu != host; }

  int rank = 0;
  int process = 0;
  int node = 0;
  int gpu = host;  ///< Equal for endpoints on the same GPU.
};

/// The choice of transports: plain data, the same on every rank.
struct Routing {
  /// Why the transport cannot join the two endpoints. Empty if it can.
  [[nodiscard]] std::string_view obstacle(Transport transport, int a, int b) const;

  /// Throws `Failure::unavailable` if the demand cannot be met.
  [[nodiscard]] Transport route(int a, int b) const;

  /// The transports between distinct endpoints. Throws if the demanded one is not among them.
  [[nodiscard]] std::vector<Transport> in_use(bool devices_only = false) const;

  [[nodiscard]] bool addressable(int a, int b) const;
  [[nodiscard]] bool shares_gpu() const;
  [[nodiscard]] int size() const { return static_cast<int>(sites.size()); }

  std::vector<Site> sites;
  Transport demand = Transport::automatic;
  /// Transports that do not work for device memory, with the reason.
  std::map<Transport, std::string> withdrawn;
  /// Pairs, lower number first, of which one cannot map the other's memory.
  std::set<std::pair<int, int>> no_access;
};

}  // namespace ferry
