#include "gpu/kernel_set.hpp"

#include <algorithm>

#include "gpu/programs.hpp"
#include "model/error.hpp"
#include "stages/energy_work.hpp"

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
  std::vector<RowWork> whole_stages;
  std::vector<Pass> passes;
};

Needs needs_of(std::span<const Stage> stages, bool whole_stages) {
  std::vector<RowWork> whole;
  std::vector<Stage> others;
  for (const Stage& stage : stages) {
    const auto* plane = std::get_if<PlaneStage>(&stage);
    if (!whole_stages || plane == nullptr || !can_be_one_kernel(plane->rows.work)) {
      others.push_back(stage);
    } else if (std::ranges::find(whole, plane->rows.work) == whole.end()) {
      whole.push_back(plane->rows.work);
    }
  }
  return {whole, passes_of(others)};
}

/// The kernels that hold a step's physics take several times as long to compile as the others.
void anticipate_physics(const Needs& needs, const Geometry& geometry, const DeviceLimits& limits,
                        const std::optional<PlaneTiling>& planes, const jit::Compiler& compiler) {
  for (const RowWork work : {RowWork::density, RowWork::velocity, RowWork::pressure}) {
    const Pass pass = pass_of(RowJob{.work = work});
    if (planes && std::ranges::count(needs.whole_stages, work) > 0) {
      compiler.anticipate(program_of(work, geometry, *planes));
    } else if (std::ranges::count(needs.passes, pass) > 0) {
      compiler.anticipate(program_of(pass, geometry, choose_tiling(pass, geometry, limits)));
    }
  }
}

}  // namespace

void anticipate_plane_stages(const Geometry& geometry, std::span<const Stage> stages,
                             const ferry::DeviceInfo& device, const jit::Compiler& compiler) {
  const DeviceLimits limits = limits_of(device);
  const std::optional<PlaneTiling> planes = choose_plane_tiling(geometry, limits);
  anticipate_physics(needs_of(stages, planes.has_value()), geometry, limits, planes, compiler);
}

KernelSet::KernelSet(const ferry::Stream& stream, const SlabTraits& traits, const SlabView& slab,
                     std::span<const PencilView> parts)
    : stream_(stream),
      slab_(slab),
      parts_(parts.begin(), parts.end()),
      limits_(limits_of(stream.context().device())) {
  const PencilView& widest = *std::ranges::max_element(parts, {}, &PencilView::columns);
  geometry_ = {.traits = traits,
               .rows = slab.rows,
               .pencil_length = widest.length,
               .pencil_columns = widest.columns,
               .own_pencils = widest.whole_grid,
               .angle_halvings = widest.angle_halvings,
               .kept = {widest.kept_begin, widest.kept_end}};
}

void KernelSet::build(std::span<const Stage> stages, const std::optional<PlaneTiling>& planes,
                      const jit::Compiler& compiler, ThreadPool& pool) {
  const Needs needs = needs_of(stages, planes.has_value());
  const std::vector<RowWork>& whole = needs.whole_stages;
  const std::vector<Pass>& passes = needs.passes;
  anticipate_physics(needs, geometry_, limits_, planes, compiler);

  std::vector<Tiling> tilings(passes.size());
  std::vector<jit::Binary> binaries(whole.size() + passes.size());
  pool.for_each(std::ssize(binaries), [&](Index number, int /*thread*/) {
    const Index i = number - std::ssize(whole);
    if (i >= 0) tilings[i] = choose_tiling(passes[i], geometry_, limits_);
    binaries[number] = compiler.compile(i < 0 ? program_of(whole[number], geometry_, *planes)
                                              : program_of(passes[i], geometry_, tilings[i]));
  });

  planes_.reset();
  if (planes) {
    PlaneKernels& kernels = planes_.emplace(stream_, geometry_, limits_, *planes);
    for (std::size_t i = 0; i < whole.size(); ++i) kernels.load(whole[i], binaries[i]);
  }
  for (std::size_t i = 0; i < passes.size(); ++i) {
    load(passes[i], tilings[i], binaries[whole.size() + i]);
  }
}

const ferry::Kernel& KernelSet::load(Pass pass, const Tiling& tiling, const jit::Binary& binary) {
  const ferry::Context& context = stream_.context();
  Loaded kernel{tiling, ferry::Module(context, binary.image.data()).kernel(entry_of(pass)),
                upload_tables(stream_, tiling.plan)};
  if (tiling.exchange_in_global) {
    const std::size_t bytes = tiling.exchange_bytes() * work_field_count *
                              ceil_div<Index>(geometry_.line_count(pass), tiling.lines);
    if (bytes > scratch_.size()) scratch_ = ferry::DeviceBuffer(context, bytes);
  } else if (!works_on_points(pass)) {
    kernel.kernel.allow_shared_bytes(tiling.exchange_bytes());
  }
  return kernels_.at(ordinal(pass)).emplace(std::move(kernel)).kernel;
}

