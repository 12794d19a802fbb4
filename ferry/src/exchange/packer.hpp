#pragma once

#include <optional>
#include <string>
#include <vector>

#include "exchange/kernels/kernels.hpp"
#include "exchange/region.hpp"
#include "ferry/kernel.hpp"
#include "ferry/memory.hpp"

namespace ferry {

struct Engines;

/// The memory of a message that ferry makes itself: on the endpoint's device, or on the host.
class Scratch {
 public:
  /// `engines` is null for a host endpoint.
  Scratch(const Engines* engines, std::size_t bytes);
  [[nodiscard]] std::byte* data() { return host_.empty() ? device_.data() : host_.data(); }

 private:
  DeviceBuffer device_;
  std::vector<std::byte> host_;
};

/// The room that a region takes in a message, so that the next starts on a boundary of 16 bytes.
[[nodiscard]] std::size_t padded(std::size_t bytes);
[[nodiscard]] std::size_t message_bytes(const std::vector<Region>& regions);

/// Moves all of an endpoint's outgoing regions into their messages, or all of its incoming ones out
/// of theirs. On a device that is one launch.
class Packer {
 public:
  enum class Direction { pack, unpack };

  /// `engines` is null for a host endpoint.
  Packer(const Engines* engines, Direction direction) : engines_(engines), direction_(direction) {}

  /// Returns why a device's kernel cannot move these regions, which copies then do, or nothing.
  std::string add(const std::vector<Region>& regions, std::byte* message);
  /// Comes after the last `add`.
  void prepare();
  /// `stream` is null for a host endpoint, whose work is done at once.
  void run(const Stream* stream) const;

 private:
  struct Copied {
    Region region;
    std::byte* packed;
  };

  [[nodiscard]] std::string kernel_obstacle(const std::vector<Region>& regions);
  void add_tiles(const Region& region, std::byte* packed);

  const Engines* engines_;
  Direction direction_;
  std::vector<Copied> copied_;
  std::vector<kernels::Tile> tiles_;
  DeviceBuffer table_;
  std::optional<Kernel> kernel_;
};

/// A strided copy in a stream, or at once if the stream is null.
void copy_runs(const Stream* stream, std::byte* destination, const std::byte* source,
               const Runs& runs);

}  // namespace ferry
