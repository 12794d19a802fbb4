#include "ferry/storage.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "ferry/launcher.hpp"
#include "storage/storage_state.hpp"

namespace ferry {
namespace {

constexpr std::array<std::string_view, 4> mode_names{"auto", "gds", "cufile", "staged"};
constexpr std::array<std::string_view, 4> path_names{"direct", "unknown", "compat", "staged"};

/// FERRY_STORAGE chooses for a program that has left the choice open.
StorageMode steered(StorageMode mode) {
  const std::string name = process_environment()("FERRY_STORAGE").value_or("");
  if (mode != StorageMode::automatic || name.empty()) return mode;
  try {
    return parse_storage_mode(name);
  } catch (const Error& error) {
    fail(Failure::invalid_argument, "FERRY_STORAGE: ", error.what());
  }
}

}  // namespace

std::string_view to_string(StorageMode mode) { return mode_names.at(static_cast<int>(mode)); }
std::string_view to_string(StoragePath path) { return path_names.at(static_cast<int>(path)); }

StorageMode parse_storage_mode(std::string_view name) {
  const auto* found = std::ranges::find(mode_names, name);
  if (found == mode_names.end()) {
    fail(Failure::invalid_argument, "'", name,
         "' is no storage mode; choose auto, gds, cufile or staged");
  }
  return static_cast<StorageMode>(found - mode_names.begin());
}

Storage::State::State(const Context& device, const StorageOptions& options)
    : context(device),
      mode(steered(options.mode)),
      chunks(options.pipeline),
      pipeline(device, options.pipeline) {
  if (mode == StorageMode::staged) {
    reason = "staging was asked for";
  } else if (mode == StorageMode::automatic && !cufile::kernel_supports_direct()) {
    reason = "the nvidia-fs driver is not loaded";
  } else {
    unless_strict(reason, [&] { session.emplace(context, mode == StorageMode::cufile); });
  }
}

void Storage::State::unless_strict(std::string& why_not, const std::function<void()>& step) const {
  try {
    step();
  } catch (const Error& error) {
    if (mode == StorageMode::gds) {
      fail(Failure::unavailable, "GPUDirect Storage was demanded, but ", error.what());
    }
    why_not = error.what();
  }
}

Storage::Storage(const Context& context, StorageOptions options)
    : state_(std::make_shared<State>(context, options)) {}

StorageRegistration::StorageRegistration(const Storage& storage, void* device, std::size_t bytes)
    : reason_(storage.state_->reason) {
  if (device == nullptr || bytes == 0) {
    fail(Failure::invalid_argument, "an empty buffer cannot be registered");
  }
  const std::shared_ptr<Storage::State>& owner = storage.state_;
  if (!owner->session) return;
  owner->unless_strict(reason_, [&] {
    owner->session->add_buffer(static_cast<std::byte*>(device), bytes);
    registration_ = {static_cast<std::byte*>(device),
                     [owner](std::byte* base) { owner->session->remove_buffer(base); }};
  });
}

}  // namespace ferry
