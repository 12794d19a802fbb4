#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "ferry/fabric.hpp"

namespace ferry {

/// The peer of a block that goes nowhere, as at the edge of a grid. It replaces `MPI_PROC_NULL`.
inline constexpr int no_peer = -32768;

/// `count` steps of `pitch` bytes.
struct Stride {
  std::size_t count = 1;
  std::size_t pitch = 0;
};

/// `count` runs of `bytes`, whose starts lie `pitch` apart, to or from the endpoint `peer`.
struct Block {
  int peer = 0;
  void* data = nullptr;
  std::size_t bytes = 0;
  std::size_t count = 1;
  std::size_t pitch = 0;
  int tag = 0;  ///< A send meets only a receive with the same tag.
  /// Further axes along which the runs repeat, the fastest first. `subarray` fills them in.
  std::vector<Stride> outer{};
};

/// A box inside an array of any number of axes. The first axis is the one whose elements are
/// adjacent in memory, so the C array `a[nz][ny][nx]` has the extents `{nx, ny, nz}`.
struct Subarray {
  std::size_t element_bytes = 0;
  std::vector<std::size_t> extents;  ///< The whole array's, in elements.
  std::vector<std::size_t> start;    ///< The box's first element, counted from 0.
  std::vector<std::size_t> size;
};

/// The block for a box inside `array`. Throws if the box leaves the array.
[[nodiscard]] Block subarray(int peer, void* array, const Subarray& part, int tag = 0);

/// One endpoint's part in an exchange. Its n-th send to a peer with some tag meets the peer's n-th
/// receive from it with that tag. The two hold the same number of bytes, and if both are strided
/// blocks that are not subarrays, in runs of one length. Empty blocks are ignored, and an endpoint
/// may be its own peer.
struct Plan {
  /// Null for a host endpoint. The exchange keeps the stream's handle, not this object.
  const Stream* stream = nullptr;
  std::vector<Block> sends;
  std::vector<Block> receives;
  /// For a code that swaps buffers: arrays of one layout, in the first of which all blocks lie.
  /// `Exchange::start(buffer)` then works on any of them. All plans list the same number.
  std::vector<void*> buffers{};
  /// Small or finely strided blocks for one peer are packed into one message, in a buffer that the
  /// exchange keeps. With false that happens only where no other way would keep the transport.
  bool pack = true;
};

/// How an exchange moves what goes from one endpoint to another.
struct Path {
  int from = 0;
  int to = 0;
  Transport transport = Transport::automatic;
  bool packed = false;  ///< The blocks travel as one message that ferry packs.
  std::string reason;   ///< Why the transport is this one, and any detour on the way.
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
  ///
  /// `buffer` is one of the `buffers` of this rank's first plan, and all ranks name the one at the
  /// same place in their lists. Null stands for the first.
  void start(const void* buffer = nullptr);

  /// Work added to the streams after this follows the transfers.
  ///
  /// With `nccl`, with `ipc` between separate GPUs, and inside one rank, the host does not wait.
  /// With other `ipc` and `p2p` it waits until the peers' hosts have issued their part. With `mpi`
  /// and `staged`, and for host endpoints, it waits for the data.
  void finish();

  void run(const void* buffer = nullptr) {
    start(buffer);
    finish();
  }

  /// The paths that begin or end at this rank's endpoints.
  [[nodiscard]] const std::vector<Path>& paths() const;
  /// The transports of this rank's paths to and from other endpoints.
  [[nodiscard]] std::vector<Transport> transports() const;

  /// Why `start` and `finish` cannot be captured in a CUDA graph, or nothing if they can. It is the
  /// same on all ranks. `start` refuses a capturing stream with these words, and queues nothing.
  [[nodiscard]] const std::string& capture_obstacle() const;

  class State;

 private:
  std::vector<std::unique_ptr<State>> states_;  ///< One for each buffer.
  std::vector<void*> buffers_;
  std::vector<Path> paths_;
  std::size_t current_ = 0;
};

}  // namespace ferry
