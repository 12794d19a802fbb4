#pragma once

#include <cstddef>
#include <memory>

#include "ferry/driver.hpp"
#include "ferry/inventory.hpp"

namespace ferry {

enum class ContextKind {
  primary,   ///< The device's own context, which the CUDA runtime and its libraries use too.
  isolated,  ///< A new context that shares nothing with any other.
};

/// A CUDA context on one GPU. Copies share it, and whatever is made from it keeps it alive.
///
/// Every ferry call makes the context it needs current and then restores the caller's, so one
/// thread can drive any number of devices.
class Context {
 public:
  Context(const Driver& driver, int ordinal, ContextKind kind = ContextKind::primary);

  [[nodiscard]] const Driver& driver() const;
  [[nodiscard]] const DeviceInfo& device() const;
  [[nodiscard]] ContextKind kind() const;
  [[nodiscard]] std::size_t free_memory() const;

  /// Frees the stack that the driver keeps for every possible thread, 1 KiB each by default. A
  /// launch that needs one then grows it, and first waits for the whole context. So do not call
  /// this if a stream may be waiting for a peer.
  void release_stacks() const;

  /// Waits for all of the context's streams.
  void synchronize() const;

  /// Leaves the context current on this thread, for code that calls CUDA itself.
  void make_current() const;

  /// Lets this context's kernels address `peer`'s memory. False if the hardware cannot.
  [[nodiscard]] bool enable_peer_access(const Context& peer) const;

  /// The `CUcontext`.
  [[nodiscard]] void* native() const;

  bool operator==(const Context& other) const { return native() == other.native(); }
  bool operator!=(const Context& other) const { return !(*this == other); }

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

/// Keeps a context current on this thread while it lives. ferry's calls on that context then skip
/// their own push and pop, which are two thirds of their calls to the driver. Other code on the
/// thread must leave the current context as it finds it.
class ContextScope {
 public:
  explicit ContextScope(const Context& context);
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

 private:
  Context context_;
  void* outer_;
};

namespace detail {

/// A driver object that is released in its own context.
class Resource {
 public:
  Resource() = default;
  using Release = void (*)(const cuda::Api& api, void* handle);
  /// A null `release` makes it a borrowed handle.
  Resource(const Context& context, void* handle, Release release);
  Resource(Resource&& other) noexcept;
  Resource& operator=(Resource&& other) noexcept;
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
  ~Resource();

  [[nodiscard]] void* get() const { return handle_; }
  /// Throws if the resource is empty.
  [[nodiscard]] const Context& context() const;

 private:
  std::unique_ptr<Context> context_;
  void* handle_ = nullptr;
  Release release_ = nullptr;
};

}  // namespace detail
}  // namespace ferry
