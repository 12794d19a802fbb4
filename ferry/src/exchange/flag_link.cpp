// ipc between separate GPUs: the streams order each other through flags in device memory, so no
// host waits for another, and a CUDA graph can replay a round.
//
// The receiver raises the sender's flag when its buffers may be overwritten. The sender copies, and
// raises the receiver's. Each end lowers its own flag before it does what lets the other raise it
// again. A flag's upper half is raised only after a failure, and stays up, which ends every wait.

#include <cstdint>

#include "cuda/api.hpp"
#include "exchange/link.hpp"

namespace ferry {
namespace {

/// A host that ran further ahead would block inside the driver, where no timeout can reach it.
constexpr std::size_t rounds_ahead = 16;

/// Operations on flags, which go to the driver together because each call takes microseconds.
class FlagBatch {
 public:
  explicit FlagBatch(const Stream& stream) : stream_(stream) {}

  void write(std::byte* flag, unsigned value) { add({cuda::write_value32, flag, value, 0}); }
  void await(std::byte* flag, unsigned rule, std::uint64_t value) {
    add({cuda::wait_value64, flag, value, rule});
  }
  void await_and_lower(std::byte* flag) {
    await(flag, cuda::wait_any_bit, UINT64_MAX);
    write(flag, 0);
  }

  void submit() {
    if (operations_.empty()) return;
    cuda::Current(stream_.context())
        ->stream_memory_operations(stream_.native(), operations_.size(), operations_.data(), 0);
    operations_.clear();
  }

 private:
  void add(const cuda::MemoryOperation& operation) {
    constexpr std::size_t drivers_limit = 255;
    operations_.push_back(operation);
    if (operations_.size() == drivers_limit) submit();
  }

  const Stream& stream_;
  std::vector<cuda::MemoryOperation> operations_;
};

class FlagLink final : public Link {
 public:
  FlagLink(Network& network, const std::vector<const Leg*>& legs)
      : network_(network),
        legs_(legs),
        port_(*legs.front()->port),
        captured_(port_.engines->context),
        release_(network.member().on_failure([this] { release_flags(port_); })) {
    for (std::size_t i = 0; i < rounds_ahead; ++i) rounds_.emplace_back(port_.engines->context);
  }

  void start() override {
    done_ = is_capturing(*port_.stream) ? &captured_ : &next_round();
    const Stream& stream = port_.engines->flagged;
    stream.wait(*port_.ready);
    // All of a round's offers come before its waits, so that no two endpoints wait for each other.
    FlagBatch batch(stream);
    for (const Leg* leg : legs_) {
      if (!leg->sending) batch.write(leg->peer_flag.get(), 1);
    }
    for (const Leg* leg : legs_) {
      if (!leg->sending) continue;
      batch.await_and_lower(leg->flag);
      batch.submit();
      for (const Transfer& t : leg->transfers) {
        stream.copy(t.peer_data.get(), t.data, Runs{t.bytes, t.count, t.peer_pitch, t.pitch});
      }
      batch.write(leg->peer_flag.get(), 1);
    }
    for (const Leg* leg : legs_) {
      if (!leg->sending) batch.await_and_lower(leg->flag);
    }
    batch.submit();
    done_->record(stream);
  }

  bool advance() override { return true; }
  void finish() override { port_.stream->wait(*done_); }

 private:
  const Event& next_round() {
    const Event& oldest = rounds_[round_++ % rounds_ahead];
    if (!oldest.done()) network_.wait("an earlier exchange", [&] { return oldest.done(); });
    return oldest;
  }

  Network& network_;
  std::vector<const Leg*> legs_;
  const Port& port_;
  std::vector<Event> rounds_;
  std::size_t round_ = 0;
  Event captured_;  ///< The host may not ask about an event that was recorded in a graph.
  const Event* done_ = nullptr;
  Member::FailureHandler release_;
};

}  // namespace

void try_flags(const Leg& leg) {
  const Stream stream(leg.port->engines->context);
  FlagBatch batch(stream);
  batch.write(leg.peer_flag.get(), 0);
  batch.await(leg.flag, cuda::wait_at_least, 0);
  batch.submit();
  stream.synchronize();
}

void release_flags(const Port& port) noexcept {
  try {
    // Every stream that exists may be queued behind one of the waits.
    if (port.flags.size() == 0) return;
    Stream(port.engines->context).fill32(port.flags.data(), 1, port.flags.size() / 4);
  } catch (const std::exception&) {
    return;  // A context that refuses this has stopped all of its streams.
  }
}

bool is_capturing(const Stream& stream) {
  int status = 0;
  cuda::Current(stream.context())->stream_is_capturing(stream.native(), &status);
  return status != 0;
}

std::unique_ptr<Link> make_flag_link(Network& network, const std::vector<const Leg*>& legs) {
  return std::make_unique<FlagLink>(network, legs);
}

}  // namespace ferry
