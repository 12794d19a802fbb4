#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "ferry/span.hpp"
#include "ferry/stream.hpp"

namespace ferry {

struct PipelineOptions {
  int threads = 0;  ///< 0: one for each CPU this thread may use, up to 8.
  std::size_t chunk_bytes = std::size_t{2} << 20;
};

/// Moves data between a device and ordinary host memory, or any other source or sink, through
/// pinned chunks: several threads fill or drain some chunks while others are on the bus.
///
/// A call starts after the work already in `after`, and returns when the data has arrived. The
/// chunks are pinned on first use and kept, so reuse the object. One call at a time.
class Pipeline {
 public:
  /// Fills or drains the chunk that starts `offset` bytes into the transfer. Called from several
  /// threads at once, in any order. Chunks start on a page boundary.
  using ChunkWork = std::function<void(std::size_t offset, Span<std::byte> chunk)>;

  explicit Pipeline(const Context& context, PipelineOptions options = {});
  Pipeline(Pipeline&&) noexcept;
  Pipeline& operator=(Pipeline&&) noexcept;
  ~Pipeline();

  void upload(const Stream& after, void* device, const void* host, std::size_t bytes);
  void download(const Stream& after, void* host, const void* device, std::size_t bytes);

  void produce(const Stream& after, void* device, std::size_t bytes, const ChunkWork& fill);
  void consume(const Stream& after, const void* device, std::size_t bytes, const ChunkWork& drain);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ferry
