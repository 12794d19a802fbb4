#pragma once

#include <cstddef>
#include <cstdint>

#include "ferry/context.hpp"

namespace ferry {

class Event;

/// The shape of a strided copy: `count` runs of `bytes`. A pitch is the distance between the
/// starts of two runs.
struct Runs {
  std::size_t bytes = 0;
  std::size_t count = 1;
  std::size_t destination_pitch = 0;
  std::size_t source_pitch = 0;
};

enum class Priority { normal, high };

/// A queue of device work that does not synchronise with CUDA's default stream.
///
/// Copies take any two of device, pinned and pageable memory, and find the direction themselves.
/// They return at once unless one side is pageable; `Pipeline` is the fast way for that.
class Stream {
 public:
  explicit Stream(const Context& context, Priority priority = Priority::normal);

  /// Wraps the caller's `CUstream` or `cudaStream_t`, which must outlive the result.
  static Stream borrow(const Context& context, void* native);

  void copy(void* destination, const void* source, std::size_t bytes) const;
  void copy(void* destination, const void* source, const Runs& runs) const;
  /// Sets `count` 32-bit words of device memory.
  void fill32(void* destination, std::uint32_t value, std::size_t count) const;

  /// Later work waits for the event's latest record. The event may be another context's.
  void wait(const Event& event) const;
  void synchronize() const;
  [[nodiscard]] bool done() const;

  [[nodiscard]] const Context& context() const { return resource_.context(); }
  /// The `CUstream`, which is also a `cudaStream_t`.
  [[nodiscard]] void* native() const { return resource_.get(); }

 private:
  explicit Stream(detail::Resource resource);

  detail::Resource resource_;
};

enum class Timing { off, on };

/// A point in a stream. One that was never recorded counts as done.
class Event {
 public:
  explicit Event(const Context& context, Timing timing = Timing::off);
  /// For ferry's own use.
  explicit Event(detail::Resource resource);

  /// The stream must belong to the event's context.
  void record(const Stream& stream) const;
  void synchronize() const;
  [[nodiscard]] bool done() const;
  /// Both events need `Timing::on` and must be done.
  [[nodiscard]] double seconds_since(const Event& start) const;

  [[nodiscard]] const Context& context() const { return resource_.context(); }
  /// The `CUevent`.
  [[nodiscard]] void* native() const { return resource_.get(); }

 private:
  detail::Resource resource_;
};

}  // namespace ferry
