#include "gpu/device.hpp"

#include "base/error.hpp"
#include "gpu/planner.hpp"
#include "gpu/programs.hpp"

namespace sonotile::core::gpu {
namespace {

DeviceLimits limits_of(const ferry::DeviceInfo& device, const jit::Compiler& compiler,
                       ClusterUse use) {
  // Only the data-centre GPUs, which have 2048 threads, take 32 blocks and large clusters.
  const bool is_large = device.max_threads_per_multiprocessor >= 2048;
  const jit::Release& release = compiler.release();
  const bool has_clusters = is_large && compiler.architecture() >= 90 &&
                            std::pair(release.major, release.minor) >= std::pair(12, 8);
  return {
      .multiprocessors = device.multiprocessors,
      .threads_per_multiprocessor = device.max_threads_per_multiprocessor,
      .blocks_per_multiprocessor = is_large ? 32 : 16,
      .shared_bytes_per_block = static_cast<Index>(device.shared_bytes_per_block_opt_in),
      .shared_bytes_per_multiprocessor = static_cast<Index>(device.shared_bytes_per_multiprocessor),
      .l2_bytes = static_cast<Index>(device.l2_bytes),
      .cluster_blocks = has_clusters && use != ClusterUse::nowhere ? 16 : 0,
      .insists_on_clusters = use == ClusterUse::wherever_possible};
}

}  // namespace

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
  const DeviceLimits limits = limits_of(info, *compiler, options.clusters);
  auto context = std::async(options.meanwhile ? std::launch::async : std::launch::deferred,
                            [&] { return ferry::Context(driver, ordinal); });
  if (options.meanwhile) options.meanwhile(GpuPlanner(*compiler, limits));
  return {context.get(), std::move(compiler), std::make_shared<MemoryBudget>(), options.storage,
          limits};
}

Device with_own_context(Device device) {
  device.context = ferry::Context(device.context.driver(), device.context.device().ordinal,
                                  ferry::ContextKind::isolated);
  return device;
}

}  // namespace sonotile::core::gpu
