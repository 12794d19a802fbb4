#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "ferry/storage.hpp"
#include "storage/cufile.hpp"

namespace ferry {

struct Storage::State {
  State(const Context& device, const StorageOptions& options);

  /// Runs a step towards cuFile. If it fails, keeps the reason, or in strict mode throws it.
  void unless_strict(std::string& why_not, const std::function<void()>& step) const;

  Context context;
  StorageMode mode;
  PipelineOptions chunks;
  std::mutex mutex;  ///< Held by the file that is using the pipeline or reading cuFile's counters.
  Pipeline pipeline;
  std::optional<cufile::Session> session;
  std::string reason;  ///< Why there is no session.
};

}  // namespace ferry
