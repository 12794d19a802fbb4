#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "ferry/fabric.hpp"

namespace ferry {

/// `count` runs of `bytes`, whose starts lie `pitch` apart, to or from the endpoint `peer`.
struct Block {
  int peer = 0;
  void* data = nullptr;
  std::size_t bytes = 0;
  std::size_t count = 1;
  std::size_t pitch = 0;
};

/// One endpoint's part in an exchange. Its n-th send to a peer meets the peer's n-th receive from
/// it. The two hold the same number of bytes, in runs of one length unless one is contiguous.
/// Empty blocks are ignored, and an endpoint may be its own peer.
struct Plan {
  const Stream* stream =
      nullptr;  ///< Null for a host endpoint. Its handle is kept, not the object.
  std::vector<Block> sends;
  std::vector<Block> receives;
};

/// A set of transfers, planned once and run many times: a send and receive, a halo, an all-to-all.
///
/// Several exchanges may be under way at once, if all ranks start them in the same order. Destroy
/// an exchange before its buffers and streams.
class Exchange {
 public:
  /// Collective. `plans` has one for each of this rank's endpoints.
  Exchange(const Fabric& fabric, const std::vector<Plan>& plans);
  Exchange(Exchange&&) noexcept;
  Exchange& operator=(Exchange&&) noexcept;
  ~Exchange();

  /// The transfers follow the work that is in the streams now. Work added between `start` and
  /// `finish` overlaps them, and must not write the sent blocks or touch the received ones.
  void start();

  /// Work added to the streams after this follows the transfers.
  ///
  /// With `p2p`, `ipc` and `nccl` the host waits only until the peers' hosts have issued their
  /// part, so not at all inside one rank. With `mpi` and `staged`, and for host endpoints, it
  /// waits for the data.
  void finish();

  void run() {
    start();
    finish();
  }

  /// The transports of this rank's transfers with other endpoints. `staged` stands in for an
  /// automatic `ipc` where a buffer cannot be exported.
  [[nodiscard]] std::vector<Transport> transports() const;

  class State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace ferry
