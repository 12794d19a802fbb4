#include "ferry/pipeline.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <deque>
#include <optional>
#include <vector>

#include "core/parallel.hpp"
#include "core/text.hpp"
#include "core/topology.hpp"
#include "ferry/memory.hpp"
#include "ferry/trace.hpp"

namespace ferry {
namespace {

constexpr int default_thread_limit = 8;
/// Each takes half a MiB of the device, and two keep the bus busy.
constexpr std::size_t most_streams = 2;
constexpr std::size_t page_bytes = 4096;

struct Chunk {
  std::size_t offset;
  std::size_t bytes;
};

/// Deals out the chunks of one transfer to whichever thread asks next.
class Dealer {
 public:
  Dealer(std::size_t total, std::size_t chunk_bytes) : total_(total), chunk_bytes_(chunk_bytes) {}

  std::optional<Chunk> next() {
    const std::size_t offset = next_.fetch_add(chunk_bytes_);
    if (offset >= total_) return std::nullopt;
    return Chunk{offset, std::min(chunk_bytes_, total_ - offset)};
  }
  void cancel() { next_ = total_; }

 private:
  std::size_t total_;
  std::size_t chunk_bytes_;
  std::atomic<std::size_t> next_ = 0;
};

/// One thread's two slots: it works on one while the other is on the bus.
class Lane {
 public:
  Lane(const Stream& stream, std::size_t chunk_bytes)
      : pinned_(stream.context(), 2 * chunk_bytes),
        stream_(stream),
        copied_{Event(stream.context()), Event(stream.context())} {}

  void produce(Dealer& dealer, std::byte* device, const Pipeline::ChunkWork& fill) const {
    for (int slot = 0; const auto chunk = dealer.next(); slot ^= 1) {
      copied_[slot].synchronize();
      fill(chunk->offset, {data(slot), chunk->bytes});
      stream_.copy(device + chunk->offset, data(slot), chunk->bytes);
      copied_[slot].record(stream_);
    }
  }

  void consume(Dealer& dealer, const std::byte* device, const Pipeline::ChunkWork& drain) const {
    const auto fetch = [&](int slot) {
      const auto chunk = dealer.next();
      if (chunk) {
        stream_.copy(data(slot), device + chunk->offset, chunk->bytes);
        copied_[slot].record(stream_);
      }
      return chunk;
    };
    auto chunk = fetch(0);
    for (int slot = 0; chunk; slot ^= 1) {
      const auto following = fetch(slot ^ 1);
      copied_[slot].synchronize();
      drain(chunk->offset, {data(slot), chunk->bytes});
      chunk = following;
    }
  }

  [[nodiscard]] const Stream& stream() const { return stream_; }

 private:
  [[nodiscard]] std::byte* data(int slot) const {
    return pinned_.data() + slot * (pinned_.size() / 2);
  }

  PinnedBuffer pinned_;
  const Stream& stream_;
  std::array<Event, 2> copied_;
};

}  // namespace

struct Pipeline::State {
  void run(const Stream& after, std::size_t bytes,
           const std::function<void(const Lane&, Dealer&)>& work) {
    after.synchronize();
    // A thread that gets fewer than two chunks does not repay its start and its pinned memory.
    const std::size_t pairs = (bytes + 2 * chunk_bytes - 1) / (2 * chunk_bytes);
    Dealer dealer(bytes, chunk_bytes);
    const std::size_t threads = std::min(pairs, lanes.size());
    while (streams.size() < std::min(threads, most_streams)) streams.emplace_back(context);
    run_in_parallel(static_cast<int>(threads), [&](int index) {
      std::optional<Lane>& lane = lanes[index];
      if (!lane) lane.emplace(streams[index % most_streams], chunk_bytes);
      try {
        work(*lane, dealer);
      } catch (...) {
        dealer.cancel();
        lane->stream().synchronize();
        throw;
      }
      lane->stream().synchronize();
    });
  }

  Context context;
  std::size_t chunk_bytes;
  std::deque<Stream> streams;
  std::vector<std::optional<Lane>> lanes;
};

Pipeline::Pipeline(const Context& context, PipelineOptions options) {
  if (options.threads < 0 || options.chunk_bytes == 0 || options.chunk_bytes % page_bytes != 0) {
    fail(Failure::invalid_argument, "a pipeline needs 0 or more threads and chunks of whole pages");
  }
  if (options.threads == 0) {
    options.threads = std::clamp(static_cast<int>(allowed_cpus().size()), 1, default_thread_limit);
  }
  state_ = std::make_unique<State>(
      State{context, options.chunk_bytes, {}, std::vector<std::optional<Lane>>(options.threads)});
}

Pipeline::Pipeline(Pipeline&&) noexcept = default;
Pipeline& Pipeline::operator=(Pipeline&&) noexcept = default;
Pipeline::~Pipeline() = default;

void Pipeline::upload(const Stream& after, void* device, const void* host, std::size_t bytes) {
  if (bytes <= state_->chunk_bytes || memory_kind(state_->context, host) != MemoryKind::pageable) {
    after.copy(device, host, bytes);
    after.synchronize();
    return;
  }
  produce(after, device, bytes, [host](std::size_t offset, Span<std::byte> chunk) {
    std::memcpy(chunk.data(), static_cast<const std::byte*>(host) + offset, chunk.size());
  });
}

void Pipeline::download(const Stream& after, void* host, const void* device, std::size_t bytes) {
  if (bytes <= state_->chunk_bytes || memory_kind(state_->context, host) != MemoryKind::pageable) {
    after.copy(host, device, bytes);
    after.synchronize();
    return;
  }
  consume(after, device, bytes, [host](std::size_t offset, Span<std::byte> chunk) {
    std::memcpy(static_cast<std::byte*>(host) + offset, chunk.data(), chunk.size());
  });
}

void Pipeline::produce(const Stream& after, void* device, std::size_t bytes,
                       const ChunkWork& fill) {
  const TraceRange range("ferry upload");
  state_->run(after, bytes, [&](const Lane& lane, Dealer& dealer) {
    lane.produce(dealer, static_cast<std::byte*>(device), fill);
  });
}

void Pipeline::consume(const Stream& after, const void* device, std::size_t bytes,
                       const ChunkWork& drain) {
  const TraceRange range("ferry download");
  state_->run(after, bytes, [&](const Lane& lane, Dealer& dealer) {
    lane.consume(dealer, static_cast<const std::byte*>(device), drain);
  });
}

}  // namespace ferry
