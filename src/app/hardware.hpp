#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cli/options.hpp"
#include "gpu/gpu_backend.hpp"

namespace sonotile {

/// -t, or else the processors that this process may use.
[[nodiscard]] int thread_count(const Options& options);

/// What a run computes on.
class Hardware {
 public:
  /// Falls back to the CPU only if the options leave the choice open.
  explicit Hardware(const Options& options);

  [[nodiscard]] std::unique_ptr<Backend> make_backend(ThreadPool& pool) const;

  /// For the log. It gives the reason for a fallback.
  [[nodiscard]] std::string description(int threads) const;
  /// Empty on the CPU.
  [[nodiscard]] std::string gpu_name() const;

 private:
  std::optional<gpu::Device> device_;
  std::string instruction_set_;
  std::string why_no_gpu_;
};

}  // namespace sonotile
