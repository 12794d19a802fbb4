#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "exchange/network.hpp"
#include "exchange/packer.hpp"
#include "exchange/sharing.hpp"

namespace ferry {

/// A local endpoint in one exchange. On the host it has only a number.
struct Port {
  [[nodiscard]] const Stream* work() const { return stream ? &*stream : nullptr; }

  int endpoint = 0;
  const Engines* engines = nullptr;
  std::optional<Stream> stream;
  bool pack = true;
  SharedEvent ready;   ///< Recorded at each start: the buffers may be read and overwritten.
  DeviceBuffer flags;  ///< A word for each of its flagged legs.
};

/// A block in the runs on which both ends agree.
struct Transfer {
  [[nodiscard]] bool contiguous() const { return count == 1 || pitch == bytes; }

  std::byte* data = nullptr;
  std::size_t bytes = 0;
  std::size_t count = 0;
  std::size_t pitch = 0;
  // The sending side of a direct leg knows where the runs go.
  std::size_t peer_pitch = 0;
  std::shared_ptr<std::byte> peer_data = nullptr;
};

/// One end of all that goes one way between two endpoints.
struct Leg {
  [[nodiscard]] bool direct() const {
    return transport == Transport::p2p || transport == Transport::ipc;
  }
  /// Whether packing and unpacking are all that the leg takes, so that it needs no link.
  [[nodiscard]] bool packed_to_itself() const { return packed && peer == port->endpoint; }
  /// Drops all that this end holds of the other's.
  void close() {
    for (Transfer& transfer : transfers) transfer.peer_data.reset();
    peer_event.reset();
    peer_flag.reset();
  }

  const Port* port = nullptr;
  int peer = 0;
  bool sending = false;
  Transport transport = Transport::staged;
  std::string reason;

  std::vector<Region> regions;  ///< The caller's blocks, in the order of their tags.
  bool packed = false;          ///< Both ends have agreed on one message for all regions.
  /// Where this end's regions are packed or unpacked. Null if the transfers reach them directly.
  std::shared_ptr<Scratch> message;
  std::vector<Transfer> transfers;

  std::shared_ptr<const int> tag;  ///< On which this end receives.
  int peer_tag = 0;
  /// A direct leg between devices is ordered by events: "copied" at the sending end and "ready" at
  /// the other. A flagged one has a word of device memory at each end instead.
  SharedEvent event;
  SharedEvent peer_event;
  std::byte* flag = nullptr;
  std::shared_ptr<std::byte> peer_flag;
};

/// Carries legs over one transport. No call waits for a peer.
class Link {
 public:
  virtual ~Link() = default;
  /// Comes after the ports' `ready` events have been recorded.
  virtual void start() = 0;
  /// Does what can be done now. True when the host has nothing more to do in this round.
  virtual bool advance() = 0;
  /// Makes the port's stream wait for what is still running on a device.
  virtual void finish() {}
};

std::unique_ptr<Link> make_direct_link(const Network& network, const Leg& leg);
std::unique_ptr<Link> make_message_link(const Network& network, const Leg& leg);
std::unique_ptr<Link> make_nccl_link(Network& network, const std::vector<const Leg*>& legs);
/// `legs` are all the flagged ones of one port.
std::unique_ptr<Link> make_flag_link(Network& network, const std::vector<const Leg*>& legs);

constexpr std::size_t flag_bytes = 8;
/// Throws unless the device can wait on a leg's flag and write its peer's.
void try_flags(const Leg& leg);
/// Ends every present and future wait on the port's flags.
void release_flags(const Port& port) noexcept;

/// Whether the stream's work goes into a CUDA graph.
[[nodiscard]] bool is_capturing(const Stream& stream);

}  // namespace ferry
