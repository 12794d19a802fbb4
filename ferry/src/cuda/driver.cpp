#include "ferry/driver.hpp"

#include <utility>

#include "core/text.hpp"
#include "cuda/api.hpp"
#include "ferry/shared_library.hpp"

namespace ferry {
namespace cuda {

Api::Api(Driver::Resolver symbols) : resolver(std::move(symbols)) {}

std::string Api::describe(Result result) const {
  const char* name = nullptr;
  const char* message = nullptr;
  if (error_name.attempt(result, &name) != success ||
      error_string.attempt(result, &message) != success) {
    return text("CUDA error ", result);
  }
  return text(message, " (", name, ')');
}

void throw_missing(const char* symbol) {
  fail(Failure::unavailable, "the NVIDIA driver has no ", symbol,
       "; install one for CUDA 12.0 or later");
}

void throw_result(const Api& api, const char* symbol, Result result) {
  fail(result == out_of_memory ? Failure::out_of_memory : Failure::device, symbol, ": ",
       api.describe(result));
}

}  // namespace cuda

Driver::Resolver Driver::system_resolver() {
  try {
    const std::vector<std::string> candidates{"libcuda.so.1", "/usr/lib/wsl/lib/libcuda.so.1",
                                              "/usr/local/nvidia/lib64/libcuda.so.1"};
    auto library = std::make_shared<SharedLibrary>(candidates, LibraryOptions{.resident = true});
    return [library](const char* symbol) { return library->find(symbol); };
  } catch (const Error& error) {
    fail(Failure::unavailable, "no NVIDIA driver: ", error.what());
  }
}

Driver::Driver(Resolver resolver) : api_(std::make_shared<cuda::Api>(std::move(resolver))) {
  const cuda::Result result = api_->init.attempt(0);
  if (result == cuda::no_device) fail(Failure::unavailable, "the NVIDIA driver sees no GPU");
  if (result != cuda::success) {
    fail(Failure::unavailable, "the NVIDIA driver did not start: ", api_->describe(result));
  }
}

int Driver::version() const {
  int version = 0;
  api_->driver_version(&version);
  return version;
}

int Driver::device_count() const {
  int count = 0;
  api_->device_count(&count);
  return count;
}

void* Driver::find(const char* symbol) const { return api_->resolver(symbol); }

}  // namespace ferry
