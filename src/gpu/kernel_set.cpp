#include "gpu/kernel_set.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "gpu/programs.hpp"

namespace sonotile::core::gpu {
namespace {

/// In the plan's order: its clusters, its whole stages, and the others.
std::vector<jit::Program> programs_of(const StagePlan& plan, const Geometry& geometry,
                                      const DeviceLimits& limits) {
  std::vector<jit::Program> programs;
  programs.reserve(plan.clusters.size() + plan.whole_stages.size() + plan.others.size());
  for (const ClusterStage& stage : plan.clusters) programs.push_back(program_of(stage, geometry));
  for (const Kernel* rows : plan.whole_stages)
    programs.push_back(program_of(*rows, geometry, plan.planes.value()));
  for (const Kernel* kernel : plan.others)
    programs.push_back(program_of(*kernel, geometry, choose_tiling(*kernel, geometry, limits)));
  return programs;
}

/// The kernels that hold a step's physics take several times as long to compile as the others.
void anticipate_physics(StagePlan plan, const Geometry& geometry, const DeviceLimits& limits,
                        const jit::Compiler& compiler) {
  std::erase_if(plan.others, [](const Kernel* kernel) { return !kernel->joins_plane; });
  for (jit::Program& program : programs_of(plan, geometry, limits))
    compiler.anticipate(std::move(program));
}

}  // namespace

void anticipate_stages(const SlabShape& traits, int rows, bool own_pencils,
                       std::span<const Stage> stages, const DeviceLimits& limits,
                       const jit::Compiler& compiler) {
  const int planes = traits.points[traits.dimensions - 1];
  const Geometry geometry{.traits = &traits,
                          .rows = rows,
                          .pencil_length = planes,
                          .pencil_columns = Index{rows} / planes * traits.pitch,
                          .kept = {0, planes}};
  StagePlan plan = plan_stages(stages, geometry, limits);
  std::erase_if(plan.others, [&](const Kernel* kernel) {
    return kernel->kind == KernelKind::pencils && !own_pencils;
  });
  for (jit::Program& program : programs_of(plan, geometry, limits))
    compiler.anticipate(std::move(program));
}

KernelSet::KernelSet(const ferry::Stream& stream, const DeviceLimits& limits,
                     const SlabShape& traits, const SlabView& slab,
                     std::span<const PencilView> parts)
    : stream_(stream), slab_(slab), parts_(parts.begin(), parts.end()), limits_(limits) {
  const PencilView& widest = *std::ranges::max_element(parts, {}, &PencilView::columns);
  geometry_ = {.traits = &traits,
               .rows = slab.rows,
               .pencil_length = widest.length,
               .pencil_columns = widest.columns,
               .own_pencils = widest.whole_grid,
               .kept = {widest.kept_begin, widest.kept_end}};
}

void KernelSet::build(std::span<const Stage> stages, const jit::Compiler& compiler,
                      ThreadPool& pool) {
  build(plan_stages(stages, geometry_, limits_), compiler, pool);
  if (std::ranges::all_of(clusters_, &ClusterKernel::fits)) return;
  limits_.cluster_blocks = 0;
  build(plan_stages(stages, geometry_, limits_), compiler, pool);
}

void KernelSet::build(const StagePlan& plan, const jit::Compiler& compiler, ThreadPool& pool) {
  anticipate_physics(plan, geometry_, limits_, compiler);
  const std::vector<jit::Program> programs = programs_of(plan, geometry_, limits_);
  std::vector<jit::Binary> binaries(programs.size());
  pool.for_each(std::ssize(programs),
                [&](Index i, int /*thread*/) { binaries[i] = compiler.compile(programs[i]); });

  auto binary = binaries.cbegin();
  clusters_.clear();
  for (const ClusterStage& stage : plan.clusters) {
    clusters_.emplace_back(stream_, stage, geometry_.rows / geometry_.traits->points[1], *binary++);
  }
  planes_.reset();
  if (plan.planes) {
    PlaneKernels& kernels = planes_.emplace(stream_, geometry_, limits_, *plan.planes);
    for (const Kernel* rows : plan.whole_stages) kernels.load(*rows, *binary++);
  }
  for (const Kernel* kernel : plan.others)
    load(*kernel, choose_tiling(*kernel, geometry_, limits_), *binary++);
}

const ferry::Kernel& KernelSet::load(const Kernel& kernel, const Tiling& tiling,
                                     const jit::Binary& binary) {
  const ferry::Context& context = stream_.context();
  Loaded entry{tiling, ferry::Module(context, binary.image.data()).kernel(entry_of(kernel)),
               upload_tables(stream_, fft::tables(tiling.plan))};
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

void KernelSet::run_columns(const Kernel& kernel, const ColumnJobs& jobs, Range rows,
                            const Observer& observe) {
  if (jobs.count == 0) return;
  const SlabShape& traits = *geometry_.traits;
  ColumnArguments arguments{.jobs = jobs,
                            .factors = slab_.factors[1],
                            .taper = slab_.column_taper,
                            .columns = rows.size() / traits.points[1] * traits.pitch};
  for (int field = 0; field < most_work_fields; ++field) {
    if (Bin* first = slab_.work[field])
      arguments.work[field] = first + traits.bins_before(rows.begin);
  }
  launch_lines(
      kernel, arguments.columns, jobs.count, arguments.line, observe,
      [&](const auto& function, const auto& shape) { function(stream_, shape, arguments); });
}

bool KernelSet::run_as_one(const PlaneStage& stage, Range rows, const Frame& frame) {
  const auto cluster = std::ranges::find_if(
      clusters_, [&](const ClusterKernel& kernel) { return kernel.stage().serves(stage); });
  if (cluster != clusters_.end()) {
    const Index plane = geometry_.traits->points[1];
    cluster->run(stream_, stage.call, {rows.begin / plane, rows.end / plane}, frame, slab_);
    return true;
  }
  if (!planes_ || !planes_->has(stage.call.kernel())) return false;
  planes_->run(stage, rows, frame, slab_);
  return true;
}

void KernelSet::run(const PlaneStage& stage, const Frame& frame, const Observer& observe) {
  const Kernel& kernel = stage.call.kernel();
  const Range rows = stage.rows.value_or(Range{0, geometry_.rows});
  if (!stage.only_after) {
    if (run_as_one(stage, rows, frame)) {
      if (observe) observe(nullptr, stage.before.count);
      return;
    }
    run_columns(inverse_kernel_of(stage), stage.before, rows, observe);
    if (stage.columns)
      run_lines(*stage.columns, {.columns = geometry_.line_count(KernelKind::columns)}, observe);
    RowArguments arguments{.frame = frame,
                           .first_row = static_cast<int>(rows.begin),
                           .end_row = static_cast<int>(rows.end)};
    launch_lines(kernel, ceil_div<Index>(rows.size(), 2),
                 kernel.by_axis ? geometry_.traits->dimensions : 1, arguments.line, observe,
                 [&](const auto& function, const auto& shape) {
                   launch_call(function, stream_, shape, arguments, stage.call, slab_);
                 });
  }
  run_columns(forward_y, stage.after, rows, observe);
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
