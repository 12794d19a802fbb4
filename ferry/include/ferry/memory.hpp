#pragma once

#include <cstddef>
#include <memory>

#include "ferry/context.hpp"

namespace ferry {

namespace detail {

/// What the kinds of buffer have in common. An empty or moved-from one has no data and size 0.
class Buffer {
 public:
  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(resource_.get()); }
  [[nodiscard]] std::size_t size() const { return data() != nullptr ? size_ : 0; }
  template <typename T>
  [[nodiscard]] T* as() const {
    return static_cast<T*>(resource_.get());
  }
  [[nodiscard]] const Context& context() const { return resource_.context(); }

 protected:
  Buffer() = default;
  Buffer(Resource resource, std::size_t size);

 private:
  Resource resource_;
  std::size_t size_ = 0;
};

}  // namespace detail

/// Uninitialised device memory. Throws `Failure::out_of_memory` if it does not fit.
class DeviceBuffer : public detail::Buffer {
 public:
  DeviceBuffer() = default;
  DeviceBuffer(const Context& context, std::size_t bytes);
};

/// Uninitialised page-locked host memory, which every context's copies and kernels can address.
class PinnedBuffer : public detail::Buffer {
 public:
  PinnedBuffer() = default;
  PinnedBuffer(const Context& context, std::size_t bytes);
};

/// Page-locks the caller's array for as long as this object lives.
class PinnedRegistration : public detail::Buffer {
 public:
  PinnedRegistration() = default;
  PinnedRegistration(const Context& context, void* data, std::size_t bytes);
};

/// Keeps pinned buffers for reuse, because pinning costs more than a copy. Thread-safe; copies
/// share the pool.
class PinnedPool {
 public:
  /// Returns to the pool when dropped. Wait for the copies that use it before that.
  using Lease = std::shared_ptr<const PinnedBuffer>;

  explicit PinnedPool(const Context& context);

  /// A buffer of at least `bytes`, and less than twice that.
  [[nodiscard]] Lease acquire(std::size_t bytes) const;
  /// Bytes held for reuse and not on lease.
  [[nodiscard]] std::size_t idle_bytes() const;
  /// Frees the idle buffers.
  void trim() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

enum class MemoryKind { pageable, pinned, device };

[[nodiscard]] MemoryKind memory_kind(const Context& context, const void* address);

}  // namespace ferry