const KernelSet::Loaded& KernelSet::loaded(Pass pass) const {
  const std::optional<Loaded>& kernel = kernels_.at(ordinal(pass));
  if (!kernel) throw Error("internal error: the {} kernel was not built", name_of(pass));
  return *kernel;
}

template <typename Arguments>
void KernelSet::launch(Pass pass, Index lines, int fields, Arguments arguments,
                       const Observer& observe) {
  const auto& [tiling, kernel, tables] = loaded(pass);
  const Index count = ceil_div<Index>(lines, tiling.lines) * fields;
  if (count == 0) return;
  backwards_ = !backwards_;
  arguments.line = {tables.template as<Bin>(), scratch_.as<Bin>(), backwards_};
  kernel(stream_,
         {.grid = {static_cast<unsigned>(count)},
          .block = {static_cast<unsigned>(tiling.block_threads())},
          .shared_bytes =
              tiling.exchange_in_global ? 0 : static_cast<std::size_t>(tiling.exchange_bytes()),
          .overlap_previous = true},
         arguments);
  if (observe) observe(pass, fields);
}

void KernelSet::run(const Stage& stage, const Frame& frame, const Observer& observe) {
  std::visit([&](const auto& kind) { run(kind, frame, observe); }, stage);
}

void KernelSet::run_columns(Pass pass, const LineJobs& jobs, const Observer& observe) {
  if (jobs.count == 0) return;
  ColumnArguments arguments{
      .jobs = jobs, .factors = slab_.axes[1].factors, .columns = geometry_.line_count(pass)};
  std::copy_n(slab_.work, work_field_count, arguments.work);
  launch(pass, arguments.columns, jobs.count, arguments, observe);
}

void KernelSet::run(const PlaneStage& stage, const Frame& frame, const Observer& observe) {
  if (planes_ && planes_->has(stage.rows.work)) {
    planes_->run(stage, frame, slab_);
    if (observe) observe(std::nullopt, stage.before.count);
    return;
  }
  run_columns(inverse_pass_of(stage), stage.before, observe);
  const Pass pass = pass_of(stage.rows);
  launch(pass, geometry_.line_count(pass),
         stage.rows.work == RowWork::velocity ? geometry_.traits.dimensions : 1,
         RowArguments{.job = stage.rows, .frame = frame, .slab = slab_}, observe);
  run_columns(Pass::forward_y, stage.after, observe);
}

void KernelSet::run(const PencilStage& stage, const Frame& /*frame*/, const Observer& observe) {
  PencilArguments arguments{.jobs = stage.lines, .view = parts_.at(stage.part)};
  std::copy_n(slab_.work, work_field_count, arguments.work);
  launch(pass_of(stage), arguments.view.columns, stage.lines.count, arguments, observe);
}

void KernelSet::run(const SampleStage& stage, const Frame& frame, const Observer& observe) {
  const auto count =
      static_cast<unsigned>(ceil_div<Index>(slab_.points_sampled_by(stage), point_threads));
  if (count == 0) return;
  loaded(Pass::sample)
      .kernel(stream_, {.grid = {count}, .block = {point_threads}, .overlap_previous = true},
              SampleArguments{stage, frame, slab_});
  if (observe) observe(Pass::sample, 1);
}

void KernelSet::run(const SpreadStage& stage, const Frame& frame, const Observer& observe) {
  const SourceView& source = slab_.sources[ordinal(stage.source)];
  const auto count = static_cast<unsigned>(ceil_div<Index>(source.spread.points, point_threads));
  if (count == 0) return;
  loaded(Pass::spread)
      .kernel(stream_, {.grid = {count}, .block = {point_threads}, .overlap_previous = true},
              SpreadArguments{source, frame});
  if (observe) observe(Pass::spread, 1);
}

void KernelSet::run(const EnergyStage& stage, const Frame& /*frame*/, const Observer& observe) {
  loaded(Pass::energy)
      .kernel(stream_,
              {.grid = {static_cast<unsigned>(energy_work::reading_count(slab_.points))},
               .block = {point_threads},
               .shared_bytes = sizeof(EnergyReading) * point_threads,
               .overlap_previous = true},
              EnergyArguments{stage, slab_});
  if (observe) observe(Pass::energy, 1);
}

}  // namespace sonotile::core::gpu
