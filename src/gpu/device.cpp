#include "gpu/device.hpp"

#include "base/error.hpp"
#include "gpu/programs.hpp"

namespace sonotile::core::gpu {

void MemoryBudget::limit(std::size_t bytes, std::string origin) {
  limit_ = bytes;
  origin_ = std::move(origin);
}

void MemoryBudget::spend(std::size_t bytes) {
  if (spent_.fetch_add(bytes) + bytes > limit_) {
    refund(bytes);
    throw Error(ferry::Failure::out_of_memory,
                "the run needs more GPU memory than the {} {}; make more room, or use more GPUs",
                describe_bytes(static_cast<double>(limit_)), origin_);
  }
}

Device open_device(const ferry::Driver& driver, int ordinal, const DeviceOptions& options) {
  // The kernels need barriers that exited threads do not hold up, and constant parameters.
  constexpr int oldest_architecture = 70;
  if (ordinal >= driver.device_count()) {
    throw Error("there is no GPU {}; this process sees {}, numbered from 0", ordinal,
                driver.device_count());
  }
  const ferry::DeviceInfo info = ferry::describe_device(driver, ordinal);
  const int architecture = 10 * info.capability_major + info.capability_minor;
  if (architecture < oldest_architecture) {
    throw Error("GPU {} ({}) has compute capability {}.{}; 7.0 or later is needed", ordinal,
                info.name, info.capability_major, info.capability_minor);
  }
  auto compiler = std::make_shared<const jit::Compiler>(jit::Target{architecture, driver.version()},
                                                        options.compiler);
  // These kernels depend on no problem, so they can compile while the context starts.
  compiler->anticipate(field_program());
  return {ferry::Context(driver, ordinal), std::move(compiler), std::make_shared<MemoryBudget>(),
          options.storage};
}

Device with_own_context(Device device) {
  device.context = ferry::Context(device.context.driver(), device.context.device().ordinal,
                                  ferry::ContextKind::isolated);
  return device;
}

}  // namespace sonotile::core::gpu
