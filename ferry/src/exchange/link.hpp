#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "exchange/network.hpp"
#include "exchange/sharing.hpp"

namespace ferry {

/// A local endpoint in one exchange. On the host it has only a number.
struct Port {
  int endpoint = 0;
  const Engines* engines = nullptr;
  std::optional<Stream> stream;
  SharedEvent ready;  ///< Recorded at each start: the buffers may be read and overwritten.
};

/// A block in the runs on which both ends agree.
struct Transfer {
  [[nodiscard]] bool contiguous() const { return count == 1 || pitch == bytes; }

  std::byte* data = nullptr;
  std::size_t bytes = 0;
  std::size_t count = 0;
  std::size_t pitch = 0;
  std::size_t peer_pitch = 0;
  std::shared_ptr<std::byte> peer_data;  ///< On the sending side of a direct leg.
};

/// One end of all that goes one way between two endpoints.
struct Leg {
  [[nodiscard]] bool direct() const {
    return transport == Transport::p2p || transport == Transport::ipc;
  }

  const Port* port = nullptr;
  int peer = 0;
  bool sending = false;
  Transport transport = Transport::staged;
  std::vector<Transfer> transfers;
  std::shared_ptr<const int> tag;  ///< On which this end receives.
  int peer_tag = 0;
  /// On a direct leg between devices: "copied" at the sending end and "ready" at the other.
  SharedEvent event;
  SharedEvent peer_event;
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

/// A strided copy in a stream, or at once if the stream is null.
void copy_runs(const Stream* stream, std::byte* destination, const std::byte* source,
               const Runs& runs);

}  // namespace ferry
