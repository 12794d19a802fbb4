#include "gpu/kernel_set.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "gpu/programs.hpp"

namespace sonotile::core::gpu {
namespace {

DeviceLimits limits_of(const ferry::DeviceInfo& device) {
  return {
      .multiprocessors = device.multiprocessors,
      .threads_per_multiprocessor = device.max_threads_per_multiprocessor,
      // Only the data-centre GPUs, which have 2048 threads, take 32 blocks.
      .blocks_per_multiprocessor = device.max_threads_per_multiprocessor >= 2048 ? 32 : 16,
      .shared_bytes_per_block = static_cast<Index>(device.shared_bytes_per_block_opt_in),
      .shared_bytes_per_multiprocessor = static_cast<Index>(device.shared_bytes_per_multiprocessor),
      .l2_bytes = static_cast<Index>(device.l2_bytes)};
}

/// The kernels that some stages take.
struct Needs {
  /// The work on rows of the plane stages that are one kernel.
  std::vector<const Kernel*> whole_stages;
  std::vector<const Kernel*> others;
};

Needs needs_of(std::span<const Stage> stages, bool whole_stages) {
  const auto is_whole = [&](const Kernel& kernel) { return whole_stages && kernel.joins_plane; };
  std::vector<Stage> others(stages.begin(), stages.end());
  std::erase_if(others, [&](const Stage& stage) { return is_whole(kernel_of(stage)); });
  Needs needs{kernels_of(stages), kernels_of(others)};
  std::erase_if(needs.whole_stages, [&](const Kernel* kernel) { return !is_whole(*kernel); });
  return needs;
}

/// The kernels that hold a step's physics take several times as long to compile as the others.
void anticipate_physics(const Needs& needs, const Geometry& geometry, const DeviceLimits& limits,
                        const std::optional<PlaneTiling>& planes, const jit::Compiler& compiler) {
  for (const Kernel* rows : needs.whole_stages) {
    if (planes) compiler.anticipate(program_of(*rows, geometry, *planes));
  }
  for (const Kernel* kernel : needs.others) {
    if (!kernel->joins_plane) continue;
    compiler.anticipate(program_of(*kernel, geometry, choose_tiling(*kernel, geometry, limits)));
  }
}

}  // namespace

void anticipate_plane_stages(const Geometry& geometry, std::span<const Stage> stages,
                             const ferry::DeviceInfo& device, const jit::Compiler& compiler) {
  const DeviceLimits limits = limits_of(device);
  const std::optional<PlaneTiling> planes = choose_plane_tiling(geometry, limits);
  anticipate_physics(needs_of(stages, planes.has_value()), geometry, limits, planes, compiler);
}

KernelSet::KernelSet(const ferry::Stream& stream, const SlabShape& traits, const SlabView& slab,
                     std::span<const PencilView> parts)
    : stream_(stream),
      slab_(slab),
      parts_(parts.begin(), parts.end()),
      limits_(limits_of(stream.context().device())) {
  const PencilView& widest = *std::ranges::max_element(parts, {}, &PencilView::columns);
  geometry_ = {.traits = &traits,
               .rows = slab.rows,
               .pencil_length = widest.length,
               .pencil_columns = widest.columns,
               .own_pencils = widest.whole_grid,
               .kept = {widest.kept_begin, widest.kept_end}};
}

void KernelSet::build(std::span<const Stage> stages, const std::optional<PlaneTiling>& planes,
                      const jit::Compiler& compiler, ThreadPool& pool) {
  const Needs needs = needs_of(stages, planes.has_value());
  const std::vector<const Kernel*>& whole = needs.whole_stages;
  const std::vector<const Kernel*>& others = needs.others;
  anticipate_physics(needs, geometry_, limits_, planes, compiler);

  std::vector<Tiling> tilings(others.size());
  std::vector<jit::Binary> binaries(whole.size() + others.size());
  pool.for_each(std::ssize(binaries), [&](Index number, int /*thread*/) {
    const Index i = number - std::ssize(whole);
    if (i >= 0) tilings[i] = choose_tiling(*others[i], geometry_, limits_);
    binaries[number] = compiler.compile(i < 0 ? program_of(*whole[number], geometry_, *planes)
                                              : program_of(*others[i], geometry_, tilings[i]));
  });

  planes_.reset();
  if (planes) {
    PlaneKernels& kernels = planes_.emplace(stream_, geometry_, limits_, *planes);
    for (std::size_t i = 0; i < whole.size(); ++i) kernels.load(*whole[i], binaries[i]);
  }
  for (std::size_t i = 0; i < others.size(); ++i) {
    load(*others[i], tilings[i], binaries[whole.size() + i]);
  }
}

const ferry::Kernel& KernelSet::load(const Kernel& kernel, const Tiling& tiling,
                                     const jit::Binary& binary) {
  const ferry::Context& context = stream_.context();
  Loaded entry{tiling, ferry::Module(context, binary.image.data()).kernel(entry_of(kernel)),
               upload_tables(stream_, tiling.plan)};
  if (tiling.exchange_in_global) {
    const std::size_t bytes = tiling.exchange_bytes() * std::max(3, geometry_.traits->work_fields) *
                              ceil_div<Index>(geometry_.line_count(kernel.kind), tiling.lines);
    if (bytes > scratch_.size()) scratch_ = ferry::DeviceBuffer(context, bytes);
  } else if (works_on_lines(kernel)) {
    entry.kernel.allow_shared_bytes(tiling.exchange_bytes());
  }
  return kernels_.insert_or_assign(&kernel, std::move(entry)).first->second.kernel;
}

const KernelSet::Loaded& KernelSet::loaded(const Kernel& kernel) const {
  const auto found = kernels_.find(&kernel);
  if (found == kernels_.end())
    throw Error("internal error: the kernel {} was not built", kernel.work);
  return found->second;
}

template <typename Start>
void KernelSet::launch_lines(const Kernel& kernel, Index lines, int fields,
                             LineArguments& arguments, const Observer& observe,
                             const Start& start) {
  const auto& [tiling, function, tables] = loaded(kernel);
  const Index count = ceil_div<Index>(lines, tiling.lines) * fields;
  if (count == 0) return;
  backwards_ = !backwards_;
  arguments = {tables.template as<Bin>(), scratch_.as<Bin>(), backwards_};
  start(function,
        ferry::Launch{.grid = {static_cast<unsigned>(count)},
                      .block = {static_cast<unsigned>(tiling.block_threads())},
                      .shared_bytes = tiling.exchange_in_global
                                          ? 0
                                          : static_cast<std::size_t>(tiling.exchange_bytes()),
                      .overlap_previous = true});
  if (observe) observe(&kernel, fields);
}

void KernelSet::run(const Stage& stage, const Frame& frame, const Observer& observe) {
  std::visit([&](const auto& kind) { run(kind, frame, observe); }, stage);
}

void KernelSet::run_columns(const Kernel& kernel, const ColumnJobs& jobs, const Observer& observe) {
  if (jobs.count == 0) return;
  ColumnArguments arguments{
      .jobs = jobs, .factors = slab_.factors[1], .columns = geometry_.line_count(kernel.kind)};
  std::ranges::copy(slab_.work, arguments.work);
  launch_lines(
      kernel, arguments.columns, jobs.count, arguments.line, observe,
      [&](const auto& function, const auto& shape) { function(stream_, shape, arguments); });
}

void KernelSet::run(const PlaneStage& stage, const Frame& frame, const Observer& observe) {
  const Kernel& rows = stage.call.kernel();
  if (planes_ && planes_->has(rows)) {
    planes_->run(stage, frame, slab_);
    if (observe) observe(nullptr, stage.before.count);
    return;
  }
  run_columns(inverse_kernel_of(stage), stage.before, observe);
  if (stage.columns)
    run_lines(*stage.columns, {.columns = geometry_.line_count(KernelKind::columns)}, observe);
  RowArguments arguments{.frame = frame};
  launch_lines(rows, geometry_.line_count(rows.kind),
               rows.by_axis ? geometry_.traits->dimensions : 1, arguments.line, observe,
               [&](const auto& function, const auto& shape) {
                 launch_call(function, stream_, shape, arguments, stage.call, slab_);
               });
  run_columns(forward_y, stage.after, observe);
}

void KernelSet::run(const PencilStage& stage, const Frame& /*frame*/, const Observer& observe) {
  run_lines(stage, parts_.at(stage.part), observe);
}

void KernelSet::run_lines(const PencilStage& stage, const PencilView& view,
                          const Observer& observe) {
  PencilArguments arguments{.jobs = stage.jobs, .view = view};
  launch_lines(stage.call.kernel(), arguments.view.columns, stage.jobs, arguments.line, observe,
               [&](const auto& function, const auto& shape) {
                 launch_call(function, stream_, shape, arguments, stage.call, slab_);
               });
}

void KernelSet::run(const PointStage& stage, const Frame& frame, const Observer& observe) {
  const Kernel& kernel = stage.call.kernel();
  const Index count = kernel.count(&slab_, stage.call.job());
  if (count == 0) return;
  const Index blocks =
      kernel.kind == KernelKind::points ? ceil_div<Index>(count, point_threads) : count;
  launch_call(loaded(kernel).kernel, stream_,
              {.grid = {static_cast<unsigned>(blocks)},
               .block = {point_threads},
               .shared_bytes = kernel.reading_bytes * point_threads,
               .overlap_previous = true},
              frame, stage.call, slab_);
  if (observe) observe(&kernel, 1);
}

}  // namespace sonotile::core::gpu
