#pragma once

#include <functional>
#include <memory>

namespace ferry {

namespace cuda {
struct Api;
}

/// The CUDA driver, loaded and initialised. Copies share it.
class Driver {
 public:
  /// Gives the address of a driver symbol, or null.
  using Resolver = std::function<void*(const char* symbol)>;

  /// Finds the symbols in the system's libcuda.so.1. Throws `Failure::unavailable` without one.
  static Resolver system_resolver();

  /// Throws `Failure::unavailable`, with the reason, if there is no driver or it sees no GPU.
  static Driver load() { return Driver(system_resolver()); }

  /// Takes the entry points from `resolver`. A missing one is an error only when it is called.
  explicit Driver(Resolver resolver);

  /// The newest CUDA version it supports, as 1000 * major + 10 * minor.
  [[nodiscard]] int version() const;
  [[nodiscard]] int device_count() const;

  /// An entry point that ferry does not wrap, or null.
  [[nodiscard]] void* find(const char* symbol) const;

  /// For ferry's own use.
  [[nodiscard]] const cuda::Api& api() const { return *api_; }

 private:
  std::shared_ptr<const cuda::Api> api_;
};

}  // namespace ferry
