// mpi and staged: a leg is cut into pieces, which go through a small ring of slots so that copying
// one overlaps sending another. Where MPI can take a piece as it lies, it needs no copy.

#include <algorithm>

#include "cuda/api.hpp"
#include "exchange/link.hpp"

namespace ferry {
namespace {

constexpr std::size_t ring_depth = 4;
/// Device-to-device packing is quick, so there the cost of each message matters more than overlap.
constexpr std::size_t device_chunk_factor = 8;

struct Piece {
  [[nodiscard]] std::size_t total() const { return bytes * count; }

  std::byte* data;
  std::size_t bytes;
  std::size_t count;
  std::size_t pitch;
  bool in_place;
};

/// Both ends must cut alike, so the limit depends only on what both know.
std::vector<Piece> cut(const Leg& leg, std::size_t chunk_bytes) {
  const bool staged = leg.transport == Transport::staged;
  if (!staged && leg.port->engines != nullptr) {
    chunk_bytes = std::min(chunk_bytes * device_chunk_factor, Wire::largest_message);
  }
  std::vector<Piece> pieces;
  for (const Transfer& t : leg.transfers) {
    const std::size_t limit = !staged && t.count == 1 ? Wire::largest_message : chunk_bytes;
    const std::size_t runs = std::max<std::size_t>(1, limit / t.bytes);
    for (std::size_t run = 0; run < t.count; run += runs) {
      for (std::size_t offset = 0; offset < t.bytes; offset += limit) {
        const std::size_t count = std::min(runs, t.count - run);
        pieces.push_back({t.data + run * t.pitch + offset, std::min(limit, t.bytes - offset), count,
                          t.pitch, !staged && (count == 1 || t.contiguous())});
      }
    }
  }
  return pieces;
}

struct Slot {
  std::byte* data = nullptr;
  std::vector<std::byte> host;
  DeviceBuffer device;
  PinnedPool::Lease pinned;
  std::optional<Event> copied;
  Request request;
};

/// Piece n has slot n modulo the depth, and passes three marks in turn: begun, relayed, retired.
/// Sending begins with the copy and relays to the wire; receiving is the other way round.
class MessageLink final : public Link {
 public:
  MessageLink(const Network& network, const Leg& leg)
      : member_(network.member()),
        wire_(member_.wire()),
        process_(network.site(leg.peer).process),
        leg_(leg),
        engines_(leg.port->engines),
        pinned_(engines_ != nullptr && leg.transport == Transport::staged),
        pieces_(cut(leg, network.chunk_bytes)),
        slots_(std::min(ring_depth, pieces_.size())) {
    for (const Piece& piece : pieces_) {
      if (!piece.in_place) slot_bytes_ = std::max(slot_bytes_, piece.total());
    }
    if (engines_ != nullptr) stream_ = leg.sending ? &engines_->outbound : &engines_->inbound;
    for (Slot& slot : slots_) {
      if (engines_ == nullptr) {
        slot.host.resize(slot_bytes_);
        slot.data = slot.host.data();
        continue;
      }
      slot.copied.emplace(engines_->context);
      if (!pinned_) slot.device = DeviceBuffer(engines_->context, slot_bytes_);
      slot.data = slot.device.data();
    }
  }

  void start() override {
    begun_ = relayed_ = retired_ = 0;
    if (stream_ != nullptr) stream_->wait(*leg_.port->ready);
    if (!pinned_) return;
    // On lease for the round only, so that exchanges that take turns share their pinned memory.
    for (Slot& slot : slots_) {
      slot.pinned = engines_->pool.acquire(slot_bytes_);
      slot.data = slot.pinned->data();
    }
  }

  bool advance() override {
    std::optional<cuda::Current> current;
    if (engines_ != nullptr && !pinned_) current.emplace(engines_->context);
    const bool sending = leg_.sending;
    for (bool moved = true; moved;) {
      const std::size_t before = begun_ + relayed_ + retired_;
      while (begun_ < std::min(pieces_.size(), retired_ + slots_.size()) && may_begin(begun_)) {
        sending ? copy(begun_++) : post(begun_++);
      }
      while (relayed_ < begun_ && (sending ? copied(relayed_) : delivered(relayed_))) {
        sending ? post(relayed_++) : copy(relayed_++);
      }
      while (retired_ < relayed_ && (sending ? delivered(retired_) : copied(retired_))) ++retired_;
      moved = begun_ + relayed_ + retired_ != before;
      if (moved) member_.keep_polling();
    }
    return retired_ == pieces_.size();
  }

  void finish() override {
    for (Slot& slot : slots_) slot.pinned.reset();
  }

 private:
  Slot& slot(std::size_t index) { return slots_[index % slots_.size()]; }

  /// MPI knows nothing of streams, so it gets a device buffer only when earlier work is over.
  [[nodiscard]] bool may_begin(std::size_t index) const {
    return stream_ == nullptr || !pieces_[index].in_place || leg_.port->ready->done();
  }

  void copy(std::size_t index) {
    const Piece& p = pieces_[index];
    if (p.in_place) return;
    if (leg_.sending) {
      copy_runs(stream_, slot(index).data, p.data, {p.bytes, p.count, p.bytes, p.pitch});
    } else {
      copy_runs(stream_, p.data, slot(index).data, {p.bytes, p.count, p.pitch, p.bytes});
    }
    if (stream_ != nullptr) slot(index).copied->record(*stream_);
  }

  void post(std::size_t index) {
    const Piece& piece = pieces_[index];
    std::byte* data = piece.in_place ? piece.data : slot(index).data;
    slot(index).request = leg_.sending ? wire_.send(process_, leg_.peer_tag, data, piece.total())
                                       : wire_.receive(process_, *leg_.tag, data, piece.total());
  }

  bool copied(std::size_t index) {
    return stream_ == nullptr || pieces_[index].in_place || slot(index).copied->done();
  }
  bool delivered(std::size_t index) { return slot(index).request.done(); }

  Member& member_;
  Wire& wire_;
  int process_;
  const Leg& leg_;
  const Engines* engines_;
  const Stream* stream_ = nullptr;
  bool pinned_;
  std::vector<Piece> pieces_;
  std::vector<Slot> slots_;
  std::size_t slot_bytes_ = 0;
  std::size_t begun_ = 0;
  std::size_t relayed_ = 0;
  std::size_t retired_ = 0;
};

}  // namespace

std::unique_ptr<Link> make_message_link(const Network& network, const Leg& leg) {
  return std::make_unique<MessageLink>(network, leg);
}

}  // namespace ferry
