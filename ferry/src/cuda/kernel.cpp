#include "ferry/kernel.hpp"

#include <algorithm>
#include <climits>
#include <utility>

#include "core/text.hpp"
#include "cuda/api.hpp"

namespace ferry {
namespace {

std::string spell(const Extent& extent) { return text(extent.x, 'x', extent.y, 'x', extent.z); }

/// Leaves a size that is too large for the driver to refuse, where a cast would wrap it.
int saturated(std::size_t bytes) { return static_cast<int>(std::min<std::size_t>(bytes, INT_MAX)); }

cuda::LaunchConfig config_of(const Launch& shape) {
  return {.grid = {shape.grid.x, shape.grid.y, shape.grid.z},
          .block = {shape.block.x, shape.block.y, shape.block.z},
          .shared_bytes = static_cast<unsigned>(saturated(shape.shared_bytes))};
}

}  // namespace

Module::Module(const Context& context, const void* image) {
  cuda::Handle module = nullptr;
  cuda::Current(context)->module_load(&module, image);
  module_ = std::make_shared<detail::Resource>(
      context, module, [](const cuda::Api& api, void* m) { api.module_unload.attempt(m); });
}

Kernel::Kernel(std::shared_ptr<const detail::Resource> module, const std::string& name)
    : module_(std::move(module)), name_(name) {
  const cuda::Current current(module_->context());
  const cuda::Result result =
      current->module_function.attempt(&function_, module_->get(), name.c_str());
  if (result == cuda::not_found) fail(Failure::invalid_argument, "the module has no kernel ", name);
  current->module_function.check(result);
  // Code built for an older architecture cannot hold the wait, whichever device runs it.
  can_overlap_ = module_->context().device().capability_major >= 9 &&
                 attribute(cuda::function_ptx_version) >= 90;
}

void Kernel::allow_shared_bytes(std::size_t bytes) const {
  cuda::Current(module_->context())
      ->function_set_attribute(function_, cuda::function_max_dynamic_shared, saturated(bytes));
}

void Kernel::allow_large_clusters() const {
  cuda::Current(module_->context())
      ->function_set_attribute(function_, cuda::function_large_clusters, 1);
}

int Kernel::attribute(int which) const {
  int value = 0;
  cuda::Current(module_->context())->function_attribute(&value, which, function_);
  return value;
}

int Kernel::registers() const { return attribute(cuda::function_registers); }
std::size_t Kernel::local_bytes() const { return attribute(cuda::function_local_bytes); }
std::size_t Kernel::static_shared_bytes() const { return attribute(cuda::function_static_shared); }
int Kernel::max_threads_per_block() const { return attribute(cuda::function_max_threads); }

int Kernel::blocks_per_multiprocessor(int threads, std::size_t shared_bytes) const {
  int blocks = 0;
  cuda::Current(module_->context())->occupancy(&blocks, function_, threads, shared_bytes);
  return blocks;
}

int Kernel::resident_clusters(const Launch& shape) const {
  const cuda::LaunchConfig config = config_of(shape);
  const cuda::Current current(module_->context());
  int clusters = 0;
  const cuda::Result result = current->cluster_occupancy.attempt(&clusters, function_, &config);
  if (result == cuda::invalid_cluster_size) return 0;
  current->cluster_occupancy.check(result);
  return clusters;
}

void Kernel::launch(const Stream& stream, const Launch& shape, Span<void* const> arguments) const {
  const Context& context = module_->context();
  cuda::LaunchAttribute overlap{.id = cuda::programmatic_serialization, .value = {1}};
  const bool overlaps = shape.overlap_previous && can_overlap_;
  cuda::LaunchConfig config = config_of(shape);
  config.stream = stream.native();
  config.attributes = overlaps ? &overlap : nullptr;
  config.attribute_count = overlaps ? 1U : 0U;
  const cuda::Current current(context);
  const cuda::Result result =
      current->launch.attempt(&config, function_, const_cast<void**>(arguments.data()), nullptr);
  if (result != cuda::success) {
    fail(Failure::device, "launching ", name_, " with ", spell(shape.grid), " blocks of ",
         spell(shape.block), " threads and ", shape.shared_bytes,
         " shared bytes: ", current->describe(result));
  }
}

}  // namespace ferry
