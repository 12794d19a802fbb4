#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <string>

#include "ferry/span.hpp"
#include "ferry/stream.hpp"

namespace ferry {

struct Extent {
  unsigned x = 1;
  unsigned y = 1;
  unsigned z = 1;
};

struct Launch {
  Extent grid;
  Extent block;
  std::size_t shared_bytes = 0;
  /// Programmatic dependent launch: the kernel may start before the one ahead of it in the stream
  /// has ended, and must run `griddepcontrol.wait` before it touches that one's data. A kernel
  /// that was built for a capability below 9.0 is launched in the ordinary way.
  bool overlap_previous = false;
};

/// A function of a `Module`, which it keeps loaded.
class Kernel {
 public:
  /// Raises the limit of dynamic shared memory from its default of 48 KiB.
  void allow_shared_bytes(std::size_t bytes) const;
  /// Lets a kernel with `__cluster_dims__` have more than the 8 blocks in a cluster that every GPU
  /// with clusters takes.
  void allow_large_clusters() const;

  [[nodiscard]] int registers() const;
  /// Stack and spills of each thread.
  [[nodiscard]] std::size_t local_bytes() const;
  [[nodiscard]] std::size_t static_shared_bytes() const;
  [[nodiscard]] int max_threads_per_block() const;
  [[nodiscard]] int blocks_per_multiprocessor(int threads, std::size_t shared_bytes) const;
  /// How many clusters of such a kernel the device runs at once. It is 0 if none fits.
  [[nodiscard]] int resident_clusters(const Launch& shape) const;

  /// `arguments` points at each argument in turn. The stream must be of the module's context.
  void launch(const Stream& stream, const Launch& shape, Span<void* const> arguments) const;

  /// Launches with arguments whose types are exactly those of the kernel's parameters.
  template <typename... Arguments>
  void operator()(const Stream& stream, const Launch& shape, Arguments... arguments) const {
    launch(stream, shape, std::array<void*, sizeof...(Arguments)>{&arguments...});
  }

  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  friend class Module;
  Kernel(std::shared_ptr<const detail::Resource> module, const std::string& name);
  [[nodiscard]] int attribute(int which) const;

  std::shared_ptr<const detail::Resource> module_;
  void* function_ = nullptr;
  bool can_overlap_ = false;
  std::string name_;
};

/// Device code loaded into one context. Copies share it.
class Module {
 public:
  /// `image` is a cubin, a fatbin, or PTX that ends in a null character.
  Module(const Context& context, const void* image);

  /// `name` is the symbol, so mangled unless the kernel is `extern "C"`.
  [[nodiscard]] Kernel kernel(const std::string& name) const { return {module_, name}; }

 private:
  std::shared_ptr<const detail::Resource> module_;
};

}  // namespace ferry
