#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "exchange/nccl.hpp"
#include "exchange/routing.hpp"
#include "ferry/exchange.hpp"
#include "ferry/kernel.hpp"
#include "ferry/memory.hpp"
#include "ranks/member.hpp"

namespace ferry {

/// What a device endpoint moves data with. The streams are apart so that the two directions of the
/// bus overlap, and so that no copy queues behind an NCCL kernel or a flag that waits for a peer.
struct Engines {
  explicit Engines(const Context& owner)
      : context(owner),
        outbound(owner, Priority::high),
        inbound(owner, Priority::high),
        collective(owner, Priority::high),
        flagged(owner, Priority::high),
        pool(owner) {}

  /// One of ferry's own kernels. The first call has the driver compile them.
  [[nodiscard]] Kernel kernel(const std::string& name) const;

  Context context;
  Stream outbound;
  Stream inbound;
  Stream collective;
  Stream flagged;
  PinnedPool pool;
  mutable std::optional<Module> kernels;
};

/// The state behind a `Fabric`.
class Network {
 public:
  /// Collective. Learns where all endpoints are and which can map each other.
  Network(Communicator communicator, const std::vector<std::optional<Context>>& endpoints,
          const FabricOptions& options);
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  ~Network();

  [[nodiscard]] Member& member() const { return ranks.member(); }
  [[nodiscard]] int local_count() const { return static_cast<int>(engines_.size()); }
  [[nodiscard]] bool is_local(int endpoint) const;
  /// Throws if there is no such endpoint.
  [[nodiscard]] const Site& site(int endpoint) const;
  /// Null for a host endpoint.
  [[nodiscard]] const Engines* engines(int local_endpoint) const;

  /// Checks that a caller gave one of something for each local endpoint.
  void require_one_each(std::size_t count, const char* things) const;
  /// Checks the stream of a local endpoint, and keeps its handle.
  [[nodiscard]] std::optional<Stream> borrow(int local_endpoint, const Stream* stream) const;

  /// Keeps a fallback, unless it is known already.
  void note_fallback(const Fallback& fallback);

  void progress();
  /// Keeps all exchanges moving until `done`.
  void wait(const char* what, const std::function<bool()>& done);
  /// Runs a step that peers count on; if it throws, they hear of it.
  void or_report(const std::function<void()>& step);

  /// Takes down something that peers may be using: waits for this rank's work, lets `close` drop
  /// what it holds of theirs, and, if `shared`, waits until they have done the same.
  void retire(bool shared, const std::function<void()>& close) noexcept;

  Communicator ranks;
  Routing routing;
  std::vector<Fallback> fallbacks;
  bool has_staged_stand_in = false;  ///< Some exchange could not take its route.
  bool uses_flags = false;           ///< ipc is ordered on the devices, and not by the hosts.
  std::string why_no_flags;
  int first_local = 0;
  std::size_t chunk_bytes;
  std::unique_ptr<Nccl> nccl;
  std::vector<Exchange::State*> started;

 private:
  struct Advert;
  void map_peers(const std::vector<Advert>& adverts);

  std::vector<std::optional<Engines>> engines_;
};

}  // namespace ferry
