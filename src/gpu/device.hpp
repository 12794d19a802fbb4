#pragma once

#include <atomic>
#include <cstdint>
#include <ferry/storage.hpp>
#include <memory>
#include <string>

#include "base/index.hpp"
#include "engine/backend.hpp"
#include "gpu/jit/compiler.hpp"
#include "gpu/tiling.hpp"

namespace sonotile::core::gpu {

/// Where plane stages use clusters, on a GPU that has them.
enum class ClusterUse : std::uint8_t { where_faster, wherever_possible, nowhere };

struct DeviceOptions {
  jit::Settings compiler = jit::Settings::defaults();
  ferry::StorageMode storage = ferry::StorageMode::automatic;
  ClusterUse clusters = ClusterUse::where_faster;
  /// If given, it is called while the context starts, and must not throw.
  std::function<void(const Planner&)> meanwhile{};
};

/// What the slabs on one GPU may still allocate. A failed allocation cannot be counted on to say
/// that a GPU is full: some drivers, as under WSL, go on in host memory, and the run crawls.
class MemoryBudget {
 public:
  /// `origin` says where the limit comes from, as in "that the GPU has free".
  void limit(std::size_t bytes, std::string origin);

  /// Gives what `allocate` makes with so many bytes. Throws an Error if they exceed the limit.
  template <typename Allocate>
  auto spend_on(std::size_t bytes, const Allocate& allocate) {
    spend(bytes);
    try {
      return allocate();
    } catch (...) {
      refund(bytes);
      throw;
    }
  }
  void refund(std::size_t bytes) { spent_ -= bytes; }
  [[nodiscard]] Index left() const { return static_cast<Index>(limit_ - spent_); }

 private:
  void spend(std::size_t bytes);

  std::size_t limit_ = SIZE_MAX;
  std::string origin_;
  /// Shots that run side by side allocate from several threads.
  std::atomic<std::size_t> spent_ = 0;
};

/// A GPU that is ready for use. Copies share it.
struct Device {
  ferry::Context context;
  std::shared_ptr<const jit::Compiler> compiler;
  std::shared_ptr<MemoryBudget> budget;
  ferry::StorageMode storage;
  DeviceLimits limits;
};

/// Throws with the reason if the GPU cannot be used.
[[nodiscard]] Device open_device(const ferry::Driver& driver, int ordinal,
                                 const DeviceOptions& options);

/// The same GPU through a context that shares nothing with the other's.
[[nodiscard]] Device with_own_context(Device device);

}  // namespace sonotile::core::gpu
