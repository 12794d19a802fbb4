#pragma once

#include <cstring>
#include <memory>
#include <optional>
#include <vector>

#include "ferry/memory.hpp"
#include "ferry/stream.hpp"
#include "support/support.hpp"

namespace ferry::test {

/// An endpoint's stream and buffers, on a device or on the host.
class Site {
 public:
  explicit Site(const std::optional<Context>& context)
      : stream_(context ? std::make_unique<Stream>(*context) : nullptr) {}

  [[nodiscard]] const Stream* stream() const { return stream_.get(); }

  std::byte* allocate(std::size_t bytes) {
    return stream_ ? device_.emplace_back(stream_->context(), bytes).data()
                   : host_.emplace_back(bytes).data();
  }

  /// Only queues the copy, so that a transfer that does not wait for the stream gets stale data.
  void store(std::byte* to, const Bytes& bytes) {
    if (!stream_) {
      std::memcpy(to, bytes.data(), bytes.size());
      return;
    }
    const PinnedBuffer& pinned = pinned_.emplace_back(stream_->context(), bytes.size());
    std::memcpy(pinned.data(), bytes.data(), bytes.size());
    stream_->copy(to, pinned.data(), bytes.size());
  }

  [[nodiscard]] Bytes load(const std::byte* from, std::size_t size) const {
    Bytes bytes(size);
    if (stream_) {
      stream_->copy(bytes.data(), from, size);
      stream_->synchronize();
    } else {
      std::memcpy(bytes.data(), from, size);
    }
    return bytes;
  }

 private:
  std::vector<DeviceBuffer> device_;
  std::vector<PinnedBuffer> pinned_;
  std::vector<std::vector<std::byte>> host_;
  std::unique_ptr<Stream> stream_;
};

}  // namespace ferry::test
