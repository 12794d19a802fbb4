#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ferry/communicator.hpp"
#include "ferry/stream.hpp"

namespace ferry {

enum class Transport {
  automatic,
  p2p,     ///< Copies inside one process.
  ipc,     ///< Copies into another process's device memory, on one node.
  mpi,     ///< MPI on the buffers themselves, which for device memory must be CUDA-aware.
  nccl,    ///< NCCL's send and receive.
  staged,  ///< Chunks through pinned host memory, over any MPI or between threads.
};

/// "auto", "p2p", "ipc", "mpi", "nccl" or "staged".
[[nodiscard]] std::string_view to_string(Transport transport);
[[nodiscard]] Transport parse_transport(std::string_view name);

struct FabricOptions {
  /// Anything but `automatic` is a demand, and an error if it cannot be met. With `ipc` and `mpi`,
  /// endpoints of one process still use `p2p` between them.
  Transport transport = Transport::automatic;
  /// Of the `staged` transport. The same on all ranks.
  std::size_t chunk_bytes = std::size_t{2} << 20;
  /// Steers `automatic`, in place of FERRY_TRANSPORT. A list such as "mpi,staged" is tried first.
  /// "fastest" or "fastest:BYTES" times the transports with messages of 256 KiB or that size.
  std::string preference{};
};

/// A transport that would have been used, and why it is not.
struct Fallback {
  Transport transport;
  std::string reason;
};

class Network;

/// The endpoints of all ranks and the transport between each pair. An endpoint is a place that
/// holds buffers: a context, or the host. They are numbered through the ranks in order.
///
/// One thread drives all the endpoints of a rank. For a thread each, give each thread a rank
/// with `Communicator::run_threads`. Copies share the fabric. Like everything made from it, it is
/// created and destroyed by all ranks in the same order, and creation fails on all ranks together.
class Fabric {
 public:
  /// `endpoints` are this rank's; `std::nullopt` is the host. Checks each transport with a pattern.
  Fabric(const Communicator& ranks, const std::vector<std::optional<Context>>& endpoints,
         const FabricOptions& options = {});

  [[nodiscard]] int size() const;
  /// The number of this rank's first endpoint.
  [[nodiscard]] int first_local() const;
  [[nodiscard]] int local_count() const;
  [[nodiscard]] int rank_of(int endpoint) const;
  [[nodiscard]] const Communicator& communicator() const;

  /// The route between two endpoints. `Exchange::paths` tells which one a given exchange takes.
  [[nodiscard]] Transport transport(int from, int to) const;
  /// The transports between distinct endpoints, anywhere in the fabric. This list and the next
  /// grow when an exchange has to leave its route.
  [[nodiscard]] std::vector<Transport> transports() const;
  [[nodiscard]] const std::vector<Fallback>& fallbacks() const;
  /// Whether any two endpoints are on the same GPU.
  [[nodiscard]] bool shares_gpu() const;

  /// Whether the two can use each other's pointers (`Window`) and signals (`Signal`).
  [[nodiscard]] bool addressable(int a, int b) const;
  [[nodiscard]] bool all_addressable() const;

  /// Moves the started exchanges on without waiting. Worth calling during long host work.
  void progress() const;

  /// `stream.synchronize()`, but it throws if a peer fails or the timeout passes. Use it for a
  /// stream that waits on other ranks.
  void synchronize(const Stream& stream) const;

  /// For ferry's own use.
  [[nodiscard]] const std::shared_ptr<Network>& network() const { return network_; }

 private:
  std::shared_ptr<Network> network_;
};

}  // namespace ferry
