#include "models/elastic/schedule.hpp"

#include <algorithm>
#include <limits>

#include "models/elastic/kernel_table.hpp"

namespace sonotile::core::elastic {
namespace {

Stage on_rows(const Call& rows) { return PlaneStage{{}, rows, {}}; }

}  // namespace

template <typename JobAlong>
void Schedule::add_round(Stages& stages, const Call& rows, const JobAlong& job_along) const {
  const int last = pencil_axis(problem_.grid);
  stages.emplace_back(PencilStage(kernels.pencils, job_along(last)));
  PlaneStage plane{{}, rows, {}};
  if (last == 2) plane.columns.emplace(kernels.columns, job_along(1));
  stages.emplace_back(plane);
}

const Source* Schedule::driving(SourceKind kind, Index step) const {
  const auto source = std::ranges::find(problem_.sources, kind, &Source::kind);
  return source != problem_.sources.end() && step < source->steps ? &*source : nullptr;
}

void Schedule::advance(Stages& stages, Index step) const {
  const int dimensions = problem_.grid.dimensions();
  const Scratch& scratch = fields_.scratch;
  for (int a = 0; a < dimensions; ++a) {
    const Source* source = driving(source_for(velocity_along(a)), step);
    const VelocityJob job{a, source != nullptr && holds_a_part(problem_, *source)};
    add_round(stages, {kernels.velocity, job}, [&](int b) {
      return LineJob{
          factor_for_stress(a, b), 1, {fields_.of(stress_of(a, b))}, {scratch.derivatives[b][0]}};
    });
    if (source != nullptr) stages.emplace_back(PointStage{{kernels.inject, {source->kind}}});
  }

  // Of velocity a and its gain, along b.
  const auto gradient = [&](int a, int b) {
    return LineJob{a == b ? Factor::divergence : Factor::gradient,
                   problem_.elasticity.viscous ? 2 : 1,
                   {fields_.of(velocity_along(a)), scratch.gains[a]},
                   {scratch.derivatives[b][0], scratch.derivatives[b][1]}};
  };
  add_round(stages, {kernels.normal, 0}, [&](int b) { return gradient(b, b); });
  stages.emplace_back(PencilStage(kernels.pencils, gradient(0, dimensions - 1)));
  stages.push_back(on_rows({kernels.shear_with_x, dimensions - 1}));
  if (dimensions == 2) return;
  stages.emplace_back(
      PlaneStage{{}, {kernels.shear_with_x, 1}, {}, PencilStage(kernels.columns, gradient(0, 1))});
  add_round(stages, {kernels.shear_across_x, 0}, [&](int b) { return gradient(3 - b, b); });
}

void Schedule::drive_stresses(Stages& stages, Index step) const {
  bool all_normal = true;
  for (int a = 0; a < problem_.grid.dimensions(); ++a)
    all_normal = all_normal && driving(source_for(stress_of(a, a)), step) != nullptr;
  // What holds a stress comes last, so that nothing is added to it.
  for (const bool holds : {false, true}) {
    for (const Source& source : problem_.sources) {
      if (source.kind >= SourceKind::pressure && step < source.steps &&
          (source.mode == SourceMode::dirichlet) == holds)
        stages.emplace_back(PointStage{{kernels.inject, {source.kind, all_normal}}});
    }
  }
}

void Schedule::unstagger(Stages& stages, int axis) const {
  const LineJob job{
      Factor::unstagger, 1, {fields_.of(velocity_along(axis))}, {Scratch::result_field}};
  if (axis == pencil_axis(problem_.grid)) {
    stages.emplace_back(PencilStage(kernels.pencils, job));
    return;
  }
  PlaneStage plane{{}, {kernels.unstagger, axis == 0}, {}};
  if (axis == 1) plane.columns.emplace(kernels.columns, job);
  stages.emplace_back(plane);
}

void Schedule::record(Stages& stages) const {
  const Grid& grid = problem_.grid;
  if (!results_of(grid, recording_, {Measure::raw, Measure::rms, Measure::max, Measure::min})
           .empty())
    stages.emplace_back(PointStage{{kernels.sample, {}}});
  for (const Result result : accumulated_results(grid, recording_)) {
    // One pass tracks both extremes.
    if (result.measure == Measure::max_all || !recording_.has({result.quantity, Measure::max_all}))
      stages.push_back(on_rows({kernels.extremes, result.quantity}));
  }
  for (const Result result : results_of(grid, recording_, {Measure::non_staggered_raw})) {
    const int axis = axes_of(result.quantity).first;
    unstagger(stages, axis);
    stages.emplace_back(PointStage{{kernels.sample, {axis}}});
  }
}

std::vector<Stage> Schedule::step(Index step) const {
  // Half of an initial pressure in each of two steps starts a wave from rest at step 0. The second
  // half is lent to the first step's samples, so that they show the pressure itself.
  const bool starts = problem_.initial_pressure && step < 2;
  Stages stages;
  if (starts && step == 1) stages.push_back(on_rows({kernels.add_pressure, -0.5F}));
  advance(stages, step);
  if (starts) stages.push_back(on_rows({kernels.add_pressure, step == 0 ? 1 : 0.5F}));
  drive_stresses(stages, step);
  if (step >= recording_.first_step) record(stages);
  return stages;
}

std::vector<Stage> Schedule::free_step() const {
  Stages stages;
  advance(stages, std::numeric_limits<Index>::max());
  return stages;
}

std::vector<Stage> Schedule::examples() const {
  Stages stages = step(0);
  record(stages);
  if (!results_of(problem_.grid, recording_, {Measure::final}).empty())
    stages.push_back(on_rows({kernels.pack, Quantity::pressure}));
  stages.emplace_back(PointStage{{kernels.energy, 0}});
  return stages;
}

}  // namespace sonotile::core::elastic
