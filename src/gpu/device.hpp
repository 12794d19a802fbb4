#pragma once

#include <ferry/storage.hpp>
#include <memory>
#include <optional>

#include "jit/compiler.hpp"

namespace sonotile::gpu {

struct DeviceOptions {
  jit::Settings compiler = jit::Settings::defaults();
  ferry::StorageMode storage = ferry::StorageMode::automatic;
  /// --max_gpu_memory
  std::optional<std::size_t> memory_cap;
};

/// What the slabs on one GPU may still allocate.
class MemoryBudget {
 public:
  explicit MemoryBudget(std::optional<std::size_t> cap) : cap_(cap) {}

  /// Throws an Error if that would exceed the cap.
  void spend(std::size_t bytes);

 private:
  std::optional<std::size_t> cap_;
  std::size_t spent_ = 0;
};

/// A GPU that is ready for use. Copies share it.
struct Device {
  ferry::Context context;
  std::shared_ptr<const jit::Compiler> compiler;
  std::shared_ptr<MemoryBudget> budget;
  ferry::StorageMode storage;
};

/// Throws with the reason if the GPU cannot be used.
[[nodiscard]] Device open_device(const ferry::Driver& driver, int ordinal,
                                 const DeviceOptions& options);

/// The same GPU through a context that shares nothing with the other's.
[[nodiscard]] Device with_own_context(Device device);

}  // namespace sonotile::gpu
