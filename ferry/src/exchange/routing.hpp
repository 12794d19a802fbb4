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

/// What steers `auto`.
struct Preference {
  /// Reads "fastest", "fastest:BYTES" or a list such as "mpi,staged". `source` is named in errors.
  static Preference parse(const std::string& words, const std::string& source);

  std::vector<Transport> first;
  std::size_t timed_bytes = 0;  ///< The size of message to time the transports with, or 0.
};

/// The choice of transports: plain data, the same on every rank.
struct Routing {
  /// Why the transport cannot join the two endpoints. Empty if it can.
  [[nodiscard]] std::string_view obstacle(Transport transport, int a, int b) const;

  /// Throws `Failure::unavailable` if the demand cannot be met.
  [[nodiscard]] Transport route(int a, int b) const;

  /// Why `route` gives what it does, in words for a user.
  [[nodiscard]] std::string explain(int a, int b) const;
  /// Puts transports ahead of the others in `order`.
  void prefer(const std::vector<Transport>& first);

  /// The transports between distinct endpoints. Throws if the demanded one is not among them.
  [[nodiscard]] std::vector<Transport> in_use(bool devices_only = false) const;

  [[nodiscard]] bool addressable(int a, int b) const;
  [[nodiscard]] bool shares_gpu() const;
  [[nodiscard]] int size() const { return static_cast<int>(sites.size()); }

  std::vector<Site> sites;
  Transport demand = Transport::automatic;
  /// `auto` takes the first of these that can join a pair.
  std::vector<Transport> order{Transport::p2p, Transport::ipc, Transport::nccl, Transport::mpi,
                               Transport::staged};
  std::string why_order;  ///< Empty for the usual order.
  /// Transports that do not work for device memory, with the reason.
  std::map<Transport, std::string> withdrawn;
  /// Pairs, lower number first, of which one cannot map the other's memory.
  std::set<std::pair<int, int>> no_access;
};

}  // namespace ferry
