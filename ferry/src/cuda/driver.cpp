#include "ferry/driver.hpp"

#include <utility>

#include "core/text.hpp"
#include "cuda/api.hpp"
#include "ferry/shared_library.hpp"

namespace ferry {
namespace {

/// The likely cause and the remedy of a refusal that means the same in every call, or nothing.
std::string_view advice(cuda::Result result) {
  switch (result) {
    case cuda::not_initialized:
      return ", as happens after a fork from a process that has used CUDA; fork before the first "
             "GPU call, or start a new program (in Python, the 'spawn' start method)";
    case cuda::stub_library:
      return ", because the libcuda.so.1 found is the toolkit's stub for linking; take the stubs "
             "folder out of LD_LIBRARY_PATH";
    case cuda::device_unavailable:
      return ", as happens when another process holds the GPU in exclusive mode; wait for that "
             "process, or choose another GPU with CUDA_VISIBLE_DEVICES";
    case cuda::device_not_licensed:
      return ", because this virtual GPU has no licence; ask the administrator to apply one";
    case cuda::system_not_ready:
      return ", as happens when a service of the driver is not running; on a machine with "
             "NVSwitch, start the nvidia-fabricmanager of the driver's version";
    case cuda::driver_mismatch:
      return ", because libcuda.so.1 and the kernel module are of different versions; reboot after "
             "an upgrade, and take other copies of libcuda.so.1 out of LD_LIBRARY_PATH";
    case cuda::compatibility_unsupported:
      return ", because this GPU cannot use the forward-compatibility libcuda.so.1; remove "
             "cuda-compat, or take its folder out of LD_LIBRARY_PATH";
    case cuda::mps_connection_failed:
      return ", because the MPS daemon does not answer; start it, or correct "
             "CUDA_MPS_PIPE_DIRECTORY";
    default:
      return {};
  }
}

/// The likely cause and the remedy of a refusal whose meaning is particular to cuInit, or nothing.
std::string_view advice_at_start(cuda::Result result) {
  switch (result) {
    case cuda::invalid_value:
      return ", which is how a damaged installation answers; check nvidia-smi, and install the "
             "driver again";
    case cuda::out_of_memory:
      return ", as happens when the address space is limited; raise ulimit -v";
    case cuda::invalid_device:
      return ", as happens when a GPU is listed twice or has failed; check CUDA_VISIBLE_DEVICES "
             "and nvidia-smi";
    case cuda::unknown_error:
      return ", as happens when /dev/nvidia-uvm is missing or the machine has slept; load the "
             "kernel module nvidia_uvm again, and give containers that device";
    default:
      return {};
  }
}

}  // namespace

namespace cuda {

Api::Api(Driver::Resolver symbols) : resolver(std::move(symbols)) {}

std::string Api::describe(Result result) const {
  const char* name = nullptr;
  const char* message = nullptr;
  if (error_name.attempt(result, &name) != success ||
      error_string.attempt(result, &message) != success) {
    return text("CUDA error ", result, advice(result));
  }
  return text(message, " (", name, ')', advice(result));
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
    // WSL, Docker and Apptainer keep the driver in folders that callers such as MATLAB take off the
    // library path.
    const std::vector<std::string> candidates{"libcuda.so.1", "/usr/lib/wsl/lib/libcuda.so.1",
                                              "/usr/local/nvidia/lib64/libcuda.so.1",
                                              "/.singularity.d/libs/libcuda.so.1"};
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
    fail(Failure::unavailable, "the NVIDIA driver did not start: ", api_->describe(result),
         advice_at_start(result));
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
